/* From a JPEG's planes to RGB, for host and device, with the roundings of libjpeg-turbo. */
#pragma once

#include "codec/jpeg_layout.h"
#include "core/pixel_math.h"

/* How many pixels a chroma sample covers, and along which axes neighbouring samples blend. */
typedef struct chroma_scale {
    int across, down;
    bool blends_across, blends_down;
} chroma_scale;

/* Only doubling blends, and not where a plane of one or two columns is doubled across. */
SHARED_INLINE chroma_scale chroma_scale_of(const jpeg_layout *layout, int component)
{
    const int across = layout->components[0].across / layout->components[component].across;
    const int down = layout->components[0].down / layout->components[component].down;
    const int plane_width = divide_up(layout->width, across);
    const bool blends = across <= 2 && down <= 2 && (across == 1 || plane_width > 2);
    const chroma_scale scale = {across, down, blends && across == 2, blends && down == 2};
    return scale;
}

/* The sample that is second nearest to a pixel, on an axis that is doubled. */
SHARED_INLINE int second_nearest(int pixel, int samples)
{
    return pixel & 1 ? min_int((pixel >> 1) + 1, samples - 1) : max_int((pixel >> 1) - 1, 0);
}

/* The nearest sample weighs three times the second nearest, on each axis that blends. Halves round
 * up and down in turn. */
SHARED_INLINE int chroma_at(const image *plane, chroma_scale scale, int x, int y)
{
    const int column = (int)((unsigned)x / (unsigned)scale.across);
    const int row = (int)((unsigned)y / (unsigned)scale.down);
    const int beside = scale.blends_across ? second_nearest(x, plane->width) : column;
    const uint8_t *near = image_row(plane, row);
    const uint8_t *far =
        scale.blends_down ? image_row(plane, second_nearest(y, plane->height)) : near;
    const int sum = 3 * (3 * near[column] + far[column]) + 3 * near[beside] + far[beside];
    const int bias = scale.blends_across && scale.blends_down
                         ? 8 - (x & 1)
                         : 4 + 4 * ((scale.blends_across ? x : y) & 1);
    return (sum + bias) >> 4;
}

/* JFIF's conversion, with 16 fraction bits. */
SHARED_INLINE rgb rgb_of_ycbcr(int luma, int blue, int red)
{
    const int base = (luma << 16) + (1 << 15);
    const rgb colour = {
        clamp_int((base + 91881 * (red - 128)) >> 16, 0, 255),
        clamp_int((base - 22554 * (blue - 128) - 46802 * (red - 128)) >> 16, 0, 255),
        clamp_int((base + 116130 * (blue - 128)) >> 16, 0, 255)};
    return colour;
}
