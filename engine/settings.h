/* How an engine is set up. Each field is a flag of the server and an option of the library. */
#pragma once

#include "engine/flags.h"

typedef enum backend_choice {
    BACKEND_AUTO,
    BACKEND_CPU,
    BACKEND_CUDA
} backend_choice;

/* A number that is left to the engine to choose is 0. */
typedef struct engine_settings {
    int backend; /* a backend_choice */
    int gpu;
    const char *cameras; /* a folder, or NULL */
    int threads, lanes, max_batch;
    size_t host_memory, gpu_memory, pinned_memory, map_cache_memory;
    int max_requests, max_jpeg_scans;
    size_t max_body_bytes;
    size_t max_pixels; /* of an image or mask, after upsampling */
    size_t max_batch_images;
    size_t max_batch_corners; /* images times max_corners */
    size_t max_pair_images, max_pairs;
    size_t max_points; /* also of stored features */
    size_t max_json_bytes;
    size_t max_calibration_bytes; /* of a text calibration */
    size_t max_dense_bytes;
    size_t max_disparity_volume; /* pixels times disparities */
    nanoseconds lane_timeout;

    /* Only a server has these. */
    size_t connection_bytes; /* the part of host_memory that it keeps for itself */
    nanoseconds max_queue_wait;
} engine_settings;

extern const flag ENGINE_CHOICES[], ENGINE_LIMITS[], ENGINE_TUNING[];

engine_settings engine_default_settings(void);

/* By its name with underscores, or NULL. */
const flag *engine_find_flag(const char *name);
