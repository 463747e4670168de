/* What dense stereo is asked. disparity_math.h states how it is done. */
#pragma once

#include "core/lens_map.h"

enum {
    MAX_DISPARITIES = 512,
    MAX_DISPARITY_OFFSET = 1 << 16 /* bounds min_disparity on both sides */
};

/* A left pixel (x, y) of disparity d is the right pixel (x - d, y), or if `is_vertical` (x, y - d).
 */
typedef struct disparity_search {
    int min_disparity;
    int count; /* 1 to MAX_DISPARITIES */
    bool is_vertical;
    /* A hole takes the smaller of the nearest disparities on its two sides, along the search.
     * What the left map left empty stays unknown. */
    bool fills_holes;
    /* Unless it is 0, the result is depth_factor / (d - disparity_at_infinity) in place of d, and
     * unknown where the divisor is not positive. */
    float depth_factor, disparity_at_infinity;
    const lens_map *maps[2]; /* that the left and the right picture came through, or NULL */
} disparity_search;
