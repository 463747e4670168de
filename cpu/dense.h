/* BRIEF descriptors at every pixel, or at a stride. */
#pragma once

#include "cpu/brief.h"

enum {
    DENSE_ROWS = 256,
    DENSE_STRIDE = BOX_COLUMNS + ROW_PADDING / 2
};

/* The box sums under a tile of descriptors. */
typedef struct dense_tile {
    uint16_t sums[DENSE_ROWS][DENSE_STRIDE];
} dense_tile;

/* Describes `count` points, `step` apart, of box sums in rows of DENSE_STRIDE. It may read
 * ROW_PADDING / 2 sums past the last that it needs. */
typedef void dense_row_fn(const uint16_t *centre, int count, int step, int bytes, uint8_t *out);
dense_row_fn dense_row_c;

void describe_densely(const level_view *level, const options *settings, dense_tile *tile,
                      uint8_t *out);

/* Each pair's two places in a dense_tile, from the centre. */
extern const int16_t dense_offsets[BRIEF_PAIRS][2];
