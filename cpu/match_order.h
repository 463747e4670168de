/* The order in which matching visits corners. With a band it is from top to bottom, so that a block
 * of one set need only meet a short span of the other. */
#pragma once

#include "core/arena.h"
#include "core/task.h"

/* The corners of a set that can match at all. */
typedef struct corner_list {
    const features *set;
    uint64_t *keys; /* each has a corner's index in its low half */
    int count;
} corner_list;

typedef struct list_span {
    int first, end;
} list_span;

static inline int listed_index(const corner_list *list, int place)
{
    return (int)(uint32_t)list->keys[place];
}

static inline const keypoint *listed_corner(const corner_list *list, int place)
{
    return &list->set->corners[listed_index(list, place)];
}

/* The list is empty if `scratch` only counts. */
corner_list list_corners(const feature_buffer *from, float band, arena *scratch);

/* Moves `reach` on to the span of `list` that the band may allow with `part` of `others`. It starts
 * as zeros, and the parts come in order. */
void advance_reach(list_span *reach, const corner_list *list, const corner_list *others,
                   list_span part, float band);
