/* Rows are read a little past the patch, which ORB's border leaves room for. */
#pragma once

#include "cpu/simd/vector.h"

SIMD_KERNEL tensor orb_tensor_simd(const uint8_t *centre, ptrdiff_t stride)
{
    const int radius = ORB_HARRIS_BLOCK / 2;
    i32v xx = {0};
    i32v xy = {0};
    i32v yy = {0};
    for (int x = -radius; x <= radius; x += LANES_32) {
        const i32v inside = lane_numbers() + x <= radius;
        i32v slopes[ORB_HARRIS_BLOCK + 2];
        i32v smooth[ORB_HARRIS_BLOCK + 2];
        UNROLLED
        for (int y = 0; y < ORB_HARRIS_BLOCK + 2; y++) {
            const uint8_t *at = centre + (y - radius - 1) * stride + x;
            slopes[y] = load_u8_as_i32(at + 1) - load_u8_as_i32(at - 1);
            smooth[y] = load_u8_as_i32(at + 1) + load_u8_as_i32(at - 1) + 2 * load_u8_as_i32(at);
            if (y < 2) continue;
            const i32v gx = (slopes[y - 2] + 2 * slopes[y - 1] + slopes[y]) & inside;
            const i32v gy = (smooth[y] - smooth[y - 2]) & inside;
            xx += multiply_small(gx, gx);
            xy += multiply_small(gx, gy);
            yy += multiply_small(gy, gy);
        }
    }
    return (tensor){sum_of_lanes(xx), sum_of_lanes(xy), sum_of_lanes(yy)};
}

/* Each column's sum, and its sum weighted by row, fits 16 bits. */
SIMD_KERNEL moments orb_moments_simd(const uint8_t *centre, ptrdiff_t stride)
{
    static const int16_t distances[] = {15, 14, 13, 12, 11, 10, 9,  8,  7,  6, 5,
                                        4,  3,  2,  1,  0,  1,  2,  3,  4,  5, 6,
                                        7,  8,  9,  10, 11, 12, 13, 14, 15, 16};
    i32v moment_x = {0};
    i32v moment_y = {0};
    for (int u = -ORB_DISC_RADIUS; u <= ORB_DISC_RADIUS; u += LANES_16) {
        const i16v distance = load_i16v(distances + ORB_DISC_RADIUS + u);
        i16v sums = (i16v)load_u8_as_u16(centre + u) & (distance <= ORB_DISC_RADIUS);
        i16v weighted = {0};
        UNROLLED
        for (int v = 1; v <= ORB_DISC_RADIUS; v++) {
            const i16v inside = distance <= (int16_t)orb_disc_extent(v);
            const i16v below = (i16v)load_u8_as_u16(centre + v * stride + u);
            const i16v above = (i16v)load_u8_as_u16(centre - v * stride + u);
            sums += (below + above) & inside;
            weighted += ((below - above) & inside) * (int16_t)v;
        }
        const i32v even_u = 2 * lane_numbers() + u;
        moment_x += multiply_small((i32v)sums & 0xFFFF, even_u) +
                    multiply_small((i32v)sums >> 16, even_u + 1);
        moment_y += ((i32v)((u32v)weighted << 16) >> 16) + ((i32v)weighted >> 16);
    }
    return (moments){sum_of_lanes(moment_x), sum_of_lanes(moment_y)};
}

enum {
    BLUR_STRIDE = 64,
    BLURRED_COLUMNS = (ORB_PATCH_SIDE + LANES_32 - 1) / LANES_32 * LANES_32
};

SIMD_INLINE f32v blur_across(const float *samples)
{
    f32v sum = ORB_BLUR_3 * load_f32v(samples);
    sum = fused_multiply_add(all_f32(ORB_BLUR_2), load_f32v(samples + 1), sum);
    sum = fused_multiply_add(all_f32(ORB_BLUR_1), load_f32v(samples + 2), sum);
    sum = fused_multiply_add(all_f32(ORB_BLUR_0), load_f32v(samples + 3), sum);
    sum = fused_multiply_add(all_f32(ORB_BLUR_1), load_f32v(samples + 4), sum);
    sum = fused_multiply_add(all_f32(ORB_BLUR_2), load_f32v(samples + 5), sum);
    return fused_multiply_add(all_f32(ORB_BLUR_3), load_f32v(samples + 6), sum);
}

SIMD_INLINE f32v blur_down(const float *top)
{
    f32v sum = ORB_BLUR_0 * load_f32v(top + 3 * BLUR_STRIDE);
    const float weights[] = {ORB_BLUR_1, ORB_BLUR_2, ORB_BLUR_3};
    UNROLLED
    for (int i = 1; i <= ORB_BLUR_RADIUS; i++)
        sum = fused_multiply_add(
            all_f32(weights[i - 1]),
            load_f32v(top + (3 + i) * BLUR_STRIDE) + load_f32v(top + (3 - i) * BLUR_STRIDE), sum);
    return sum;
}

/* In place: each pass writes only what it will not read again. */
SIMD_INLINE void blur_patch(const uint8_t *corner, ptrdiff_t stride, float *patch)
{
    for (int y = 0; y < ORB_SOURCE_SIDE; y++) {
        UNROLLED
        for (int x = 0; x < BLURRED_COLUMNS + 2 * ORB_BLUR_RADIUS; x += LANES_32)
            store_f32v(patch + y * BLUR_STRIDE + x,
                       to_f32(load_u8_as_i32(corner + y * stride + x)));
    }
    for (float *row = patch; row < patch + ORB_SOURCE_SIDE * BLUR_STRIDE; row += BLUR_STRIDE) {
        UNROLLED
        for (int x = 0; x < BLURRED_COLUMNS; x += LANES_32)
            store_f32v(row + x, blur_across(row + x));
    }
    for (float *row = patch; row < patch + ORB_PATCH_SIDE * BLUR_STRIDE; row += BLUR_STRIDE) {
        UNROLLED
        for (int x = 0; x < BLURRED_COLUMNS; x += LANES_32)
            store_f32v(row + x, blur_down(row + x));
    }
}

SIMD_INLINE i32v steered_samples(const float *middle, steering turn, const float *us,
                                 const float *vs)
{
    const f32v u = load_f32v(us);
    const f32v v = load_f32v(vs);
    const i32v x = round_to_i32(u * turn.cosine - v * turn.sine);
    const i32v y = round_to_i32(u * turn.sine + v * turn.cosine);
    return round_to_i32((f32v)gather_u32(middle, (y * BLUR_STRIDE + x) * (int)sizeof(float)));
}

SIMD_KERNEL void orb_describe_simd(const uint8_t *centre, ptrdiff_t stride, steering turn,
                                   uint8_t *out)
{
    _Alignas(VECTOR_BYTES) float patch[ORB_SOURCE_SIDE * BLUR_STRIDE];
    blur_patch(centre - ORB_SOURCE_SIDE / 2 * (stride + 1), stride, patch);
    const float *middle = patch + ORB_SAMPLE_RADIUS * (BLUR_STRIDE + 1);
    for (int first = 0; first < ORB_PAIRS; first += 16) {
        uint16_t bits = 0;
        UNROLLED
        for (int i = 0; i < 16; i += LANES_32) {
            const i32v p = steered_samples(middle, turn, orb_pattern.px + first + i,
                                           orb_pattern.py + first + i);
            const i32v q = steered_samples(middle, turn, orb_pattern.qx + first + i,
                                           orb_pattern.qy + first + i);
            bits |= (uint16_t)(less_i32(p, q) << i);
        }
        memcpy(out + first / 8, &bits, sizeof bits);
    }
}
