/* A back end with its memory, threads and caches. engine/call.h gives it work. The server, the
 * command line and the library are each a thin layer over these two. */
#pragma once

#include "codec/decode.h"
#include "engine/map_budget.h"
#include "engine/settings.h"
#include "gpu/gpu.h"
#include "scheduler/scheduler.h"

/* gpu_open(), or whatever stands for it. */
typedef status backend_opener(const gpu_config *config, backend **out, problem *why);

/* It points into itself, so it must not be copied. Safe from any thread once it is open. */
struct engine {
    engine_settings settings; /* with nothing left to choose */
    backend *device;          /* NULL on the CPU back end */
    char processor[32];
    problem why_no_gpu, why_not_pinned; /* STATUS_OK unless it had to do without */
    budget *memory;
    map_budget map_memory;
    camera_cache *cameras;
    scheduler *scheduler;
};

/* On failure, too, the caller closes it. */
status engine_open(struct engine *engine, const engine_settings *given, backend_opener *open_device,
                   problem *why);

/* Runs small calls through every path, so that the first real one finds all code loaded and proven,
 * then zeroes the counters. Call it before any other call. */
status engine_warm_up(struct engine *engine, problem *why);

const char *engine_backend_name(const struct engine *engine);

const char *engine_device_name(const struct engine *engine);

/* The engine's limits, for a grey image that is left as it is stored. */
decode_settings engine_decode_settings(const struct engine *engine);

status engine_check_body_size(const struct engine *engine, size_t bytes, problem *why);

/* Waits for the work that is left. After a fault of the device it frees nothing, because that
 * could hang, and returns false: its memory must then stay where it is until the process ends. */
bool engine_close(struct engine *engine);
