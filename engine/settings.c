#include "engine/settings.h"

#include "core/backend.h"

#define FLAG(...) FLAG_IN(engine_settings, __VA_ARGS__)

static const char *const backend_names[] = {"auto", "cpu", "cuda", NULL};

const flag ENGINE_CHOICES[] = {
    CHOICE_IN(engine_settings, backend, "auto", "auto, cpu or cuda", backend_names),
    FLAG(gpu, FLAG_INTEGER, "0", 0, 1023, "which CUDA device to use"),
    FLAG(cameras, FLAG_TEXT, NULL, 0, 0, "folder of calibrations for camera=NAME"),
    {0},
};

const flag ENGINE_LIMITS[] = {
    FLAG(host_memory, FLAG_SIZE, "2GiB", 64 * MIB, 4 * TIB, "budget of host memory"),
    FLAG(gpu_memory, FLAG_SIZE, "auto", 16 * MIB, 4 * TIB, "budget of GPU memory; 4GiB on a card"),
    FLAG(max_requests, FLAG_INTEGER, "1536", 1, 1e6, "requests queued or running at once"),
    FLAG(max_body_bytes, FLAG_SIZE, "128MiB", 1, 2047 * MIB, "size of a request's body"),
    FLAG(max_pixels, FLAG_COUNT, "256000000", 1, 1e9, "pixels an image, after upsampling"),
    FLAG(max_jpeg_scans, FLAG_INTEGER, "500", 1, 1e6, "scans in a JPEG"),
    FLAG(max_batch_images, FLAG_COUNT, "256", 1, 65536, "images in a batch request"),
    FLAG(max_batch_corners, FLAG_COUNT, "2000000", 1, 1e9, "its images times max_corners"),
    FLAG(max_pair_images, FLAG_COUNT, "4096", 1, 65536, "images in a request for pairs"),
    FLAG(max_pairs, FLAG_COUNT, "20000", 1, 1e7, "pairs that it matches"),
    FLAG(max_points, FLAG_COUNT, "100000", 1, MAX_CORNERS, "points or stored features"),
    FLAG(max_json_bytes, FLAG_SIZE, "32MiB", 1, 2047 * MIB, "size of a JSON part"),
    FLAG(max_calibration_bytes, FLAG_SIZE, "1MiB", 1, 2047 * MIB, "size of a text calibration"),
    FLAG(max_dense_bytes, FLAG_SIZE, "512MiB", 1, 4 * TIB, "size of a dense reply"),
    FLAG(max_disparity_volume, FLAG_COUNT, "5000000000", 1, 1e12, "pixels times disparities"),
    FLAG(lane_timeout, FLAG_DURATION, "30", 0.001, DAY, "a longer GPU batch is a fault"),
    {0},
};

const flag ENGINE_TUNING[] = {
    FLAG(threads, FLAG_INTEGER, "auto", 1, 1024, "workers that decode and compute"),
    FLAG(lanes, FLAG_INTEGER, "auto", 1, 64, "CUDA streams"),
    FLAG(max_batch, FLAG_INTEGER, "64", 1, MAX_BATCH_TASKS, "tasks in one GPU batch"),
    FLAG(pinned_memory, FLAG_SIZE, "auto", MIB, 4 * TIB, "part of --host-memory for GPU copies"),
    FLAG(map_cache_memory, FLAG_SIZE, "auto", MIB, 4 * TIB, "part of it for lens maps"),
    {0},
};

_Static_assert(MAX_CORNERS <= 1 << NEIGHBOUR_INDEX_BITS, "a match's key holds any point's index");

static const flag *const tables[] = {ENGINE_CHOICES, ENGINE_LIMITS, ENGINE_TUNING};

engine_settings engine_default_settings(void)
{
    engine_settings settings = {0};
    problem never;
    for (size_t i = 0; i < ARRAY_LEN(tables); i++)
        for (const flag *entry = tables[i]; entry->name; entry++)
            (void)flag_assign(entry, &settings, entry->name, entry->initial, &never);
    return settings;
}

const flag *engine_find_flag(const char *name)
{
    for (size_t i = 0; i < ARRAY_LEN(tables); i++)
        for (const flag *entry = tables[i]; entry->name; entry++)
            if (!strcmp(entry->name, name)) return entry;
    return NULL;
}
