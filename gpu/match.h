/* Brute-force Hamming matching. */
#pragma once

#include "gpu/tile_list.h"

enum {
    MATCH_TILE_SIDE = 256 /* corners of each set */
};

typedef struct device_features {
    const int *count;
    const keypoint *corners;
    const uint32_t *descriptors;
} device_features;

typedef struct match_record {
    device_features a, b;
    int descriptor_bytes;
    float band, min_disparity;
    double ratio;
    bool cross_check;
    uint32_t *nearest, *second; /* for each corner of a, as neighbour keys */
    uint32_t *nearest_back;     /* for each of b */
    match *matches;
} match_record;

LAUNCHER launch_match_clear(tile_list list);
LAUNCHER launch_match(tile_list list);
LAUNCHER launch_match_judge(tile_list list);
