/* The order in which matching visits corners. With a band or a guide it is that of a sweep, so that
 * a block of the second set need only meet a short span of the first. */
#pragma once

#include "core/arena.h"
#include "core/match_sweep.h"
#include "core/task.h"

/* The corners of a set that can match at all. */
typedef struct corner_list {
    const features *set;
    uint64_t *keys; /* each has a corner's index in its low half */
    int count;
} corner_list;

static inline int listed_index(const corner_list *list, int place)
{
    return (int)(uint32_t)list->keys[place];
}

static inline const keypoint *listed_corner(const corner_list *list, int place)
{
    return &list->set->corners[listed_index(list, place)];
}

typedef struct match_order {
    match_sweep sweep;
    corner_list a, b;
    int ordered; /* how many of `a` come before its strays */
} match_order;

/* The lists are empty if `scratch` only counts. */
match_order order_corners(const operation *matcher, arena *scratch);

/* The span of `a` that holds every candidate of the corners of `b` from `first` up to `end`. */
sweep_span span_for_block(const match_order *order, int first, int end);
