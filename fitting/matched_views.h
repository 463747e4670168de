/* Two views of a scene and what matched between them: the input of fitting. */
#pragma once

#include "core/features.h"
#include "core/matrix.h"

/* It owns nothing. The functions that take it keep no state, so any thread may call them, and
 * equal inputs give equal results. */
typedef struct matched_views {
    const features *a, *b;   /* only the corners are read */
    const match *matches;    /* one for each corner of `a`, as a task's matching leaves them */
    mat3 camera_a, camera_b; /* camera matrices, which only an essential matrix needs */
} matched_views;

/* The corners of `a` that have a partner. Per-match outputs have one entry each, in order. */
static inline int matched_count(const matched_views *views)
{
    int count = 0;
    for (int i = 0; i < views->a->count; i++)
        count += views->matches[i].partner >= 0;
    return count;
}
