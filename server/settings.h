/* What the operator chooses: defaults, then CORNERD_* variables, then flags. */
#pragma once

#include "engine/engine.h"
#include "server/cors.h"

#include <stdio.h>

enum {
    /* Open beside --max-connections: for newcomers, for probes, and to tell others to retry. */
    SPARE_CONNECTIONS = 128
};

/* Each field is a flag, which settings_write_help() describes. Strings are borrowed or NULL. */
typedef struct settings {
    engine_settings engine;
    const char *host, *socket, *api_key_file, *cors_origin;
    int port;
    int log_level, log_format;
    int http_threads, max_connections;
    size_t connection_memory, min_transfer_rate;
    nanoseconds max_queue_wait, client_timeout, idle_timeout, drain_delay, drain_timeout;

    /* These follow from the flags. */
    bool uses_tcp; /* there is no --socket, or there is a --host or --port beside it */
    origin_list origins;
} settings;

extern const flag SERVER_LIMITS[];

/* Reads the flags among `arguments`, and moves the other words to its front, in order.
 * `*count` becomes their number. A field that is left to the program to choose is 0. */
status settings_read(settings *out, char **arguments, int *count, problem *why);

/* These choose the fields that are 0: before the engine opens, and once its back end is known. */
void settings_complete(settings *self);
void settings_follow_engine(settings *self, const struct engine *engine);

void settings_write_help(FILE *out);
