/* The rules of descriptor matching, for host and device. */
#pragma once

#include "core/features.h"

/* A distance and an index in one number, so that the least is the nearest, lowest index first. */
enum {
    NEIGHBOUR_INDEX_BITS = 20
};
#define NO_NEIGHBOUR UINT32_MAX

SHARED_INLINE uint32_t neighbour_key(int distance, int index)
{
    return (uint32_t)distance << NEIGHBOUR_INDEX_BITS | (uint32_t)index;
}

SHARED_INLINE int neighbour_index(uint32_t key)
{
    return (int)(key & ((1U << NEIGHBOUR_INDEX_BITS) - 1));
}

SHARED_INLINE int neighbour_distance(uint32_t key)
{
    return (int)(key >> NEIGHBOUR_INDEX_BITS);
}

/* Which pairs of corners may match, and which of the nearest count as matches. */
typedef struct matching {
    float band;          /* negative: any pair may match. Otherwise see pair_is_allowed(). */
    float min_disparity; /* with a band, a's x minus b's x must be above this */
    double ratio;        /* 1 turns the test off */
    bool cross_check;
} matching;

/* Pairs outside the band, like undescribed corners, count for nothing: not as nearest, not as
 * second nearest, and not in the cross-check. */
SHARED_INLINE bool pair_is_allowed(float band, float min_disparity, float a_x, float a_y, float b_x,
                                   float b_y)
{
    return band < 0 || (fabsf(a_y - b_y) <= band && a_x - b_x > min_disparity);
}

/* Judges corner `index` of the first set. `nearest_back` holds each second-set corner's nearest
 * neighbour in the first. With no second neighbour the ratio test passes. */
SHARED_INLINE match judge_match(int index, uint32_t nearest, uint32_t second,
                                const uint32_t *nearest_back, double ratio, bool cross_check)
{
    const match none = {-1, 0};
    if (nearest == NO_NEIGHBOUR) return none;
    const match found = {neighbour_index(nearest), neighbour_distance(nearest)};
    if (ratio < 1 && second != NO_NEIGHBOUR &&
        !(found.distance < ratio * neighbour_distance(second)))
        return none;
    if (cross_check && neighbour_index(nearest_back[found.partner]) != index) return none;
    return found;
}
