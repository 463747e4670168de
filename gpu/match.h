/* Brute-force matching, by Hamming distance and by squared Euclidean distance. */
#pragma once

#include <stdalign.h>

#include "gpu/tile_list.h"

enum {
    MATCH_TILE_SIDE = 256 /* corners of each set, or for METRIC_L2 of the set that seeks */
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

/* What a search needs to know of a corner, besides its descriptor. */
typedef struct l2_terms {
    alignas(16) int32_t scale;
    int32_t bias; /* a dot product with it becomes the key `scale * product + bias` */
    float x, y;   /* x is negated in the first set, so that one band test serves both ways */
} l2_terms;

typedef struct l2_side {
    device_features set;
    l2_terms *terms; /* padded to whole tiles */
    /* The other set is searched in parts, and each has a row of `capacity` results here. */
    l2_neighbours *found;
    int parts, capacity;
} l2_side;

typedef struct l2_record {
    l2_side sides[2];
    matching rule;
    /* The corners of the second set that need the reverse search: as flags, and as a list. */
    int *is_partner, *partners, *partner_count;
    match *matches;
} l2_record;

/* In the order in which they run. A search's tile is some seekers and a part of the other set. */
LAUNCHER launch_l2_terms(tile_list list);
LAUNCHER launch_l2_forward(tile_list list);
LAUNCHER launch_l2_forward_banded(tile_list list);
LAUNCHER launch_l2_judge(tile_list list);
LAUNCHER launch_l2_reverse(tile_list list);
LAUNCHER launch_l2_reverse_banded(tile_list list);
LAUNCHER launch_l2_cross_check(tile_list list);
