/* The stages that thin tracks, and that keep a level's new corners away from them. */
#pragma once

#include "gpu/detect.h"
#include "gpu/flow.h"

enum {
    AVOID_THREADS = 256
};

typedef struct thin_record {
    level_record kept; /* only its size, its spacing and its lists of the chosen */
    device_tracks from;
    tracked_point *to;
} thin_record;

typedef struct avoid_record {
    const level_record *level;
    device_tracks tracks;
    float radius_squared;
    uint32_t *buckets, *links; /* lists of the tracks by place, as the level has of its chosen */
    uint32_t bucket_mask;
    int blocks; /* that share the candidates */
} avoid_record;

LAUNCHER launch_thin(tile_list list);
LAUNCHER launch_list_tracks(tile_list list);
LAUNCHER launch_avoid_tracks(tile_list list);
