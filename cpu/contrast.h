/* The kernels of `range` and `equalize`. Samples of two bytes need no alignment. */
#pragma once

#include "core/contrast_math.h"

/* Widens `extent` to hold `count` samples. With alpha, every fourth is left out. */
typedef void measure_row_fn(const uint8_t *samples, int count, int sample_bytes, bool has_alpha,
                            sample_extent *extent);
measure_row_fn measure_row_c;

/* These two take samples of two bytes. */
typedef void high_bytes_fn(const uint8_t *samples, int count, uint8_t *out);
high_bytes_fn high_bytes_c;

typedef void window_row_fn(const uint8_t *samples, int count, sample_window window, uint8_t *out);
window_row_fn window_row_c;

typedef void look_up_row_fn(const uint8_t *pixels, int count, const uint8_t table[GREY_LEVELS],
                            uint8_t *out);
look_up_row_fn look_up_row_c;

/* What CLAHE blends a row of pixels from. */
typedef struct cell_row {
    const uint32_t *cells;
    const int32_t *starts; /* for each pixel, the first word of its cell */
    const float *across;   /* and its weight there */
    float down;
} cell_row;

typedef void blend_cells_fn(const uint8_t *pixels, int count, cell_row row, uint8_t *out);
blend_cells_fn blend_cells_c;
