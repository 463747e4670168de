/* Chooses SIFT's points as they are found, in memory that depends on the quota alone. A point that
 * loses among some of the points would lose among all of them, with a grid too. */
#pragma once

#include "core/arena.h"
#include "core/sift_math.h"

typedef struct sift_selection {
    const sift_plan *layout;
    const image *mask;
    sift_point *points, *sorted;
    uint64_t *keys;
    int count, capacity;
    uint64_t floor; /* a key below this has already lost */
    int *cell_sizes, *round_sizes;
} sift_selection;

/* `mask` may have no pixels. */
sift_selection sift_selection_take(arena *scratch, const sift_plan *layout, const image *mask);

void sift_selection_offer(sift_selection *chosen, const sift_point *point);

/* Leaves in `points` and `count` the choice among those offered so far, strongest first. */
void sift_selection_settle(sift_selection *chosen);
