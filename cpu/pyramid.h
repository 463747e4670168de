/* Walks down the levels of a plan, holding only the current one and the one before. */
#pragma once

#include "core/arena.h"
#include "cpu/resize.h"

typedef struct pyramid {
    const plan *layout;
    int depth;
    level_view level;
    image mask;
    uint8_t *grey_memory[2], *mask_memory[2]; /* for even and odd depths */
    resizer resizer;
} pyramid;

pyramid pyramid_take(arena *scratch, const plan *layout);

void pyramid_start(pyramid *levels, const struct cpu_kernels *kernels, const image *grey,
                   const image *given_mask);

/* Moves to the next level; false if there is none, or once cancelled. */
bool pyramid_descend(pyramid *levels);
