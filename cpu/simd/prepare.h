#pragma once

#include "core/pixel_math.h"
#include "cpu/simd/vector.h"

SIMD_INLINE i32v weigh(int weight, i32v value)
{
    return multiply_small((i32v){0} + weight, value);
}

/* What `colour` has over the larger of two opponents, or 0. */
SIMD_INLINE i32v excess_over(i32v colour, i32v one, i32v other)
{
    return (i32v)subtract_saturated((u8v)colour, max_u8((u8v)one, (u8v)other));
}

SIMD_INLINE i32v filtered_grey(i32v pixels, filter_kind filter)
{
    i32v red = pixels & 255;
    i32v green = pixels >> 8 & 255;
    i32v blue = pixels >> 16;
    if (filter == FILTER_RED) {
        red = excess_over(red, blue, blue);
        green = blue = red >> 1;
    } else if (filter == FILTER_GREEN) {
        green = excess_over(green, red, blue);
        red = blue = green >> 1;
    } else if (filter == FILTER_BLUE) {
        blue = excess_over(blue, red, red);
        red = green = blue >> 1;
    }
    return (weigh(GREY_RED, red) + weigh(GREY_GREEN, green) + weigh(GREY_BLUE, blue) + 16384) >> 15;
}

SIMD_KERNEL void grey_row_simd(const uint8_t *colours, int count, filter_kind filter, uint8_t *out)
{
    int x = 0;
    for (; 3 * x + VECTOR_BYTES <= 3 * count; x += LANES_32)
        store_i32_as_u8(out + x, filtered_grey(load_triples(colours + 3 * x), filter));
    grey_row_c(colours + 3 * x, count - x, filter, out + x);
}

SIMD_INLINE i32v blend_32nds(i32v from, i32v to, i32v weight)
{
    return from * MAP_ONE + multiply_small(weight, to - from);
}

/* Blends the byte at bit `shift` of each lane's four taps. */
SIMD_INLINE u32v blend_taps(const u32v *taps, int shift, i32v x, i32v y)
{
    const i32v across = x & (MAP_ONE - 1);
    const i32v upper =
        blend_32nds((i32v)(taps[0] >> shift & 255), (i32v)(taps[1] >> shift & 255), across);
    const i32v lower =
        blend_32nds((i32v)(taps[2] >> shift & 255), (i32v)(taps[3] >> shift & 255), across);
    return (u32v)(blend_32nds(upper, lower, y & (MAP_ONE - 1)) + 512) >> 10;
}

/* Taps are fetched four bytes at a time, so those near the right edge count as outside. */
SIMD_INLINE bool remap_inside(const image *source, const map_entry *from, uint8_t *out)
{
    const i32v first = load_i32v(from);
    const i32v second = load_i32v(from + LANES_32 / 2);
    const i32v x = even_lanes(first, second);
    const i32v y = odd_lanes(first, second);
    const i32v column = x >> MAP_FRACTION_BITS;
    const i32v row = y >> MAP_FRACTION_BITS;
    const i32v margins = column | row | (source->width - 4 - column) | (source->height - 2 - row);
    if (less_i32(margins, (i32v){0})) return false;

    const i32v offsets = row * (int)source->stride + (source->channels == 1 ? column : 3 * column);
    const uint8_t *below = source->pixels + source->stride;
    const u32v upper = gather_u32(source->pixels, offsets);
    const u32v lower = gather_u32(below, offsets);
    if (source->channels == 1) {
        const u32v taps[] = {upper, upper >> 8, lower, lower >> 8};
        store_i32_as_u8(out, (i32v)blend_taps(taps, 0, x, y));
        return true;
    }
    const u32v taps[] = {upper, gather_u32(source->pixels + 3, offsets), lower,
                         gather_u32(below + 3, offsets)};
    uint32_t colours[LANES_32];
    store_u32v(colours, blend_taps(taps, 0, x, y) | blend_taps(taps, 8, x, y) << 8 |
                            blend_taps(taps, 16, x, y) << 16);
    for (int lane = 0; lane < LANES_32; lane++)
        memcpy(out + 3 * lane, &colours[lane], 3);
    return true;
}

/* Even lanes hold x, and odd ones y. */
SIMD_KERNEL void widen_offsets_simd(const map_offset *offsets, int left, int y, int count,
                                    map_entry *out)
{
    typedef int16_t narrow_lanes __attribute__((vector_size(VECTOR_BYTES / 2)));
    typedef uint64_t lane_pairs __attribute__((vector_size(VECTOR_BYTES)));
    const int each = LANES_32 / 2;
    if (count < each) {
        widen_offsets_c(offsets, left, y, count, out);
        return;
    }
    const i32v is_x = (lane_numbers() & 1) == 0;
    const i32v first = MAP_ONE * ((is_x & (left + lane_numbers() / 2)) | (~is_x & y));
    FOR_EACH_VECTOR (i, count, each) {
        narrow_lanes narrow;
        memcpy(&narrow, offsets + i, sizeof narrow);
        const i32v offset = __builtin_convertvector(narrow, i32v);
        const lane_pairs marked = (lane_pairs)(is_x & (offset == OFFSET_NOWHERE));
        const i32v nowhere = (i32v)(marked | marked << 32);
        const i32v entry = first + (is_x & MAP_ONE * i) + offset;
        store_i32v(out + i, (nowhere & MAP_NOWHERE) | (~nowhere & entry));
    }
}

SIMD_KERNEL void remap_row_simd(const image *source, const map_entry *from, int count, uint8_t *out)
{
    const bool offsets_fit = source->stride > 0 && source->stride * source->height <= INT32_MAX;
    if (count < LANES_32 || !offsets_fit) {
        remap_row_c(source, from, count, out);
        return;
    }
    const image view = *source; /* which no store can alias */
    FOR_EACH_VECTOR (x, count, LANES_32) {
        uint8_t *to = out + x * view.channels;
        if (!remap_inside(&view, from + x, to)) remap_row_c(source, from + x, LANES_32, to);
    }
}

SIMD_INLINE u16v upsample_down(const uint8_t *nearer, const uint8_t *farther)
{
    return 3 * load_u8_as_u16(nearer) + load_u8_as_u16(farther);
}

/* The two outputs that lie between source pixels x and x + 1 share a 16-bit lane. */
SIMD_KERNEL void upsample_row_simd(const uint8_t *nearer, const uint8_t *farther, int width,
                                   int channels, uint8_t *out)
{
    if (channels != 1 || width <= LANES_16) {
        upsample_row_c(nearer, farther, width, channels, out);
        return;
    }
    const int last = width - 1;
    out[0] = (uint8_t)upsample_blend(nearer[0], nearer[0], farther[0], farther[0]);
    FOR_EACH_VECTOR (x, last, LANES_16) {
        const u16v left = upsample_down(nearer + x, farther + x);
        const u16v right = upsample_down(nearer + x + 1, farther + x + 1);
        store_u16v(out + 2 * x + 1, (3 * left + right + 8) >> 4 | (3 * right + left + 8) >> 4 << 8);
    }
    out[2 * last + 1] =
        (uint8_t)upsample_blend(nearer[last], nearer[last], farther[last], farther[last]);
}
