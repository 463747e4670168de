/* Tracking. A vector holds two rows of a template's strip, one row or half of one. Each half is
 * summed by itself, so that no lane adds more than the 512 products that it can hold. */
#pragma once

#include "cpu/simd/vector.h"

enum {
    VECTOR_ROWS = (LANES_16 - 1) / STRIP_COLUMNS + 1,
    VECTOR_COLUMNS = LANES_16 / VECTOR_ROWS,
    RING_PITCH = MAX_FLOW_WINDOW + STRIP_COLUMNS
};

#ifdef FOR_AVX512
SIMD_INLINE u16v load_pixel_rows(const uint8_t *from, ptrdiff_t stride)
{
    return (u16v)_mm512_cvtepu8_epi16(load_two_128(from, from + stride));
}

SIMD_INLINE u16v load_ring_rows(const uint16_t *from)
{
    return (u16v)join_256(load_256(from), load_256(from + RING_PITCH));
}

SIMD_INLINE void store_ring_rows(uint16_t *to, u16v samples)
{
    _mm256_storeu_si256((void *)to, _mm512_castsi512_si256((__m512i)samples));
    _mm256_storeu_si256((void *)(to + RING_PITCH), _mm512_extracti64x4_epi64((__m512i)samples, 1));
}
#else
SIMD_INLINE u16v load_pixel_rows(const uint8_t *from, ptrdiff_t stride)
{
    (void)stride;
    return load_u8_as_u16(from);
}

#define load_ring_rows load_u16v
#define store_ring_rows store_u16v
#endif

/* Smooths the even pixels of five rows into sums[0], and the odd ones into sums[1]. */
SIMD_INLINE void smooth_pairs_down(const uint8_t *from, ptrdiff_t stride, u16v sums[2])
{
    static const uint16_t taps[] = {1, 4, 6, 4, 1};
    u16v both = {0}, odd = {0};
    UNROLLED
    for (int tap = 0; tap < 5; tap++) {
        const u16v pairs = load_u16v(from + (tap - 2) * stride);
        both += pairs * taps[tap];
        odd += (pairs >> 8) * taps[tap];
    }
    sums[0] = both - (odd << 8);
    sums[1] = odd;
}

SIMD_KERNEL void halve_row_simd(const uint8_t *from, ptrdiff_t stride, int count, uint8_t *out)
{
    if (count < LANES_16) halve_row_c(from, stride, count, out);
    FOR_EACH_VECTOR (x, count, LANES_16) {
        const uint8_t *middle = from + 2 * (ptrdiff_t)x;
        u16v left[2], here[2], right[2];
        smooth_pairs_down(middle - 2, stride, left);
        smooth_pairs_down(middle, stride, here);
        smooth_pairs_down(middle + 2, stride, right);
        const u16v sum = left[0] + right[0] + 4 * (left[1] + here[1]) + 6 * here[0];
        store_u16_as_u8(out + x, (sum + 128) >> 8);
    }
}

SIMD_INLINE u16v blend_rows(const uint8_t *from, ptrdiff_t stride, blend_weights by)
{
    return (load_pixel_rows(from, stride) * (uint16_t)by.upper_left +
            load_pixel_rows(from + 1, stride) * (uint16_t)by.upper_right +
            load_pixel_rows(from + stride, stride) * (uint16_t)by.lower_left +
            load_pixel_rows(from + stride + 1, stride) * (uint16_t)by.lower_right) >>
           SAMPLE_SHIFT;
}

SIMD_INLINE int64_t wide_sum_of_lanes(i32v value)
{
    int64_t sum = 0;
    for (int lane = 0; lane < LANES_32; lane++)
        sum += value[lane];
    return sum;
}

SIMD_INLINE void fill_ring(const image *level, flow_vector origin, int window, uint16_t *ring)
{
    const ptrdiff_t stride = level->stride;
    const blend_weights weights = weights_at(origin);
    const uint8_t *first = pixel_at(level, origin) - stride - 1;
    for (int x = 0; x < window + 2; x += VECTOR_COLUMNS) {
        for (ptrdiff_t y = 0; y < window + 2; y += VECTOR_ROWS) {
            const uint8_t *from = first + y * stride + x;
            store_ring_rows(ring + y * RING_PITCH + x, weights.upper_left == FLOW_ONE
                                                           ? load_pixel_rows(from, stride)
                                                                 << (FLOW_BITS - SAMPLE_SHIFT)
                                                           : blend_rows(from, stride, weights));
        }
    }
}

/* Of the samples `step` after `middle` less those before it, for three places `beside` apart. */
SIMD_INLINE i16v scharr_rows(const uint16_t *middle, ptrdiff_t step, ptrdiff_t beside)
{
    const uint16_t *after = middle + step, *before = middle - step;
    const u16v outer = load_ring_rows(after - beside) - load_ring_rows(before - beside) +
                       load_ring_rows(after + beside) - load_ring_rows(before + beside);
    return (i16v)(3 * outer + 10 * (load_ring_rows(after) - load_ring_rows(before))) >> 4;
}

/* -1 in the lanes whose number, from `first` on, is from `low` up to `high`. */
SIMD_INLINE i16v lanes_within(i16v numbers, int first, int low, int high)
{
    return (numbers >= (int16_t)(low - first)) & (numbers < (int16_t)(high - first));
}

SIMD_KERNEL void take_template_simd(const image *level, flow_vector origin,
                                    const flow_template *out, template_sums *sums)
{
    static const int16_t lane_places[] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
                                          11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
                                          22, 23, 24, 25, 26, 27, 28, 29, 30, 31};
    const flow_template to = *out;
    const i16v places = load_i16v(lane_places);
    const rect part = counted_part(origin, to.window, level->width, level->height);
    /* What fill_ring() leaves unset reaches only samples that do not count. */
    _Alignas(64) uint16_t ring[(MAX_FLOW_WINDOW + 2) * RING_PITCH];
    fill_ring(level, origin, to.window, ring);
    int64_t totals[TEMPLATE_TERMS] = {0};
    for (int half = 0; half < STRIP_COLUMNS; half += VECTOR_COLUMNS) {
        i32v terms[TEMPLATE_TERMS] = {0};
        for (int x = half; x < to.window; x += STRIP_COLUMNS) {
            const i16v columns =
                lanes_within(places & (STRIP_COLUMNS - 1), x, part.left, part.right);
            for (ptrdiff_t y = 0, at = template_index(&to, x, 0); y < to.window;
                 y += VECTOR_ROWS, at += (ptrdiff_t)VECTOR_ROWS * STRIP_COLUMNS) {
                const uint16_t *middle = ring + (y + 1) * RING_PITCH + x + 1;
                const i16v counts =
                    columns & lanes_within(places / STRIP_COLUMNS, (int)y, part.top, part.bottom);
                const i16v t = (i16v)load_ring_rows(middle) & counts;
                const i16v along_x = scharr_rows(middle, 1, RING_PITCH) & counts;
                const i16v along_y = scharr_rows(middle, RING_PITCH, 1) & counts;
                store_i16v(to.counts + at, counts);
                store_i16v(to.values + at, t);
                store_i16v(to.along_x + at, along_x);
                store_i16v(to.along_y + at, along_y);
                terms[TERM_T] -= pair_products(t, counts);
                terms[TERM_X] -= pair_products(along_x, counts);
                terms[TERM_Y] -= pair_products(along_y, counts);
                terms[TERM_TT] += pair_products(t, t);
                terms[TERM_XX] += pair_products(along_x, along_x);
                terms[TERM_XY] += pair_products(along_x, along_y);
                terms[TERM_YY] += pair_products(along_y, along_y);
                terms[TERM_TX] += pair_products(t, along_x);
                terms[TERM_TY] += pair_products(t, along_y);
            }
        }
        UNROLLED
        for (int term = 0; term < TEMPLATE_TERMS; term++)
            totals[term] += wide_sum_of_lanes(terms[term]);
    }
    *sums = template_sums_from((part.right - part.left) * (part.bottom - part.top), totals);
}

/* The sums of the moved window, of its squares, and of its products with two planes. */
SIMD_INLINE void sum_moved(const image *level, flow_vector origin, const flow_template *with,
                           const int16_t *first_plane, const int16_t *second_plane,
                           int64_t totals[4])
{
    const ptrdiff_t stride = level->stride;
    const blend_weights weights = weights_at(origin);
    const uint8_t *first = pixel_at(level, origin);
    for (int half = 0; half < STRIP_COLUMNS; half += VECTOR_COLUMNS) {
        i32v terms[4] = {0};
        for (int x = half; x < with->window; x += STRIP_COLUMNS) {
            for (ptrdiff_t y = 0, at = template_index(with, x, 0); y < with->window;
                 y += VECTOR_ROWS, at += (ptrdiff_t)VECTOR_ROWS * STRIP_COLUMNS) {
                const i16v counts = load_i16v(with->counts + at);
                const i16v m = (i16v)blend_rows(first + y * stride + x, stride, weights) & counts;
                terms[0] -= pair_products(m, counts);
                terms[1] += pair_products(m, m);
                terms[2] += pair_products(m, load_i16v(first_plane + at));
                terms[3] += pair_products(m, load_i16v(second_plane + at));
            }
        }
        UNROLLED
        for (int term = 0; term < 4; term++)
            totals[term] += wide_sum_of_lanes(terms[term]);
    }
}

SIMD_KERNEL void compare_window_simd(const image *level, flow_vector origin,
                                     const flow_template *with, int count, moved_sums *sums)
{
    int64_t totals[4] = {0};
    sum_moved(level, origin, with, with->along_x, with->along_y, totals);
    const int m = (int)totals[0];
    *sums = (moved_sums){m, covariance(count, totals[1], m, m), (float)totals[2], (float)totals[3]};
}

SIMD_KERNEL int64_t window_products_simd(const image *level, flow_vector origin,
                                         const flow_template *with)
{
    int64_t totals[4] = {0};
    sum_moved(level, origin, with, with->values, with->values, totals);
    return totals[2];
}
