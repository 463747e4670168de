/* Divides scratch memory. Without memory it only counts, so one function can size and divide. */
#pragma once

#include "core/image.h"

enum {
    ARENA_ALIGNMENT = 64
};

typedef struct arena {
    uint8_t *memory; /* or NULL */
    size_t used;
} arena;

static inline void *arena_take(arena *scratch, size_t count, size_t size)
{
    void *start = scratch->memory ? scratch->memory + scratch->used : NULL;
    scratch->used += round_up(count * size, ARENA_ALIGNMENT);
    return start;
}

static inline image arena_take_image(arena *scratch, int width, int height, int channels)
{
    const ptrdiff_t stride = (ptrdiff_t)width * channels;
    return (image){arena_take(scratch, (size_t)height, (size_t)stride), stride, width, height,
                   channels};
}
