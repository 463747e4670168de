#pragma once

#include "cpu/simd/vector.h"

/* Samples are compared with their top bit flipped, as signed numbers. */
SIMD_KERNEL void measure_row_simd(const uint8_t *samples, int count, int sample_bytes,
                                  bool has_alpha, sample_extent *extent)
{
    if (count < LANES_16) {
        measure_row_c(samples, count, sample_bytes, has_alpha, extent);
        return;
    }
    i16v least = (i16v){0} + INT16_MAX;
    i16v greatest = (i16v){0} + INT16_MIN;
    FOR_EACH_VECTOR (i, count, LANES_16) {
        const u16v loaded =
            sample_bytes == 2 ? load_u16v(samples + 2 * i) : load_u8_as_u16(samples + i);
        least = min_i16(least, (i16v)loaded ^ INT16_MIN);
        greatest = max_i16(greatest, (i16v)loaded ^ INT16_MIN);
    }
    for (int lane = 0; lane < LANES_16; lane++) {
        if (has_alpha && lane % 4 == 3) continue;
        extent->least = min_int(extent->least, least[lane] - INT16_MIN);
        extent->greatest = max_int(extent->greatest, greatest[lane] - INT16_MIN);
    }
}

SIMD_KERNEL void high_bytes_simd(const uint8_t *samples, int count, uint8_t *out)
{
    if (count < LANES_16) {
        high_bytes_c(samples, count, out);
        return;
    }
    FOR_EACH_VECTOR (i, count, LANES_16)
        store_u16_as_u8(out + i, load_u16v(samples + 2 * i) >> 8);
}

/* The dividend fits a float, and a quotient that is not whole is over 2^-16 short of the next that
 * is, so rounding never lifts it there. */
SIMD_INLINE i32v window_lanes(i32v samples, sample_window window)
{
    const i32v above = min_i32(max_i32(samples - window.low, (i32v){0}), (i32v){0} + window.width);
    return __builtin_convertvector(to_f32(255 * above + window.width / 2) / (float)window.width,
                                   i32v);
}

SIMD_KERNEL void window_row_simd(const uint8_t *samples, int count, sample_window window,
                                 uint8_t *out)
{
    if (count < LANES_16) {
        window_row_c(samples, count, window, out);
        return;
    }
    FOR_EACH_VECTOR (i, count, LANES_16) {
        const u32v pairs = load_u32v(samples + 2 * i);
        store_u16_as_u8(out + i, (u16v)(window_lanes((i32v)(pairs & 0xFFFF), window) |
                                        window_lanes((i32v)(pairs >> 16), window) << 16));
    }
}

SIMD_KERNEL void look_up_row_simd(const uint8_t *pixels, int count,
                                  const uint8_t table[GREY_LEVELS], uint8_t *out)
{
    if (count < LANES_8) {
        look_up_row_c(pixels, count, table, out);
        return;
    }
    FOR_EACH_VECTOR (x, count, LANES_8)
        store_u8v(out + x, look_up_bytes(table, load_u8v(pixels + x)));
}

SIMD_INLINE f32v blend_lanes(f32v first, f32v second, f32v weight)
{
    return first * (1 - weight) + second * weight;
}

SIMD_INLINE f32v corner_levels(u32v corners, int corner)
{
    return to_f32((i32v)(corners >> 8 * corner & 255));
}

SIMD_KERNEL void blend_cells_simd(const uint8_t *pixels, int count, cell_row row, uint8_t *out)
{
    if (count < LANES_32) {
        blend_cells_c(pixels, count, row, out);
        return;
    }
    FOR_EACH_VECTOR (x, count, LANES_32) {
        const u32v corners =
            gather_u32(row.cells, 4 * (load_i32v(row.starts + x) + load_u8_as_i32(pixels + x)));
        const f32v across = load_f32v(row.across + x);
        const f32v upper =
            blend_lanes(corner_levels(corners, 0), corner_levels(corners, 1), across);
        const f32v lower =
            blend_lanes(corner_levels(corners, 2), corner_levels(corners, 3), across);
        store_i32_as_u8(out + x, round_to_i32(blend_lanes(upper, lower, all_f32(row.down))));
    }
}
