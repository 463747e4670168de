#pragma once

#include "cpu/simd/vector.h"

/* A step may wrap around, but the result fits 16 bits. */
SIMD_INLINE u16v blend_256ths(u16v from, u16v to, u16v weight)
{
    return (from << 8) + weight * (to - from);
}

SIMD_KERNEL void resize_across_simd(const uint8_t *source, const resize_columns *columns,
                                    uint16_t *out)
{
    const resize_columns taps = *columns; /* which no store can alias */
    for (size_t x = 0; x < (size_t)taps.count; x += LANES_16) {
        const int32_t *windows = taps.windows + x / RESIZE_GROUP;
        const u16v offsets = load_u16v(taps.offsets + x);
        store_u16v(out + x, blend_256ths(pick_bytes(source, windows, offsets),
                                         pick_bytes(source + 1, windows, offsets),
                                         load_u16v(taps.weights + x)));
    }
}

/* Blends the high and the low bytes apart, so that nothing needs more than 16 bits. */
SIMD_KERNEL void resize_down_simd(const uint16_t *upper, const uint16_t *lower, int weight,
                                  int count, uint8_t *out)
{
    const uint16_t lower_weight = (uint16_t)weight;
    const uint16_t upper_weight = (uint16_t)(256 - weight);
    for (int x = 0; x < count; x += LANES_16) {
        const u16v a = load_u16v(upper + x);
        const u16v b = load_u16v(lower + x);
        const u16v high = (a >> 8) * upper_weight + (b >> 8) * lower_weight;
        const u16v low = (a & 255) * upper_weight + (b & 255) * lower_weight;
        store_u16_as_u8(out + x, (high + (low >> 8) + 128) >> 8);
    }
}
