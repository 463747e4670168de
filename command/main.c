#include "server/commands.h"
#include "server/log.h"

#include <jansson.h>
#include <stdlib.h>

static const char usage[] =
    "cornerd finds corners and descriptors in photos, on the GPU or the CPU.\n"
    "\n"
    "Usage:\n"
    "  cornerd serve [flags]                        answer HTTP requests\n"
    "  cornerd detect FILE [name=value...] [flags]  print what /v1/features would answer\n"
    "  cornerd health [flags]                       exit 0 if the server is ready\n"
    "  cornerd --help | --version\n"
    "\n"
    "Examples:\n"
    "  cornerd serve --port 8080 &\n"
    "  curl --data-binary @photo.jpg localhost:8080/v1/features\n"
    "  cornerd detect photo.jpg detector=orb max_corners=2000\n"
    "\n"
    "Each flag has a variable, such as CORNERD_HOST_MEMORY for --host-memory. The flag wins.\n";

static bool mentions(char **arguments, int count, const char *word)
{
    for (int i = 0; i < count && strcmp(arguments[i], "--") != 0; i++)
        if (!strcmp(arguments[i], word)) return true;
    return false;
}

static int misuse(const problem *why)
{
    (void)fprintf(stderr, "cornerd: %s (see cornerd --help)\n", why->detail);
    return EXIT_USAGE;
}

static int run_command(const settings *given, char **operands, int count)
{
    problem why;
    const char *command = count ? operands[0] : "";
    const bool serves = !strcmp(command, "serve");
    if (!strcmp(command, "detect")) {
        if (count > 1) return command_detect(given, gpu_open, operands + 1, count - 1);
        problem_set(&why, STATUS_BAD_REQUEST, "detect needs a file, or - for standard input");
    } else if (serves || !strcmp(command, "health")) {
        if (count == 1) return serves ? command_serve(given, gpu_open) : command_health(given);
        problem_set(&why, STATUS_BAD_REQUEST, "%s takes only flags, not '%s'", command,
                    operands[1]);
    } else if (count) {
        problem_set(&why, STATUS_BAD_REQUEST, "'%s' is not serve, detect or health", command);
    } else {
        problem_set(&why, STATUS_BAD_REQUEST, "name a command: serve, detect or health");
    }
    return misuse(&why);
}

int main(int argc, char **argv)
{
    char **arguments = argv + 1;
    int count = argc - 1;
    if (mentions(arguments, count, "--help") || mentions(arguments, count, "-h") ||
        (count == 1 && !strcmp(arguments[0], "help"))) {
        (void)fputs(usage, stdout);
        settings_write_help(stdout);
        return EXIT_SUCCESS;
    }
    if (mentions(arguments, count, "--version")) {
        (void)puts("cornerd " CORNERD_VERSION);
        return EXIT_SUCCESS;
    }
    settings given;
    problem why;
    if (settings_read(&given, arguments, &count, &why) != STATUS_OK) return misuse(&why);
    log_set_level((log_level)given.log_level);
    json_object_seed(0); /* not safe once there are threads */
    return run_command(&given, arguments, count);
}
