#include "engine/engine.h"

#include "core/threads.h"
#include "cpu/cpu.h"
#include "gpu/memory_budget.h"

#include <stdio.h>

enum {
    MEBIBYTE = 1 << 20,
    LEAST_POOL_BYTES = 16 * MEBIBYTE
};

static status choose_backend(struct engine *engine, backend_opener *open_device, problem *why)
{
    const engine_settings *settings = &engine->settings;
    simd_level level; /* a GPU leaves some tasks to the CPU, so it matters either way */
    if (simd_level_chosen(&level, why) != STATUS_OK) return why->code;
    (void)snprintf(engine->processor, sizeof engine->processor, "CPU (SIMD: %s)",
                   simd_level_name(level));
    if (settings->backend == BACKEND_CPU) return STATUS_OK;
    const gpu_config config = {.device = settings->gpu,
                               .lanes = settings->lanes,
                               .device_bytes = settings->gpu_memory,
                               .host_bytes = settings->host_memory / 8,
                               .memory_names = "--gpu-memory or --host-memory"};
    problem *failure = settings->backend == BACKEND_CUDA ? why : &engine->why_no_gpu;
    /* The driver starts a thread of its own, through which every lane is woken. */
    const nanoseconds usual_slice = set_time_slice(PROMPT_TIME_SLICE);
    const status result = open_device(&config, &engine->device, failure);
    set_time_slice(usual_slice);
    return settings->backend == BACKEND_CUDA ? result : STATUS_OK;
}

static void choose_the_rest(struct engine *engine)
{
    engine_settings *settings = &engine->settings;
    if (!settings->threads) settings->threads = usable_cores();
    if (!settings->map_cache_memory) settings->map_cache_memory = settings->host_memory / 8;
    if (!settings->gpu_memory)
        settings->gpu_memory = engine->device ? engine->device->device_bytes : DEFAULT_DEVICE_BYTES;
}

/* Jobs get what is left of the host's budget after the parts that live elsewhere. */
static status map_pool(struct engine *engine, problem *why)
{
    const engine_settings *settings = &engine->settings;
    const size_t elsewhere = settings->connection_bytes + settings->map_cache_memory +
                             (engine->device ? engine->device->host_bytes : 0);
    if (elsewhere + LEAST_POOL_BYTES > settings->host_memory) {
        const bool serves = settings->connection_bytes;
        return problem_set(why, STATUS_BAD_REQUEST,
                           "%slens maps and lanes take %zu MiB, which leaves too little for "
                           "requests; raise --host-memory, or lower %s--map-cache-memory",
                           serves ? "connections, " : "", elsewhere / MEBIBYTE,
                           serves ? "--max-connections, --connection-memory or " : "");
    }
    const size_t bytes = settings->host_memory - elsewhere;
    engine->memory = budget_create((named_limit){bytes, "--host-memory"});
    if (!engine->memory)
        return problem_set(why, STATUS_INTERNAL, "cannot map %zu MiB; lower --host-memory",
                           bytes / MEBIBYTE);
    const size_t pinned = settings->pinned_memory ? settings->pinned_memory : bytes / 3;
    if (engine->device)
        (void)budget_pin(engine->memory, pinned, engine->device, &engine->why_not_pinned);
    return STATUS_OK;
}

static status open_cameras(struct engine *engine, problem *why)
{
    const engine_settings *settings = &engine->settings;
    const camera_cache_config config = {
        .folder = settings->cameras,
        .folder_name = "--cameras",
        .keep_bytes = settings->map_cache_memory,
        .max_text = {settings->max_calibration_bytes, "--max-calibration-bytes"},
        .budget = map_budget_begin(&engine->map_memory, settings->map_cache_memory, engine->memory),
    };
    return camera_cache_create(&config, &engine->cameras, why);
}

static status start_scheduler(struct engine *engine, problem *why)
{
    const engine_settings *settings = &engine->settings;
    const scheduler_config config = {
        .device = engine->device,
        .workers = settings->threads,
        .max_batch = settings->max_batch,
        .max_jobs = {(size_t)settings->max_requests, "--max-requests"},
        .max_queue_wait = {(size_t)settings->max_queue_wait, "--max-queue-wait"},
        .lane_timeout = {(size_t)settings->lane_timeout, "--lane-timeout"},
    };
    if (scheduler_create(&config, &engine->scheduler, why) == STATUS_OK) return STATUS_OK;
    return problem_append(why, "; lower --threads");
}

status engine_open(struct engine *engine, const engine_settings *given, backend_opener *open_device,
                   problem *why)
{
    *engine = (struct engine){.settings = *given};
    if (choose_backend(engine, open_device, why)) return why->code;
    choose_the_rest(engine);
    if (map_pool(engine, why) || open_cameras(engine, why)) return why->code;
    return start_scheduler(engine, why);
}

const char *engine_backend_name(const struct engine *engine)
{
    return engine->device ? engine->device->name : "cpu";
}

const char *engine_device_name(const struct engine *engine)
{
    return engine->device ? engine->device->device : engine->processor;
}

decode_settings engine_decode_settings(const struct engine *engine)
{
    return (decode_settings){
        .channels = 1,
        .max_pixels = {engine->settings.max_pixels, "--max-pixels"},
        .max_jpeg_scans = {(size_t)engine->settings.max_jpeg_scans, "--max-jpeg-scans"}};
}

status engine_check_body_size(const struct engine *engine, size_t bytes, problem *why)
{
    if (bytes <= engine->settings.max_body_bytes) return STATUS_OK;
    return problem_set(why, STATUS_TOO_LARGE,
                       "the body is larger than %zu bytes; send less, or raise --max-body-bytes",
                       engine->settings.max_body_bytes);
}

bool engine_close(struct engine *engine)
{
    scheduler *jobs = engine->scheduler;
    if (jobs && (scheduler_fault(jobs) || !scheduler_settle(jobs) || scheduler_fault(jobs)))
        return false;
    scheduler_destroy(jobs);
    camera_cache_destroy(engine->cameras);
    if (engine->device) engine->device->destroy(engine->device);
    budget_destroy(engine->memory);
    *engine = (struct engine){0};
    return true;
}
