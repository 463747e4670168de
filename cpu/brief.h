/* BRIEF descriptors (Calonder et al., 2010). */
#pragma once

#include "core/patterns.h"
#include "cpu/level.h"

enum {
    BOX_COLUMNS = 256, /* the most pixels across that box_sums_fn reads */
    BRIEF_PATCH_SIDE = 2 * BRIEF_SAMPLE_RADIUS + 1
};

/* Sums the boxes whose top left pixels are the `columns` (at least 32) by `rows` at `corner`. The
 * output's rows are padded, and it may read BRIEF_BOX sums past the last. */
typedef void box_sums_fn(const uint8_t *corner, ptrdiff_t stride, int columns, int rows,
                         uint16_t *out, ptrdiff_t out_stride);
box_sums_fn box_sums_c;

/* `pairs` holds the places of box sums, from `centre`. */
void compare_pairs(const uint16_t *centre, const int16_t (*pairs)[2], int bytes, uint8_t *out);

/* The pixel is inside BRIEF's border, or at most one past it to the right or below. */
void describe_brief(const level_view *level, int x, int y, int bytes, uint8_t *out);
