/* FAST-9 candidates (Rosten and Drummond, 2006), after 3x3 non-maximum suppression. */
#pragma once

#include "cpu/candidates.h"
#include "cpu/pyramid.h"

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
