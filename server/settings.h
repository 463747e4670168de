/* What the operator chooses: defaults, then CORNERD_* variables, then flags. */
#pragma once

#include "api/api.h"
#include "core/clock.h"

#include <stdio.h>

typedef enum backend_choice {
    BACKEND_AUTO,
    BACKEND_CPU,
    BACKEND_CUDA
} backend_choice;

/* Each field is a flag, which settings_write_help() describes. Strings are borrowed or NULL. */
typedef struct settings {
    const char *host, *cameras, *api_key_file;
    int port;
    int backend; /* a backend_choice */
    int gpu;
    int log_level;
    int threads, http_threads, lanes, max_batch;
    size_t host_memory, gpu_memory, pinned_memory, map_cache_memory, connection_memory;
    int max_requests, max_connections, max_jpeg_scans;
    size_t max_body_bytes, min_transfer_rate;
    api_limits limits;
    nanoseconds max_queue_wait, client_timeout, idle_timeout, lane_timeout, drain_delay;
} settings;

/* Reads the flags among `arguments`, and moves the other words to its front, in order.
 * `*count` becomes their number. A field that is left to the program to choose is 0. */
status settings_read(settings *out, char **arguments, int *count, problem *why);

/* Chooses the fields that are 0, now that the back end is known. */
void settings_complete(settings *self, bool on_gpu);

/* Calls `visit` for each limit, with durations in seconds. */
void settings_list_limits(const settings *self,
                          void (*visit)(void *context, const char *name, double value),
                          void *context);

void settings_write_help(FILE *out);
