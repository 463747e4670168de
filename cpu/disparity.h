/* The kernels of dense stereo, which works down the picture a row at a time. */
#pragma once

#include "core/disparity_math.h"

enum {
    CENSUS_ROWS = 2 * CENSUS_RADIUS + 1,
    /* Rows may be read and written this far past their ends, and paths before their starts too. */
    STEREO_SLACK = 64,
    /* A path's cost at the disparities just outside the search. It exceeds every real one. */
    PATH_WALL = 128,
    CENSUS_PLANES = 9,
    POLLED_COLUMNS = 1024
};

/* Each of the rows has CENSUS_RADIUS more pixels on both sides. */
typedef void census_row_fn(const uint8_t *const rows[CENSUS_ROWS], int count, uint32_t *out);
census_row_fn census_row_c;

/* Of the sums of a pixel's paths. `before` and `after` count only inside the search. */
typedef struct stereo_winner {
    uint16_t d, best, before, after, rival;
} stereo_winner;

typedef struct stereo_row {
    int width, count;
    int padded_count; /* a multiple of STEREO_SLACK */
    uint32_t *left;
    uint32_t *right; /* left[x] meets right[x - d], for any d below padded_count */
    /* P2 between pixel x and the one above or before it, for x up to `width`. 0 starts a path. */
    uint8_t *from_above, *from_before;

    /* Paths are path_pitch() apart, and start as PATH_WALL. */
    uint8_t *above, *downward; /* one for each pixel of the last row, and of this one */
    uint8_t *least_above;      /* the least cost of each, which the kernel updates */
    uint8_t *sideways;         /* two */

    /* Working memory. */
    uint8_t *costs, *partial_sums; /* padded_count for each pixel */
    uint8_t *planes;               /* CENSUS_PLANES of width + padded_count + STEREO_SLACK */
} stereo_row;

static inline ptrdiff_t path_pitch(const stereo_row *row)
{
    return row->padded_count + STEREO_SLACK;
}

/* Extends the three paths through a row. If cancelled(), it leaves `out` incomplete. */
typedef void stereo_winners_fn(const stereo_row *row, stereo_winner *out);
stereo_winners_fn stereo_winners_c;

/* Each of the rows has one more level on both sides. */
typedef void median_row_fn(const disparity_level *const rows[3], int count, disparity_level *out);
median_row_fn median_row_c;

/* speckles.c. Makes regions of under SPECKLE_PIXELS unknown. `parents` holds one for each pixel,
 * and `labels` one for each column. */
void remove_speckles(disparity_level *levels, int width, int height, int32_t *parents,
                     int32_t *labels);
