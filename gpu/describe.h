/* The stages that turn chosen corners, or supplied points, into keypoints and descriptors. */
#pragma once

#include "gpu/detect.h"

enum {
    KEYPOINT_THREADS = 128,
    CORNER_WARPS = 4 /* the other stages take a warp for each corner */
};

/* The pixel at which a corner is described. */
typedef struct site {
    uint16_t x, y;
    int32_t level; /* negative if it has no descriptor */
} site;

typedef struct describe_record {
    const level_record *levels;
    int level_count, upsample;
    const keypoint *points; /* or NULL, for the levels' chosen corners */
    level_plan base;        /* level 0 */
    int capacity;
    bool fits_parabola, has_angles;
    float score_scale;
    descriptor_kind descriptor;
    int descriptor_bytes;
    float subpixel_weights[SUBPIXEL_SIDE];

    int *count;
    site *sites;
    keypoint *corners;
    uint32_t *descriptors;
} describe_record;

LAUNCHER launch_keypoints(tile_list list);
LAUNCHER launch_subpixel(tile_list list);
LAUNCHER launch_brief(tile_list list);
LAUNCHER launch_orb(tile_list list);
