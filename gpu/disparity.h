/* Dense stereo's record and launchers. Its planes are in the search's coordinates, and most are
 * made of quads: 2x2 pixels in the order (0, 0), (0, 1), (1, 0), (1, 1) of (x, y). */
#pragma once

#include "core/disparity_math.h"
#include "gpu/tile_list.h"

enum {
    CENSUS_TILE_WIDTH = 64,
    CENSUS_TILE_HEIGHT = 32,
    CHUNK_QUADS = 8, /* paths are padded to whole chunks along the search */
    /* A warp holds all of a pixel's disparities: 2, 4, 8 or 16 in each lane. */
    PATH_KERNELS = 4,
    REGION_TILE = 32,
    VALUE_TILE_WIDTH = 256,
    VALUE_TILE_HEIGHT = 8
};

typedef struct word_quad {
    uint32_t words[4];
} word_quad;

typedef struct left_quad {
    word_quad census;
    /* P2 on each path's way into the four pixels, a byte each. 0 restarts the path. */
    uint32_t downward, rightward, leftward, unused;
} left_quad;

typedef struct disparity_record {
    image pictures[2];
    const uint16_t *clearances[2]; /* or NULL */
    disparity_search search;       /* without its maps */
    int width, height;
    int quad_columns, quad_rows;
    int margin_quads; /* before each row of `right` and `claims`, for a whole warp's disparities */
    int stored_lanes; /* those in the search, and unless that is all, a spare one or two */

    left_quad *left;
    word_quad *right; /* moved by min_disparity */
    word_quad *claims;
    uint32_t *path_sums; /* for each quad, a word of four bytes for each disparity of those lanes */

    /* These are packed rows. */
    disparity_level *winners, *levels;
    uint16_t *labels; /* of each pixel's region within its tile */
    /* By tile and label, for the regions that are small within their tile. */
    int *parents, *sizes;
    float *values;
} disparity_record;

SHARED_INLINE int left_census_tiles(const disparity_record *record)
{
    return divide_up(2 * record->quad_columns, CENSUS_TILE_WIDTH);
}

SHARED_INLINE int right_quad_columns(const disparity_record *record)
{
    return record->margin_quads + record->quad_columns;
}

/* The index of a right pixel among the words of `right` or `claims`. */
SHARED_INLINE size_t right_word_index(const disparity_record *record, int x, int y)
{
    return (size_t)(y / 2) * (size_t)right_quad_columns(record) * 4 +
           (size_t)(4 * record->margin_quads + 2 * x + y % 2);
}

/* census.cu */
LAUNCHER launch_census(tile_list list);

/* disparity_paths.cu */
LAUNCHER launch_downward_64(tile_list list);
LAUNCHER launch_downward_128(tile_list list);
LAUNCHER launch_downward_256(tile_list list);
LAUNCHER launch_downward_512(tile_list list);
LAUNCHER launch_sideways_64(tile_list list);
LAUNCHER launch_sideways_128(tile_list list);
LAUNCHER launch_sideways_256(tile_list list);
LAUNCHER launch_sideways_512(tile_list list);

/* disparity_filters.cu */
LAUNCHER launch_regions(tile_list list);
LAUNCHER launch_join_regions(tile_list list);
LAUNCHER launch_count_regions(tile_list list);
LAUNCHER launch_disparity_values(tile_list list);
LAUNCHER launch_fill_holes(tile_list list);
