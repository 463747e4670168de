/* Which pairs of corners a band or a guide lets match, for host and device. The others, like
 * undescribed corners, count for nothing: not as nearest, not as second nearest, and not in the
 * cross-check. */
#pragma once

#include "core/match_math.h"

typedef enum gate_kind {
    GATE_OPEN,          /* any pair may match */
    GATE_BAND,          /* b is near a's row, and left of a */
    GATE_VERTICAL_BAND, /* b is near a's column, and above a */
    GATE_POINT,         /* b is near where a homography takes a */
    GATE_LINE           /* b is near a's epipolar line */
} gate_kind;

typedef struct match_gate {
    gate_kind kind;
    float radius, min_disparity, max_disparity;
} match_gate;

/* A guide's errors are those that fitting measures in doubles. Its radius is a hundredth less than
 * was asked, so that rounding to floats does not let outliers in. */
SHARED_INLINE match_gate gate_of(const matching *rule)
{
    const bool is_guided = rule->guide.kind != GUIDE_NONE;
    const gate_kind guided = rule->guide.kind == GUIDE_HOMOGRAPHY ? GATE_POINT : GATE_LINE;
    const gate_kind banded = rule->is_vertical ? GATE_VERTICAL_BAND : GATE_BAND;
    const gate_kind unguided = rule->band < 0 ? GATE_OPEN : banded;
    const match_gate gate = {
        is_guided ? guided : unguided, is_guided ? 0.99F * rule->guide.max_px : rule->band,
        rule->min_disparity, rule->has_max_disparity ? rule->max_disparity : INFINITY};
    return gate;
}

/* Where a corner of the first set expects its partner: at the point (x, y), or on the line with the
 * unit normal (x, y) and that offset. */
typedef struct locus {
    float x, y, offset;
} locus;

/* It holds a NaN or an infinity if the guide takes the corner nowhere. */
SHARED_INLINE locus locus_of(const matching *rule, float a_x, float a_y)
{
    const locus itself = {a_x, a_y, 0};
    if (rule->guide.kind == GUIDE_NONE) return itself;
    const float *m = rule->guide.matrix;
    const float x = m[0] * a_x + m[1] * a_y + m[2];
    const float y = m[3] * a_x + m[4] * a_y + m[5];
    const float z = m[6] * a_x + m[7] * a_y + m[8];
    if (rule->guide.kind == GUIDE_HOMOGRAPHY) {
        const locus point = {x / z, y / z, 0};
        return point;
    }
    /* Scaling first keeps the squares in range, whatever the scale of the matrix. */
    const float rough = 1 / (fabsf(x) + fabsf(y));
    const float scale = rough / sqrtf((rough * x) * (rough * x) + (rough * y) * (rough * y));
    const locus line = {scale * x, scale * y, scale * z};
    return line;
}

SHARED_INLINE bool band_allows(match_gate gate, float disparity, float aside)
{
    return fabsf(aside) <= gate.radius && disparity > gate.min_disparity &&
           disparity <= gate.max_disparity;
}

SHARED_INLINE bool gate_allows(match_gate gate, locus a, float b_x, float b_y)
{
    const float across = a.x - b_x;
    const float down = a.y - b_y;
    if (gate.kind == GATE_BAND) return band_allows(gate, across, down);
    if (gate.kind == GATE_VERTICAL_BAND) return band_allows(gate, down, across);
    if (gate.kind == GATE_POINT) return across * across + down * down < gate.radius * gate.radius;
    return gate.kind == GATE_OPEN || fabsf(a.x * b_x + a.y * b_y + a.offset) < gate.radius;
}
