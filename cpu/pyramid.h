/* Walks down the levels of a plan, holding only the current one and the one before. */
#pragma once

#include "core/arena.h"
#include "core/cancel.h"
#include "cpu/kernels.h"

/* For a loop over rows, which can be so short that asking on each would cost time. */
static inline bool cancelled_at_row(int y)
{
    return y % 32 == 0 && cancelled();
}

/* A level as the detectors see it. */
typedef struct level_view {
    const cpu_kernels *kernels;
    image grey;
    region allowed;
    int quota;
} level_view;

typedef struct pyramid {
    const plan *layout;
    int depth;
    level_view level;
    image mask;
    uint8_t *grey_memory[2], *mask_memory[2]; /* for even and odd depths */
    resize_columns columns;
    uint16_t *resized_rows[2];
} pyramid;

pyramid pyramid_take(arena *scratch, const plan *layout);

void pyramid_start(pyramid *levels, const cpu_kernels *kernels, const image *grey,
                   const image *given_mask);

/* Moves to the next level; false if there is none, or once cancelled. */
bool pyramid_descend(pyramid *levels);

static inline const uint8_t *level_pixel(const level_view *level, int x, int y)
{
    return image_row(&level->grey, y) + x;
}
