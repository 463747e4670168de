#pragma once

#include "cpu/simd/vector.h"

/* The pixels that taps[k] weighs. Padding holds anything, so their sum may wrap around. */
SIMD_INLINE i16v pixels_of_tap(const int16_t *const *rows, int k, int radius, ptrdiff_t x)
{
    if (k > radius) return (i16v){0};
    if (k == 0) return load_i16v(rows[0] + x);
    return (i16v)(load_u16v(rows[-k] + x) + load_u16v(rows[k] + x));
}

SIMD_INLINE void blur_with_radius(const int16_t *const *given_rows, sift_filter filter, int radius,
                                  int count, int16_t *out)
{
    const int16_t *rows[2 * SIFT_MAX_RADIUS + 1]; /* which no store can alias */
    memcpy(rows, given_rows - radius, (size_t)(2 * radius + 1) * sizeof *rows);
    const i32v half = (i32v){0} + (1 << filter.shift >> 1);
    for (ptrdiff_t x = 0; x < count; x += LANES_16) {
        wide_sums sums = {half, half};
        UNROLLED
        for (int k = 0; k <= radius; k += 2)
            sums = add_weighted(sums, pixels_of_tap(rows + radius, k, radius, x), filter.taps[k],
                                pixels_of_tap(rows + radius, k + 1, radius, x),
                                k < radius ? filter.taps[k + 1] : 0);
        store_i16v(out + x, narrow_sums(sums, filter.shift));
    }
}

/* Each radius gets a loop of its own, with its taps in registers. */
SIMD_KERNEL void sift_blur_simd(const int16_t *const *rows, const sift_filter *filter, int count,
                                int16_t *out)
{
    UNROLLED
    for (int radius = 2; radius <= SIFT_MAX_RADIUS; radius++)
        if (filter->radius == radius) blur_with_radius(rows, *filter, radius, count, out);
}

/* For each column of D1 to D3: the middle row, and the extremes of three rows of three levels. */
typedef struct column_extremes {
    int16_t centre[SIFT_SCALES][SIFT_PEAK_COLUMNS + 2 * LANES_16];
    int16_t highest[SIFT_SCALES][SIFT_PEAK_COLUMNS + 2 * LANES_16];
    int16_t lowest[SIFT_SCALES][SIFT_PEAK_COLUMNS + 2 * LANES_16];
} column_extremes;

SIMD_INLINE void reduce_columns(const sift_window *window, ptrdiff_t x, int at,
                                column_extremes *out)
{
    i16v highest[SIFT_LEVELS - 1];
    i16v lowest[SIFT_LEVELS - 1];
    u16v below[3];
    UNROLLED
    for (int row = 0; row < 3; row++)
        below[row] = load_u16v(window->rows[0][row] + x);
    UNROLLED
    for (int level = 0; level < SIFT_LEVELS - 1; level++) {
        i16v differences[3];
        UNROLLED
        for (int row = 0; row < 3; row++) {
            const u16v above = load_u16v(window->rows[level + 1][row] + x);
            differences[row] = (i16v)(above - below[row]);
            below[row] = above;
        }
        highest[level] = max_i16(max_i16(differences[0], differences[1]), differences[2]);
        lowest[level] = min_i16(min_i16(differences[0], differences[1]), differences[2]);
        if (level >= 1 && level <= SIFT_SCALES)
            store_i16v(out->centre[level - 1] + at, differences[1]);
    }
    UNROLLED
    for (int k = 0; k < SIFT_SCALES; k++) {
        store_i16v(out->highest[k] + at,
                   max_i16(max_i16(highest[k], highest[k + 1]), highest[k + 2]));
        store_i16v(out->lowest[k] + at, min_i16(min_i16(lowest[k], lowest[k + 1]), lowest[k + 2]));
    }
}

SIMD_KERNEL int sift_peaks_simd(const sift_window *window, int first, int count, uint16_t *out)
{
    column_extremes columns __attribute__((aligned(VECTOR_BYTES)));
    for (int i = 0; i < count + 2; i += LANES_16)
        reduce_columns(window, first - 1 + i, i, &columns);
    const i16v least = (i16v){0} + SIFT_LEAST_PEAK;
    int found = 0;
    for (int k = 0; k < SIFT_SCALES; k++)
        for (int i = 0; i < count; i += LANES_16) {
            i16v highest = least;
            i16v lowest = -least;
            UNROLLED
            for (int column = 0; column < 3; column++) {
                highest = max_i16(highest, load_i16v(columns.highest[k] + i + column));
                lowest = min_i16(lowest, load_i16v(columns.lowest[k] + i + column));
            }
            const i16v centre = load_i16v(columns.centre[k] + i + 1);
            const u8v peaks = (u8v)(((centre == highest) | (centre == lowest)) & 1);
            if (!any_u8(peaks)) continue;
            for (uint64_t bytes = at_least_u8(peaks, all_u8(1)); bytes; bytes &= bytes - 1) {
                const int column = i + __builtin_ctzll(bytes) / 2;
                if (column < count) out[found++] = (uint16_t)(k * SIFT_PEAK_COLUMNS + column);
            }
        }
    return found;
}
