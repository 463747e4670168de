#pragma once

#include "cpu/simd/vector.h"

SIMD_INLINE i16v load_pixels(const uint8_t *from)
{
    return (i16v)load_u8_as_u16(from);
}

SIMD_KERNEL void sobel_row_simd(const uint8_t *above, const uint8_t *row, const uint8_t *below,
                                int count, int16_t *out_x, int16_t *out_y)
{
    if (count < LANES_16) {
        sobel_row_c(above, row, below, count, out_x, out_y);
        return;
    }
    FOR_EACH_VECTOR (x, count, LANES_16) {
        const i16v falling = load_pixels(below + x + 1) - load_pixels(above + x - 1);
        const i16v rising = load_pixels(above + x + 1) - load_pixels(below + x - 1);
        const i16v across = load_pixels(row + x + 1) - load_pixels(row + x - 1);
        const i16v down = load_pixels(below + x) - load_pixels(above + x);
        store_i16v(out_x + x, falling + rising + 2 * across);
        store_i16v(out_y + x, falling - rising + 2 * down);
    }
}

SIMD_KERNEL void slide_tensors_simd(tensor_row *sums, const gradient_row *entering,
                                    const gradient_row *leaving, int count)
{
    for (int i = 0; i < count; i += LANES_32) {
        const int16_t *new_x = entering->x + i;
        const int16_t *new_y = entering->y + i;
        const int16_t *old_x = leaving->x + i;
        const int16_t *old_y = leaving->y + i;
        const i32v xx = load_products(new_x, new_x) - load_products(old_x, old_x);
        const i32v xy = load_products(new_x, new_y) - load_products(old_x, old_y);
        const i32v yy = load_products(new_y, new_y) - load_products(old_y, old_y);
        store_i32v(sums->xx + i, load_i32v(sums->xx + i) + xx);
        store_i32v(sums->xy + i, load_i32v(sums->xy + i) + xy);
        store_i32v(sums->yy + i, load_i32v(sums->yy + i) + yy);
    }
}

SIMD_INLINE f32v shi_tomasi_scores(i32v xx, i32v xy, i32v yy)
{
    const f32v gap = to_f32(xx - yy);
    const f32v cross = to_f32(2 * xy);
    return to_f32(xx + yy) - square_root(gap * gap + cross * cross);
}

SIMD_INLINE f32v harris_scores(i32v xx, i32v xy, i32v yy, float k)
{
    const f32v trace = to_f32(xx + yy);
    return (to_f32(xx) * to_f32(yy) - to_f32(xy) * to_f32(xy)) - (k * trace) * trace;
}

SIMD_INLINE f32v score_blocks(const tensor_row *sums, int block, bool harris, float k, int count,
                              float *out)
{
    f32v highest = {0};
    FOR_EACH_VECTOR (x, count, LANES_32) {
        i32v xx = {0};
        i32v xy = {0};
        i32v yy = {0};
#pragma GCC unroll 3
        for (ptrdiff_t i = 0; i < block; i++) {
            xx += load_i32v(sums->xx + x + i);
            xy += load_i32v(sums->xy + x + i);
            yy += load_i32v(sums->yy + x + i);
        }
        const f32v scores = harris ? harris_scores(xx, xy, yy, k) : shi_tomasi_scores(xx, xy, yy);
        store_f32v(out + x, scores);
        highest = max_f32(highest, scores);
    }
    return highest;
}

SIMD_KERNEL float score_row_simd(const tensor_row *sums, const options *settings, int count,
                                 float *out)
{
    if (count < LANES_32) return score_row_c(sums, settings, count, out);
    const bool harris = detector_of(settings)->response == RESPONSE_HARRIS;
    const float k = settings->harris_k;
    const f32v lanes = settings->block_size == 3 /* the default gets a loop of its own */
                           ? score_blocks(sums, 3, harris, k, count, out)
                           : score_blocks(sums, settings->block_size, harris, k, count, out);
    float highest = 0;
    for (int lane = 0; lane < LANES_32; lane++)
        highest = lanes[lane] > highest ? lanes[lane] : highest;
    return highest;
}

SIMD_INLINE f32v highest_of_three(const float *middle)
{
    return max_f32(max_f32(load_f32v(middle - 1), load_f32v(middle)), load_f32v(middle + 1));
}

SIMD_KERNEL int score_peaks_simd(const float *above, const float *row, const float *below,
                                 int count, float least, uint16_t *out)
{
    enum {
        GROUP = 32 /* most groups have no score worth a look at its neighbours */
    };
    const f32v floor = all_f32(least);
    int found = 0;
    for (int x = 0; x < count; x += GROUP) {
        f32v highest = load_f32v(row + x);
        UNROLLED
        for (int i = LANES_32; i < GROUP; i += LANES_32)
            highest = max_f32(highest, load_f32v(row + x + i));
        if (!at_least_f32(highest, floor)) continue;
        uint64_t peaks = 0;
        UNROLLED
        for (int i = 0; i < GROUP; i += LANES_32) {
            const f32v rival =
                max_f32(max_f32(highest_of_three(above + x + i), floor),
                        max_f32(highest_of_three(row + x + i), highest_of_three(below + x + i)));
            peaks |= at_least_f32(load_f32v(row + x + i), rival) << i;
        }
        found = list_columns(peaks, x, count, out, found);
    }
    return found;
}
