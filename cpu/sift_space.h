/* SIFT's scale space, made row by row, and the kernels that filter and search it. */
#pragma once

#include "core/arena.h"
#include "core/sift_math.h"

enum {
    /* Planes hold each pixel less this, so that the sum of two fits 16 signed bits. No difference,
     * filter or blend can tell. */
    SIFT_PIXEL_BIAS = 1 << 14,
    /* A row has room for a multiple of this many pixels, and as many again lie between rows. */
    SIFT_ROW_PADDING = 32,
    SIFT_PEAK_COLUMNS = 1024
};

/* A level, or the latest `kept_rows` of it. */
typedef struct sift_plane {
    int16_t *pixels;
    ptrdiff_t stride; /* in pixels */
    int width, height, kept_rows;
} sift_plane;

/* Filters a padded row. taps[k] weighs rows[k] and rows[-k]. */
typedef void sift_blur_fn(const int16_t *const *rows, const sift_filter *filter, int count,
                          int16_t *out);
sift_blur_fn sift_blur_c;

/* Three consecutive rows of each level. */
typedef struct sift_window {
    const int16_t *rows[SIFT_LEVELS][3];
} sift_window;

/* For D1 to D3 in turn, lists where the middle row reaches SIFT_LEAST_PEAK and no neighbour is more
 * extreme, among the `count` columns from `first`, at most SIFT_PEAK_COLUMNS. An entry is (level -
 * 1) * SIFT_PEAK_COLUMNS + column - first. It may read SIFT_ROW_PADDING columns further. */
typedef int sift_peaks_fn(const sift_window *window, int first, int count, uint16_t *out);
sift_peaks_fn sift_peaks_c;

/* Only G1 to G3, which patches read, are kept whole. */
typedef struct sift_space {
    const sift_plan *layout;
    sift_plane levels[SIFT_MAX_OCTAVES][SIFT_LEVELS];
    sift_plane across[SIFT_LEVELS]; /* the level below each, filtered along its rows */
    sift_plane source;
} sift_space;

struct cpu_kernels;
struct sift_selection;

void sift_space_take(arena *scratch, const sift_plan *layout, sift_space *out);

/* Fills the levels, and offers every point to `chosen` unless that is NULL. */
void sift_space_build(sift_space *space, const struct cpu_kernels *kernels, const image *grey,
                      struct sift_selection *chosen);
