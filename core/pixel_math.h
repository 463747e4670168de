/* The per-pixel arithmetic of image preparation, for host and device. */
#pragma once

#include "core/lens_map.h"
#include "core/options.h"

typedef struct rgb {
    int red, green, blue;
} rgb;

/* In 32768ths. */
enum {
    GREY_RED = 9798,
    GREY_GREEN = 19235,
    GREY_BLUE = 3735
};

SHARED_INLINE int grey_of(rgb colour)
{
    return (GREY_RED * colour.red + GREY_GREEN * colour.green + GREY_BLUE * colour.blue + 16384) >>
           15;
}

/* From a pixel of 1, 3 or 4 samples to grey or RGB, as from a PGM or PPM of the same colours. */
SHARED_INLINE void unpack_pixel(const uint8_t *from, int from_channels, bool is_bgr, bool as_mask,
                                uint8_t *to, int channels)
{
    const int step = from_channels == 1 ? 0 : 1;
    const rgb colour = {from[is_bgr ? 2 * step : 0], from[step], from[is_bgr ? 0 : 2 * step]};
    if (channels == 1) {
        *to = (uint8_t)(as_mask ? colour.red | colour.green | colour.blue : grey_of(colour));
        return;
    }
    to[0] = (uint8_t)colour.red;
    to[1] = (uint8_t)colour.green;
    to[2] = (uint8_t)colour.blue;
}

/* Keeps what one channel has over its opponent, as a tint of that channel. */
SHARED_INLINE rgb filter_colour(rgb colour, filter_kind filter)
{
    if (filter == FILTER_NONE) return colour;
    int excess = colour.green - max_int(colour.red, colour.blue);
    if (filter == FILTER_RED) excess = colour.red - colour.blue;
    if (filter == FILTER_BLUE) excess = colour.blue - colour.red;
    excess = max_int(excess, 0);
    const rgb tinted = {filter == FILTER_RED ? excess : excess >> 1,
                        filter == FILTER_GREEN ? excess : excess >> 1,
                        filter == FILTER_BLUE ? excess : excess >> 1};
    return tinted;
}

/* An output sample is (256 - weight) parts of source sample `index` and `weight` of the next.
 * At the last source sample the weight is 0. */
typedef struct resize_tap {
    int index, weight;
} resize_tap;

SHARED_INLINE resize_tap resize_tap_at(int output, int source_size, int output_size)
{
    const double exact = (1 / ((double)output_size / source_size)) * (output + 0.5) - 0.5;
    const double whole = floor(exact);
    resize_tap tap = {(int)whole, (int)rint(256 * (exact - whole))};
    if (tap.index < 0 || tap.index >= source_size - 1) {
        tap.index = clamp_int(tap.index, 0, source_size - 1);
        tap.weight = 0;
    }
    return tap;
}

SHARED_INLINE int resize_across(int left, int right, int weight)
{
    return (256 - weight) * left + weight * right;
}

SHARED_INLINE int resize_down(int upper, int lower, int weight)
{
    return ((256 - weight) * upper + weight * lower + 32768) >> 16;
}

/* The same rule for exactly twice the size. */
SHARED_INLINE int upsample_blend(int nearest, int beside, int above_or_below, int diagonal)
{
    return (9 * nearest + 3 * (beside + above_or_below) + diagonal + 8) >> 4;
}

SHARED_INLINE int remap_blend(int top_left, int top_right, int bottom_left, int bottom_right,
                              map_entry from)
{
    const int a = from.x & (MAP_ONE - 1);
    const int b = from.y & (MAP_ONE - 1);
    const int top = MAP_ONE * top_left + a * (top_right - top_left);
    const int bottom = MAP_ONE * bottom_left + a * (bottom_right - bottom_left);
    return (MAP_ONE * top + b * (bottom - top) + 512) >> 10;
}

SHARED_INLINE int sample_or_zero(const image *source, int x, int y, int channel)
{
    const bool inside = x >= 0 && x < source->width && y >= 0 && y < source->height;
    return inside ? image_row(source, y)[x * source->channels + channel] : 0;
}

SHARED_INLINE int remap_sample(const image *source, map_entry from, int channel)
{
    const int x = from.x >> MAP_FRACTION_BITS;
    const int y = from.y >> MAP_FRACTION_BITS;
    return remap_blend(sample_or_zero(source, x, y, channel),
                       sample_or_zero(source, x + 1, y, channel),
                       sample_or_zero(source, x, y + 1, channel),
                       sample_or_zero(source, x + 1, y + 1, channel), from);
}
