/* The stages of `range` and `equalize`. */
#pragma once

#include "core/contrast_math.h"
#include "gpu/tile_list.h"

/* A block has a thread for each grey level. Where it maps samples, each thread takes a group of
 * eight in every eighth row of its tile. */
enum {
    CONTRAST_THREADS = GREY_LEVELS,
    CONTRAST_WARPS = CONTRAST_THREADS / WARP,
    GROUP_SAMPLES = 8,
    GROUP_ROWS = 8,
    CONTRAST_TILE_WIDTH = WARP * GROUP_SAMPLES,
    CONTRAST_TILE_HEIGHT = CONTRAST_WARPS * GROUP_ROWS
};

/* Both start as 0, and only grow. */
typedef struct running_extent {
    int below_top, greatest; /* the least sample lies `below_top` under 65535 */
} running_extent;

typedef struct range_record {
    image from, to;
    sample_range range;
    int sample_bytes;
    running_extent *running; /* NULL with RANGE_GIVEN */
    sample_extent *measured; /* or NULL */
} range_record;

/* A tile of the image is counted in bands of rows, each by a block of its own. */
typedef struct equalize_record {
    image from, to;
    tiling tiles;
    bool is_adaptive;
    int bands, band_height;
    uint32_t *counts; /* by tile, band and level */
    uint32_t *cells;  /* or for equalize=global, a word for each level with its new value */
} equalize_record;

typedef struct relight_record {
    image colours, greys, to;
} relight_record;

LAUNCHER launch_extent(tile_list list);
LAUNCHER launch_range(tile_list list);
LAUNCHER launch_histogram(tile_list list);
LAUNCHER launch_curves(tile_list list);
LAUNCHER launch_equalize(tile_list list);
LAUNCHER launch_clahe(tile_list list);
LAUNCHER launch_relight(tile_list list);
