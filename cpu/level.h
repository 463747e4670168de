/* One level of a pyramid, which every detector and descriptor reads. */
#pragma once

#include "core/cancel.h"
#include "core/plan.h"

enum {
    ROW_PADDING = 64 /* a "padded" row has room for a multiple of this many elements */
};

struct cpu_kernels;

/* For a loop over rows, which can be so short that asking on each would cost time. */
static inline bool cancelled_at_row(int y)
{
    return y % 32 == 0 && cancelled();
}

typedef struct level_view {
    const struct cpu_kernels *kernels;
    image grey;
    region allowed;
    int quota;
} level_view;

static inline const uint8_t *level_pixel(const level_view *level, int x, int y)
{
    return image_row(&level->grey, y) + x;
}
