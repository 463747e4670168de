/* Dense stereo: census costs and semi-global matching (Hirschmüller, PAMI 2008), in integers.
 *
 * Coordinates here are the search's: x runs along it, so a vertical rig's pictures are transposed.
 * A disparity d counts from min_disparity. Three paths reach each pixel, from above and from both
 * sides. The least sum of their costs wins, unless it has a rival or a better pixel claims the same
 * right one. A median, a speckle filter and filling follow. */
#pragma once

#include "core/disparity.h"
#include "core/image.h"

enum {
    CENSUS_RADIUS = 3,
    /* Less than a false match's cost and more than a true one's. A pixel whose match is out of
     * sight then follows its neighbours there and becomes unknown, where it would be false. */
    BLIND_COST = 10,
    STEP_PENALTY = 10, /* P1 */
    JUMP_PENALTY = 95, /* P2 on a flat surface; with it, the costs of two paths fit a byte */
    EDGE_CONTRAST = 16,
    SUBPIXELS = 64,
    SPECKLE_PIXELS = 100,
    SPECKLE_STEP = 2 * SUBPIXELS
};

/* The bit that marks a pixel whose window touches a lens map's fill, or that lies outside. */
#define CENSUS_BLIND 0x80000000U
/* Such a right pixel has nothing else to say, so its bits number BLIND_COST. */
#define BLIND_RIGHT_CENSUS (CENSUS_BLIND | ((1U << (BLIND_COST - 1)) - 1))
#define UNCLAIMED 0xFFFFFFFFU

/* A level is 0 for unknown, or else 1 + SUBPIXELS * d. */
typedef uint16_t disparity_level;

/* A census compares a pixel with 30 others: a chequerboard of its 7x7 window, and six more nearby.
 * That matches as well as all of a 9x7 window, in half the bits. Their order is free. */
SHARED_INLINE bool census_samples(int dx, int dy)
{
    const int distance = (dx < 0 ? -dx : dx) + (dy < 0 ? -dy : dy);
    return distance % 2 == 1 || (distance == 2 && dx != 0);
}

/* The index of a pixel in packed rows that are `picture_width` long. */
SHARED_INLINE size_t picture_index(bool is_vertical, int picture_width, int x, int y)
{
    return (size_t)(is_vertical ? x : y) * (size_t)picture_width + (size_t)(is_vertical ? y : x);
}

/* P2 falls across an edge, where depth is likelier to jump. */
SHARED_INLINE int jump_penalty(int contrast)
{
    return max_int(STEP_PENALTY, JUMP_PENALTY * EDGE_CONTRAST / (EDGE_CONTRAST + contrast));
}

/* `rival` is the least sum that is not next to the best one. */
SHARED_INLINE bool is_unique(int best, int rival)
{
    return rival > best + best / 16;
}

/* Fits two lines of opposite slope. Ties go to the lowest d, so `before` exceeds `best`. */
SHARED_INLINE int refined_level(int d, int count, int before, int best, int after)
{
    const int whole = 1 + SUBPIXELS * d;
    if (d == 0 || d == count - 1) return whole;
    return whole + (before - after) * (SUBPIXELS / 2) / (max_int(before, after) - best);
}

/* The d that a known level was refined from. */
SHARED_INLINE int whole_disparity(int level)
{
    return (level + SUBPIXELS / 2 - 2) / SUBPIXELS;
}

/* Of the winners that name one right pixel, the least claim holds it. */
SHARED_INLINE uint32_t claim_of(int sum, int d)
{
    return (uint32_t)sum << 16 | (uint32_t)d;
}

/* The left-right check. */
SHARED_INLINE bool claim_allows(uint32_t claim, int d)
{
    return (claim & 0xFFFF) + 1 - (uint32_t)d <= 2;
}

/* Whether two neighbours belong to one region. */
SHARED_INLINE bool levels_join(int a, int b)
{
    return a && b && a - b <= SPECKLE_STEP && b - a <= SPECKLE_STEP;
}

/* The farther of the nearest levels on a hole's two sides, of which either may be unknown. */
SHARED_INLINE int background_level(int before, int after)
{
    return before && after ? min_int(before, after) : before + after;
}

SHARED_INLINE float value_of_level(const disparity_search *search, int level)
{
    const float unknown = float_from_bits(0x7FC00000);
    const float disparity = (float)(search->min_disparity * SUBPIXELS + level - 1) / SUBPIXELS;
    if (search->depth_factor == 0) return level ? disparity : unknown;
    const float parallax = disparity - search->disparity_at_infinity;
    return level && parallax > 0 ? search->depth_factor / parallax : unknown;
}
