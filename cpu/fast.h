/* FAST-9 candidates (Rosten and Drummond, 2006), after 3x3 non-maximum suppression. */
#pragma once

#include "cpu/candidates.h"
#include "cpu/level.h"

enum {
    FAST_COLUMNS = 2048 /* the most in a strip */
};

/* Scores the pixels at `row`, with 0 for those that are no corner at `threshold`. */
typedef void fast_row_fn(const uint8_t *row, ptrdiff_t stride, int count, int threshold,
                         uint8_t *out);
fast_row_fn fast_row_c;

/* As score_peaks_fn, but a peak beats all its neighbours. */
typedef int fast_peaks_fn(const uint8_t *above, const uint8_t *row, const uint8_t *below, int count,
                          int least, uint16_t *out);
fast_peaks_fn fast_peaks_c;

/* The last few rows of a strip. */
typedef struct fast_rows {
    uint8_t scores[3][FAST_COLUMNS + ROW_PADDING];
    uint16_t peaks[FAST_COLUMNS];
} fast_rows;

typedef enum fast_ranking {
    RANK_BY_FAST,
    RANK_BY_HARRIS
} fast_ranking;

/* One pass. */
void scan_fast(const level_view *level, int threshold, fast_ranking ranking, fast_rows *rows,
               candidates *pool);

/* Starts `pool` and fills it with ORB's shortlist (see plan.shortlists), ranked by Harris score. */
void shortlist_fast(const level_view *level, int threshold, fast_rows *rows, candidates *pool);
