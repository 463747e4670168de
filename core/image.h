/* Views of bytes and pixels. Neither owns its memory. */
#pragma once

#include "core/portable.h"

typedef struct span {
    const uint8_t *data;
    size_t size;
} span;

/* 8-bit grey (1 channel) or interleaved RGB (3), or any pixel format before it is unpacked.
 * Pixel centres lie at whole coordinates. */
typedef struct image {
    uint8_t *pixels;
    ptrdiff_t stride; /* bytes from one row to the next */
    int width, height, channels;
} image;

/* Half-open: left <= x < right and top <= y < bottom. */
typedef struct rect {
    int left, top, right, bottom;
} rect;

SHARED_INLINE uint8_t *image_row(const image *picture, int y)
{
    return picture->pixels + y * picture->stride;
}

SHARED_INLINE size_t image_area(const image *picture)
{
    return (size_t)picture->width * (size_t)picture->height;
}

SHARED_INLINE size_t image_row_bytes(const image *picture)
{
    return (size_t)picture->width * (size_t)picture->channels;
}

/* With no gaps between the rows. */
SHARED_INLINE size_t image_bytes(const image *picture)
{
    return image_area(picture) * (size_t)picture->channels;
}

static inline void image_copy(const image *to, const image *from)
{
    for (int y = 0; y < to->height; y++)
        memcpy(image_row(to, y), image_row(from, y), image_row_bytes(to));
}

SHARED_INLINE bool rect_holds(const rect *area, int x, int y)
{
    return x >= area->left && x < area->right && y >= area->top && y < area->bottom;
}

SHARED_INLINE bool rect_is_empty(const rect *area)
{
    return area->left >= area->right || area->top >= area->bottom;
}

SHARED_INLINE rect rect_intersection(rect a, rect b)
{
    const rect both = {max_int(a.left, b.left), max_int(a.top, b.top), min_int(a.right, b.right),
                       min_int(a.bottom, b.bottom)};
    return both;
}

SHARED_INLINE rect rect_inside_border(int width, int height, int border)
{
    const rect inside = {border, border, width - border, height - border};
    return inside;
}

/* Extends a row or column of `size` samples without repeating its edge: -1 reads 1. */
SHARED_INLINE int mirror_index(int index, int size)
{
    if (size == 1) return 0;
    while (index < 0 || index >= size)
        index = index < 0 ? -index : 2 * (size - 1) - index;
    return index;
}
