/* The body of /metrics, in Prometheus's text format. No label holds a client's text. */
#include "engine/info.h"
#include "server/log.h"
#include "server/loop.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>

enum {
    PAGE_BYTES = 128 << 10, /* the series are fixed, and take under half of this */
    LABEL_BYTES = 64,
    BATCH_BUCKETS = 7
};

typedef struct page {
    char *text;
    size_t size;
    const char *family; /* the one being written */
} page;

__attribute__((format(printf, 2, 3))) static void print(page *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const int size = vsnprintf(out->text + out->size, PAGE_BYTES - out->size, format, arguments);
    va_end(arguments);
    out->size = min_size(out->size + (size_t)max_int(size, 0), PAGE_BYTES - 1);
}

static void begin_family(page *out, const char *name, const char *type, const char *help)
{
    out->family = name;
    print(out, "# HELP cornerd_%s %s\n# TYPE cornerd_%s %s\n", name, help, name, type);
}

static void write_labelled(page *out, const char *label, const char *value, uint64_t number)
{
    print(out, "cornerd_%s{%s=\"%s\"} %" PRIu64 "\n", out->family, label, value, number);
}

static void write_single(page *out, const char *name, const char *type, const char *help,
                         uint64_t number)
{
    begin_family(out, name, type, help);
    print(out, "cornerd_%s %" PRIu64 "\n", name, number);
}

typedef struct bucket_scale {
    double first_bound, sum_unit;
    int bounds;
} bucket_scale;

/* `values` is a copy that nobody changes, so the count agrees with the buckets. */
static void write_histogram(page *out, const char *label, const histogram *values,
                            bucket_scale scale)
{
    const char *comma = *label ? "," : "";
    uint64_t count = 0;
    for (int i = 0; i < HISTOGRAM_BUCKETS; i++) {
        count += values->counts[i];
        if (i < scale.bounds)
            print(out, "cornerd_%s_bucket{%s%sle=\"%g\"} %" PRIu64 "\n", out->family, label, comma,
                  ldexp(scale.first_bound, i), count);
    }
    print(out, "cornerd_%s_bucket{%s%sle=\"+Inf\"} %" PRIu64 "\n", out->family, label, comma,
          count);
    const char *open = *label ? "{" : "";
    const char *close = *label ? "}" : "";
    print(out, "cornerd_%s_sum%s%s%s %.15g\n", out->family, open, label, close,
          (double)values->sum * scale.sum_unit);
    print(out, "cornerd_%s_count%s%s%s %" PRIu64 "\n", out->family, open, label, close, count);
}

static void write_times(page *out, const char *name, const char *value, const histogram *times)
{
    char label[LABEL_BYTES];
    (void)snprintf(label, sizeof label, "%s=\"%s\"", name, value);
    write_histogram(out, label, times,
                    (bucket_scale){TIME_UNIT_NANOSECONDS * 1e-9, 1e-9, HISTOGRAM_BUCKETS - 1});
}

static void add_up(const service *owner, request_counts *total)
{
    for (int thread = 0; thread < owner->settings.http_threads; thread++) {
        const request_counts *part = &owner->counts[thread];
        for (int route = 0; route < ROUTE_COUNT; route++)
            for (int outcome = 0; outcome < OUTCOME_COUNT; outcome++)
                total->requests[route][outcome] += part->requests[route][outcome];
        for (int i = 0; i < PHASE_COUNT; i++)
            histogram_merge(&total->phases[i], &part->phases[i]);
        for (int i = 0; i < CALL_KIND_COUNT; i++)
            histogram_merge(&total->durations[i], &part->durations[i]);
    }
}

/* Outcomes that share an HTTP status are neighbours, and make one series. The series that alerts
 * watch start at 0, because Prometheus sees no increase in a series that is new. */
static void write_route(page *out, const request_counts *total, int route)
{
    uint64_t count = 0;
    for (int outcome = 0; outcome < OUTCOME_COUNT; outcome++) {
        const int code = outcome_http_status(outcome);
        count += total->requests[route][outcome];
        if (outcome + 1 < OUTCOME_COUNT && outcome_http_status(outcome + 1) == code) continue;
        if (count || (route_makes_jobs(route) && (code == 200 || code >= 500)))
            print(out, "cornerd_%s{route=\"%s\",status=\"%d\"} %" PRIu64 "\n", out->family,
                  route_label(route), code, count);
        count = 0;
    }
}

static void write_requests(page *out, const service *owner)
{
    request_counts total = {0};
    add_up(owner, &total);
    begin_family(out, "requests_total", "counter",
                 "Requests by route and HTTP status; 499 means that the client left first.");
    for (int route = 0; route < ROUTE_COUNT; route++)
        write_route(out, &total, route);
    begin_family(out, "request_seconds", "histogram",
                 "Time from the request line to a reply of 200 or 504.");
    for (int route = 0; route < CALL_KIND_COUNT; route++)
        write_times(out, "route", route_label(route), &total.durations[route]);
    begin_family(out, "stage_seconds", "histogram", "Time of successful requests in each stage.");
    for (int i = 0; i < PHASE_COUNT; i++)
        write_times(out, "stage", phase_name(i), &total.phases[i]);
}

static void write_work(page *out, const scheduler_counters *counters)
{
    histogram sizes = {0};
    histogram_merge(&sizes, &counters->batch_sizes);
    begin_family(out, "batch_size", "histogram", "Tasks in each batch on the GPU.");
    write_histogram(out, "", &sizes, (bucket_scale){1, 1, BATCH_BUCKETS});
    begin_family(out, "images_total", "counter", "Images by where they were decoded.");
    for (int path = 0; path < DECODE_PATH_COUNT; path++)
        write_labelled(out, "path", decode_path_name(path), counters->images[path]);
    write_single(out, "cpu_fallbacks_total", "counter", "Tasks that the GPU left to the CPU.",
                 counters->cpu_fallbacks);
    write_single(out, "dropped_tasks_total", "counter",
                 "Tasks not run because their client had left or their request had failed.",
                 counters->dropped_tasks);
}

static void write_load(page *out, const service *owner)
{
    const scheduler_load load = scheduler_measure(owner->engine.scheduler);
    write_single(out, "requests_in_flight", "gauge", "Requests queued or running.",
                 (uint64_t)load.jobs);
    write_single(out, "requests_limit", "gauge", "The value of --max-requests.",
                 (uint64_t)owner->engine.settings.max_requests);
    begin_family(out, "queue_depth", "gauge", "Tasks that wait for a GPU lane or for a worker.");
    write_labelled(out, "queue", "lanes", (uint64_t)load.tasks_for_lanes);
    write_labelled(out, "queue", "workers", (uint64_t)load.items_for_workers);
    write_single(out, "connections", "gauge", "Open connections.", (uint64_t)loops_load(owner));
    write_single(out, "idle_connections", "gauge", "Those that may be evicted.",
                 (uint64_t)owner->idle.holders[RESOURCE_SOCKET]);
    begin_family(out, "evictions_total", "counter",
                 "Idle clients that gave way, by what was short.");
    for (resource which = 0; which < RESOURCE_COUNT; which++)
        write_labelled(out, "resource", resource_name(which), owner->idle.evictions[which]);
    write_single(out, "ready", "gauge", "1 while /readyz answers 200.",
                 !atomic_load(&owner->draining) && !scheduler_fault(owner->engine.scheduler));
}

static void write_memory(page *out, const struct engine *engine)
{
    const budget_usage usage = budget_measure(engine->memory);
    write_single(out, "host_memory_used_bytes", "gauge", "Memory that requests hold.", usage.used);
    write_single(out, "host_memory_peak_bytes", "gauge", "The most that they have held.",
                 usage.peak);
    write_single(out, "host_memory_limit_bytes", "gauge",
                 "The part of --host-memory that is for requests.", usage.capacity);
    write_single(out, "host_memory_pinned_bytes", "gauge", "The part of that which is page-locked.",
                 usage.pinned);
    write_single(out, "gpu_memory_bytes", "gauge", "GPU memory taken at start-up.",
                 engine->device ? engine->device->device_bytes : 0);
}

static void write_cameras(page *out, camera_cache_counts counts)
{
    write_single(out, "map_cache_hits_total", "counter", "Images whose lens map was at hand.",
                 counts.hits);
    write_single(out, "map_cache_builds_total", "counter",
                 "Times that a calibration was read and its map built.", counts.builds);
    write_single(out, "map_cache_entries", "gauge", "Lens maps in use or kept.", counts.views);
    write_single(out, "map_cache_bytes", "gauge", "Their memory.", counts.bytes);
}

char *metrics_write(const service *owner)
{
    page out = {.text = malloc(PAGE_BYTES)};
    if (!out.text) return NULL;
    begin_family(&out, "build_info", "gauge", "The version and back end, as labels.");
    print(&out, "cornerd_build_info{version=\"%s\",backend=\"%s\"} 1\n", CORNERD_VERSION,
          engine_backend_name(&owner->engine));
    write_requests(&out, owner);
    write_work(&out, scheduler_count(owner->engine.scheduler));
    write_load(&out, owner);
    write_memory(&out, &owner->engine);
    write_cameras(&out, camera_cache_count(owner->engine.cameras));
    write_single(&out, "log_lines_dropped_total", "counter",
                 "Log lines lost because standard error did not take them.", log_dropped_lines());
    return out.text;
}
