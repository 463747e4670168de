/* The rules of descriptor matching, for host and device. */
#pragma once

#include "core/features.h"

enum {
    MAX_HAMMING_BYTES = 64,
    L2_BYTES = 128,
    PREVIEW_CORNERS = 512,   /* so many stand for an image when pairs are chosen */
    MAX_L2_DISTANCE = 123300 /* COLMAP's limit: 0.7 radians between descriptors of length 512 */
};

/* A Hamming distance and an index in one number, so that the least is the nearest, lowest index
 * first. */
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

typedef enum guide_kind {
    GUIDE_NONE,
    GUIDE_HOMOGRAPHY, /* H a ~ b */
    GUIDE_EPIPOLAR    /* b' F a = 0 */
} guide_kind;

/* A model of two views, which allows only the pairs that would be its inliers. */
typedef struct match_guide {
    guide_kind kind;
    float matrix[9]; /* in rows, on the corners' coordinates, at any scale */
    float max_px;    /* in the second view */
} match_guide;

/* Which pairs of corners may match (see match_gate.h), and which of the nearest count as matches.
 */
typedef struct matching {
    float band;          /* negative: any pair may match. Otherwise see pair_is_allowed(). */
    float min_disparity; /* with a band, a's x minus b's x must be above this */
    double ratio;        /* 1 turns the test off */
    bool cross_check;
    metric_kind metric;
    match_guide guide; /* if there is one, the band does not apply */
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

/* The two least squared distances from one corner, and the lowest index at the first of them. */
typedef struct l2_neighbours {
    int32_t index, nearest, second;
} l2_neighbours;

enum {
    NO_L2_NEIGHBOUR = INT32_MAX /* in each of the three */
};

SHARED_INLINE l2_neighbours l2_one_neighbour(int index, int distance)
{
    const l2_neighbours one = {index, distance, NO_L2_NEIGHBOUR};
    return one;
}

SHARED_INLINE l2_neighbours l2_no_neighbours(void)
{
    return l2_one_neighbour(NO_L2_NEIGHBOUR, NO_L2_NEIGHBOUR);
}

/* Joins the searches of two separate parts of a set, in either order. */
SHARED_INLINE l2_neighbours l2_merge(l2_neighbours a, l2_neighbours b)
{
    const bool a_wins = a.nearest < b.nearest || (a.nearest == b.nearest && a.index < b.index);
    const l2_neighbours both = {
        a_wins ? a.index : b.index, min_int(a.nearest, b.nearest),
        min_int(min_int(a.second, b.second), max_int(a.nearest, b.nearest))};
    return both;
}

/* COLMAP's rule for one direction. The margin outweighs the rounding of a decimal ratio, so that
 * distances exactly in that ratio fail: in doubles, 0.8 squared is above 0.64. */
SHARED_INLINE match l2_judge(l2_neighbours found, double ratio)
{
    const double margin = 1 - 0x1p-48;
    const bool is_clear = ratio >= 1 || found.second == NO_L2_NEIGHBOUR ||
                          found.nearest < ratio * ratio * margin * found.second;
    const match none = {-1, 0};
    const match nearest = {found.index, found.nearest};
    return found.nearest <= MAX_L2_DISTANCE && is_clear ? nearest : none;
}

/* The cross-check: the partner's own search, `back`, must pass the same rule and find `index`. */
SHARED_INLINE match l2_cross_check(int index, match forward, l2_neighbours back, double ratio)
{
    const match none = {-1, 0};
    return l2_judge(back, ratio).partner == index ? forward : none;
}
