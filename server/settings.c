#include "server/settings.h"

#include "core/threads.h"
#include "server/log.h"

#include <ctype.h>
#include <stdlib.h>

enum {
    SMALL_CONNECTION_BYTES = 32 << 10,
    LARGE_CONNECTION_BYTES = 48 << 10,
    MOST_CONNECTIONS = 2048
};

#define FLAG(...) FLAG_IN(settings, __VA_ARGS__)

static const flag serving[] = {
    FLAG(host, FLAG_TEXT, "127.0.0.1", 0, 0, "address to listen on; 0.0.0.0 or :: for all"),
    FLAG(port, FLAG_INTEGER, "8080", 0, 65535, "port to listen on; 0 picks a free one"),
    FLAG(socket, FLAG_TEXT, NULL, 0, 0, "Unix socket to listen on; add --port for TCP too"),
    FLAG(api_key_file, FLAG_TEXT, NULL, 0, 0, "bearer tokens for /v1/; SIGHUP reloads them"),
    FLAG(cors_origin, FLAG_TEXT, NULL, 0, 0, "origins of web pages that may call, or *"),
    FLAG(drain_delay, FLAG_DURATION, "0", 0, DAY, "go on serving this long after SIGTERM"),
    FLAG(drain_timeout, FLAG_DURATION, "30", 0, DAY, "then give open requests this long to end"),
    CHOICE_IN(settings, log_level, "info", "error, warn, info or debug", log_level_names),
    CHOICE_IN(settings, log_format, "auto", "json, text or auto (text on a terminal)",
              log_format_names),
    {0},
};

const flag SERVER_LIMITS[] = {
    FLAG(max_queue_wait, FLAG_DURATION, "15", 0.001, DAY, "longest expected wait in the queue"),
    FLAG(max_connections, FLAG_INTEGER, "auto", 1, 1e6, "connections; then the idlest goes"),
    FLAG(client_timeout, FLAG_DURATION, "15", 0.001, DAY, "longest stall in a request or reply"),
    FLAG(min_transfer_rate, FLAG_SIZE, "4KiB", 1, TIB, "bytes a second; slower counts as a stall"),
    FLAG(idle_timeout, FLAG_DURATION, "75", 0.001, DAY, "longest wait between requests"),
    {0},
};

static const flag tuning[] = {
    FLAG(http_threads, FLAG_INTEGER, "auto", 1, 256, "threads that serve connections"),
    FLAG(connection_memory, FLAG_SIZE, "auto", 16 * KIB, 16 * MIB, "buffer of each connection"),
    {0},
};

_Static_assert(offsetof(settings, engine) == 0, "the engine's tables serve for `settings` too");

/* One with no title goes on from the one before. */
static const struct flag_group {
    const char *title;
    const flag *flags;
} groups[] = {
    {"Serving", serving},  {NULL, ENGINE_CHOICES},    {"Limits", ENGINE_LIMITS},
    {NULL, SERVER_LIMITS}, {"Tuning", ENGINE_TUNING}, {NULL, tuning},
};

static flag_spelling variable_name(const flag *entry)
{
    flag_spelling out;
    (void)snprintf(out.text, sizeof out.text, "CORNERD_%s", entry->name);
    for (char *letter = out.text; *letter; letter++)
        *letter = (char)toupper((unsigned char)*letter);
    return out;
}

static status assign_given(settings *self, const flag *entry, const char *origin, const char *text,
                           problem *why)
{
    if (entry->offset == offsetof(settings, host) || entry->offset == offsetof(settings, port))
        self->uses_tcp = true;
    return flag_assign(entry, self, origin, text, why);
}

static status assign_initial(settings *self, const flag *entry, problem *why)
{
    const flag_spelling variable = variable_name(entry);
    const char *text = getenv(variable.text); /* NOLINT(concurrency-mt-unsafe): no thread yet */
    /* Kubernetes sets CORNERD_PORT=tcp://... in every pod near a Service named cornerd. */
    const bool given = text && *text && strncmp(text, "tcp://", strlen("tcp://")) != 0;
    return given ? assign_given(self, entry, variable.text, text, why)
                 : flag_assign(entry, self, variable.text, entry->initial, why);
}

static const flag *find_flag(const char *word, size_t size)
{
    for (const struct flag_group *group = groups; group < groups + ARRAY_LEN(groups); group++)
        for (const flag *entry = group->flags; entry->name; entry++) {
            const flag_spelling option = flag_on_command_line(entry);
            if (strlen(option.text) == size && !memcmp(option.text, word, size)) return entry;
        }
    return NULL;
}

/* Reads "--name=value" or "--name value", and leaves `*index` on its last word. */
static status read_flag(settings *self, char **arguments, int count, int *index, problem *why)
{
    const char *word = arguments[*index];
    const size_t size = strcspn(word, "=");
    const flag *entry = find_flag(word, size);
    if (!entry) return problem_set(why, STATUS_BAD_REQUEST, "unknown flag %.*s", (int)size, word);
    if (!word[size] && ++*index == count)
        return problem_set(why, STATUS_BAD_REQUEST, "%s needs a value", word);
    const flag_spelling option = flag_on_command_line(entry);
    return assign_given(self, entry, option.text, word[size] ? word + size + 1 : arguments[*index],
                        why);
}

status settings_read(settings *out, char **arguments, int *count, problem *why)
{
    *out = (settings){0};
    for (const struct flag_group *group = groups; group < groups + ARRAY_LEN(groups); group++)
        for (const flag *entry = group->flags; entry->name; entry++)
            if (assign_initial(out, entry, why) != STATUS_OK) return why->code;

    int words = 0;
    bool flags_ended = false;
    for (int i = 0; i < *count; i++) {
        if (flags_ended || arguments[i][0] != '-' || !arguments[i][1])
            arguments[words++] = arguments[i];
        else if (!strcmp(arguments[i], "--"))
            flags_ended = true;
        else if (read_flag(out, arguments, *count, &i, why) != STATUS_OK)
            return why->code;
    }
    *count = words;
    if (!out->socket) out->uses_tcp = true;
    return origins_read(&out->origins, out->cors_origin, why);
}

/* Connections get an eighth of the memory. Larger buffers take an upload in fewer reads, but
 * leave the cache, and libmicrohttpd clears them after each request. */
static void choose_connections(settings *self)
{
    const size_t share = self->engine.host_memory / 8;
    const size_t least = self->connection_memory ? self->connection_memory : SMALL_CONNECTION_BYTES;
    if (!self->max_connections)
        self->max_connections = (int)max_size(min_size(share / least, MOST_CONNECTIONS), 1);
    if (self->connection_memory) return;
    const bool has_room = (size_t)self->max_connections * LARGE_CONNECTION_BYTES <= share;
    self->connection_memory = has_room ? LARGE_CONNECTION_BYTES : least;
}

void settings_complete(settings *self)
{
    choose_connections(self);
    const size_t connections = (size_t)self->max_connections + SPARE_CONNECTIONS;
    self->engine.connection_bytes = connections * self->connection_memory;
    self->engine.max_queue_wait = self->max_queue_wait;
}

void settings_follow_engine(settings *self, const struct engine *engine)
{
    self->engine = engine->settings;
    /* Beside a GPU, moving bodies and writing replies is most of the host's work. */
    const int cores = usable_cores();
    if (!self->http_threads)
        self->http_threads = clamp_int(engine->device ? cores : cores / 2, 2, 32);
}

void settings_write_help(FILE *out)
{
    static const char *const operands[] = {"TEXT", "NAME", "N", "N", "SIZE", "SECONDS"};
    for (const struct flag_group *group = groups; group < groups + ARRAY_LEN(groups); group++) {
        if (group->title) (void)fprintf(out, "\n%s:\n", group->title);
        for (const flag *entry = group->flags; entry->name; entry++) {
            const flag_spelling option = flag_on_command_line(entry);
            (void)fprintf(out, "  %s %-*s %s [%s]\n", option.text, 28 - (int)strlen(option.text),
                          operands[entry->kind], entry->help,
                          entry->initial ? entry->initial : "none");
        }
    }
}
