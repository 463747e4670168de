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
    float max_px;    /* positive; in the second view */
} match_guide;

/* Which pairs may match (see match_gate.h), and which of the nearest count as matches. */
typedef struct matching {
    float band;          /* negative: any pair may match. Otherwise, the most rows apart. */
    float min_disparity; /* with a band, a's x minus b's x must be above this */
    double ratio;        /* 1 turns the test off */
    bool cross_check;
    metric_kind metric;
    match_guide guide; /* if there is one, the band does not apply */
    bool is_vertical;  /* the band is of columns, and a disparity is a's y minus b's y */
    bool has_max_disparity;
    float max_disparity; /* the greatest that is allowed */
} matching;

SHARED_INLINE bool hamming_is_clear(int nearest, int second, double ratio)
{
    return ratio >= 1 || nearest < ratio * second;
}

/* Judges corner `index` of the first set. `nearest_back` holds each second-set corner's nearest
 * neighbour in the first. With no second neighbour the ratio test passes. */
SHARED_INLINE match judge_match(int index, uint32_t nearest, uint32_t second,
                                const uint32_t *nearest_back, double ratio, bool cross_check)
{
    const match none = {-1, 0};
    if (nearest == NO_NEIGHBOUR) return none;
    const match found = {neighbour_index(nearest), neighbour_distance(nearest)};
    if (second != NO_NEIGHBOUR &&
        !hamming_is_clear(found.distance, neighbour_distance(second), ratio))
        return none;
    if (cross_check && neighbour_index(nearest_back[found.partner]) != index) return none;
    return found;
}

/* The two least distances from one corner, and the lowest index at the first of them. */
typedef struct best_two {
    int32_t index, nearest, second;
} best_two;

enum {
    NO_DISTANCE = INT32_MAX /* in each of the three */
};

SHARED_INLINE best_two best_two_of(int index, int distance)
{
    const best_two one = {index, distance, NO_DISTANCE};
    return one;
}

SHARED_INLINE best_two best_two_empty(void)
{
    return best_two_of(NO_DISTANCE, NO_DISTANCE);
}

/* Joins the searches of two separate parts of a set, in either order. */
SHARED_INLINE best_two best_two_merge(best_two a, best_two b)
{
    const bool a_wins = a.nearest < b.nearest || (a.nearest == b.nearest && a.index < b.index);
    const best_two both = {a_wins ? a.index : b.index, min_int(a.nearest, b.nearest),
                           min_int(min_int(a.second, b.second), max_int(a.nearest, b.nearest))};
    return both;
}

/* COLMAP's rule for one direction. The margin outweighs the rounding of a decimal ratio, so that
 * distances exactly in that ratio fail: in doubles, 0.8 squared is above 0.64. */
SHARED_INLINE match l2_judge(best_two found, double ratio)
{
    const double margin = 1 - 0x1p-48;
    const bool is_clear = ratio >= 1 || found.second == NO_DISTANCE ||
                          found.nearest < ratio * ratio * margin * found.second;
    const match none = {-1, 0};
    const match nearest = {found.index, found.nearest};
    return found.nearest <= MAX_L2_DISTANCE && is_clear ? nearest : none;
}

/* A second neighbour at this distance or more cannot spoil a match at `nearest`. */
SHARED_INLINE int l2_harmless_distance(int nearest, double ratio)
{
    const float least = 1.001F * (float)nearest / (ratio < 1 ? (float)(ratio * ratio) : 1) + 1;
    return least < 0x1p24F ? (int)least : NO_DISTANCE;
}

/* The cross-check: the partner's own search, `back`, must pass the same rule and find `index`. */
SHARED_INLINE match l2_cross_check(int index, match forward, best_two back, double ratio)
{
    const match none = {-1, 0};
    return l2_judge(back, ratio).partner == index ? forward : none;
}
