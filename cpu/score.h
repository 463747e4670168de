/* Shi-Tomasi and Harris candidates, by 3x3 non-maximum suppression, with no score image. */
#pragma once

#include "cpu/candidates.h"
#include "cpu/pyramid.h"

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
