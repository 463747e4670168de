/* Shi-Tomasi and Harris candidates, by 3x3 non-maximum suppression, with no score image. */
#pragma once

#include "cpu/candidates.h"
#include "cpu/level.h"

enum {
    TENSOR_COLUMNS = 512 /* so that the rows of a strip stay in the first-level cache */
};

typedef struct gradient_row {
    int16_t x[TENSOR_COLUMNS], y[TENSOR_COLUMNS];
} gradient_row;

/* Each column's sums over the rows of a block. */
typedef struct tensor_row {
    int32_t xx[TENSOR_COLUMNS], xy[TENSOR_COLUMNS], yy[TENSOR_COLUMNS];
} tensor_row;

/* Reads one pixel around the `count` at `row`. */
typedef void sobel_row_fn(const uint8_t *above, const uint8_t *row, const uint8_t *below, int count,
                          int16_t *out_x, int16_t *out_y);
sobel_row_fn sobel_row_c;

/* Moves the blocks by one row. The rows are padded with zeros. */
typedef void slide_tensors_fn(tensor_row *sums, const gradient_row *entering,
                              const gradient_row *leaving, int count);
slide_tensors_fn slide_tensors_c;

/* Scores the blocks that start in the first `count` columns. Returns the highest score, or 0. */
typedef float score_row_fn(const tensor_row *sums, const options *settings, int count, float *out);
score_row_fn score_row_c;

/* Non-maximum suppression: lists the columns of at least `least` that no neighbour beats, and
 * returns how many. The rows have a column before the first, and ROW_PADDING after the last. */
typedef int score_peaks_fn(const float *above, const float *row, const float *below, int count,
                           float least, uint16_t *out);
score_peaks_fn score_peaks_c;

/* The last few rows of a strip. */
typedef struct score_rows {
    tensor_row sums;
    float scores[3][TENSOR_COLUMNS + ROW_PADDING];
    uint16_t peaks[TENSOR_COLUMNS];
    gradient_row gradients[MAX_BLOCK_SIZE + 1];
} score_rows;

/* One pass. The first also rules out the scores that fall short of `quality`. */
void scan_scores(const level_view *level, const options *settings, score_rows *rows,
                 candidates *pool);
