/* One request to /v1/features, from a file to standard output. */
#include "api/api.h"
#include "server/commands.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PIECE_BYTES = 64 << 10
};

static status cannot(const char *action, const char *path, problem *why)
{
    return problem_set(why, STATUS_UNREADABLE, "cannot %s %s: %m", action, path);
}

static status begin(struct engine *engine, struct job *job, char **arguments, int count,
                    problem *why)
{
    option_text *parameters = job_alloc(job, (size_t)count * sizeof *parameters, why);
    if (!parameters) return why->code;
    for (int i = 0; i < count; i++) {
        const char *value = strchr(arguments[i], '=');
        if (!value)
            return problem_set(why, STATUS_BAD_REQUEST,
                               "'%s' is not name=value; detect takes one file", arguments[i]);
        parameters[i] =
            (option_text){{(const uint8_t *)arguments[i], (size_t)(value - arguments[i])},
                          {(const uint8_t *)value + 1, strlen(value + 1)}};
    }
    const api_request request = {CALL_FEATURES, parameters, count, NULL};
    return api_begin(engine, &request, job, why);
}

static status read_body(struct engine *engine, struct job *job, FILE *file, const char *path,
                        problem *why)
{
    struct stat about;
    const size_t expected = fstat(fileno(file), &about) ? 0 : (size_t)about.st_size;
    uint8_t piece[PIECE_BYTES];
    while (!feof(file)) {
        const size_t size = fread(piece, 1, sizeof piece, file);
        if (ferror(file)) return cannot("read", path, why);
        const size_t known = max_size(expected, job->body.size + size);
        if (engine_check_body_size(engine, known, why) != STATUS_OK ||
            job_append_body(job, (span){piece, size}, expected, why) != STATUS_OK)
            return why->code;
    }
    return STATUS_OK;
}

static status load(struct engine *engine, struct job *job, const char *path, problem *why)
{
    if (!strcmp(path, "-")) return read_body(engine, job, stdin, "standard input", why);
    FILE *file = fopen(path, "rbe");
    if (!file) return cannot("open", path, why);
    const status result = read_body(engine, job, file, path, why);
    (void)fclose(file);
    return result;
}

static status print_reply(const struct job *job, problem *why)
{
    char line[API_WARNING_BYTES];
    for (const warning *one = api_warnings_of(job); one; one = one->next)
        (void)fprintf(stderr, "cornerd: warning: %s\n", api_warning_line(one, line));
    const span body = api_reply_of(job).body;
    if (fwrite(body.data, 1, body.size, stdout) != body.size || fflush(stdout))
        return cannot("write to", "standard output", why);
    return STATUS_OK;
}

static status detect(struct engine *engine, char **arguments, int count, problem *why)
{
    struct job *job = job_create(engine->memory, why);
    if (!job) return why->code;
    status result = begin(engine, job, arguments + 1, count - 1, why);
    if (result == STATUS_OK) result = load(engine, job, arguments[0], why);
    if (result == STATUS_OK) result = scheduler_run(engine->scheduler, job, why);
    if (result == STATUS_OK) result = print_reply(job, why);
    job_release(job);
    return result;
}

int command_detect(const settings *given, backend_opener *open_device, char **arguments, int count)
{
    /* The bytes are the same either way, and starting CUDA takes longer than one image does. */
    engine_settings own = given->engine;
    if (own.backend == BACKEND_AUTO) own.backend = BACKEND_CPU;
    own.threads = 1;
    own.lanes = 1;

    struct engine engine;
    problem why;
    status result = engine_open(&engine, &own, open_device, &why);
    if (result == STATUS_OK) result = detect(&engine, arguments, count, &why);
    if (result != STATUS_OK) (void)fprintf(stderr, "cornerd: %s\n", why.detail);
    if (!engine_close(&engine)) _exit(EXIT_FAILURE);
    if (result == STATUS_BAD_REQUEST) return EXIT_USAGE;
    return result == STATUS_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
