#include "command/run.h"
#include "command/terminal.h"
#include "server/commands.h"
#include "server/log.h"

#include <jansson.h>
#include <stdlib.h>

#define COMMAND_NAMES "serve, detect, match, pairs, track, stereo, disparity or health"

static void write_overview(FILE *out)
{
    (void)fputs(
        "cornerd finds corners, matches, tracks and depth in photos, on the GPU or the CPU.\n"
        "\n"
        "Usage:\n"
        "  cornerd serve       answer HTTP requests\n",
        out);
    for (const subcommand *command = SUBCOMMANDS; command->name; command++)
        (void)fprintf(out, "  cornerd %-11s %s\n", command->name, command->summary);
    (void)fputs(
        "  cornerd health      exit 0 if the server is ready\n"
        "  cornerd --help | --version\n"
        "\n"
        "From detect to disparity, they need no server. Each has its help: cornerd match --help.\n"
        "\n"
        "Examples:\n"
        "  cornerd serve --port 8080 &\n"
        "  curl --data-binary @photo.jpg localhost:8080/v1/features\n"
        "  cornerd detect photo.jpg detector=orb max_corners=2000\n"
        "  cornerd match a.jpg b.jpg detector=sift -o matches.png\n"
        "\n"
        "Each flag has a variable, such as CORNERD_HOST_MEMORY for --host-memory. The flag wins.\n",
        out);
    settings_write_help(out);
}

static bool mentions(char **words, int count, const char *word)
{
    for (int i = 0; i < count && strcmp(words[i], "--") != 0; i++)
        if (!strcmp(words[i], word)) return true;
    return false;
}

static const subcommand *first_subcommand_among(char **words, int count)
{
    for (int i = 0; i < count && strcmp(words[i], "serve") != 0; i++)
        if (subcommand_named(words[i])) return subcommand_named(words[i]);
    return NULL;
}

static int misuse(const subcommand *named, const problem *why)
{
    terminal_say("%s (see cornerd %s%s--help)", why->detail, named ? named->name : "",
                 named ? " " : "");
    return EXIT_USAGE;
}

static int run_command(const settings *given, arguments *asked, char **words, int count)
{
    problem why;
    const char *name = count ? words[0] : "";
    const bool serves = !strcmp(name, "serve");
    asked->command = subcommand_named(name);
    asked->engine = given->engine;
    if (asked->command) {
        if (arguments_read_words(asked, words + 1, count - 1, &why) == STATUS_OK)
            return run_subcommand(asked, given->log_level == LEVEL_DEBUG);
    } else if (!count) {
        problem_set(&why, STATUS_BAD_REQUEST, "name a command: " COMMAND_NAMES);
    } else if (!serves && strcmp(name, "health") != 0) {
        problem_set(&why, STATUS_BAD_REQUEST, "'%s' is not " COMMAND_NAMES, name);
    } else if (asked->first_flag) {
        problem_set(&why, STATUS_BAD_REQUEST, "%s has no flag %s", name, asked->first_flag);
    } else if (count > 1) {
        problem_set(&why, STATUS_BAD_REQUEST, "%s takes only flags, not '%s'", name, words[1]);
    } else {
        return serves ? command_serve(given, gpu_open) : command_health(given);
    }
    return misuse(asked->command, &why);
}

int main(int argc, char **argv)
{
    char **words = argv + 1;
    int count = argc - 1;
    const subcommand *named = first_subcommand_among(words, count);
    if (mentions(words, count, "--help") || mentions(words, count, "-h") ||
        (count && !strcmp(words[0], "help"))) {
        if (named)
            subcommand_write_help(named, stdout);
        else
            write_overview(stdout);
        return EXIT_SUCCESS;
    }
    if (mentions(words, count, "--version")) {
        (void)puts("cornerd " CORNERD_VERSION);
        return EXIT_SUCCESS;
    }
    arguments asked = {.command = named};
    settings given;
    problem why;
    if (arguments_take_flags(&asked, words, &count, &why) ||
        settings_read(&given, words, &count, &why))
        return misuse(named, &why);
    json_object_seed(0); /* not safe once there are threads */
    return run_command(&given, &asked, words, count);
}
