/* Finds the pairs that a gate may allow without trying them all, for host and device. Each corner
 * of the first set gets a key, and each of the second a range that holds the keys of all its
 * candidates. With the first set in order of keys, those lie in one span.
 *
 * A band's key is the row or column, a point's is its place along a slanted axis, and a line's is
 * its angle about the epipole, so that keys are cyclic. Ranges are wide enough for any rounding:
 * they only save work, and gate_allows() alone decides. */
#pragma once

#include "core/match_gate.h"

/* Points are (x, y, SWEEP_DEPTH) and lines (x, y, offset / SWEEP_DEPTH). Angles between such
 * vectors serve wherever the epipole is, at infinity too. */
#define SWEEP_DEPTH 0x1p15F

/* Of a line that misses the epipole, by rounding or because the matrix has rank 3. It follows all
 * other keys and lies in no range, so every search must try such strays as well. */
#define STRAY_KEY 3.0F

#define NEAR_EPIPOLE 160.0F /* pixels */

typedef struct match_sweep {
    match_gate gate;
    float axes[3][3]; /* for lines: orthonormal, and the last is the second view's epipole */
} match_sweep;

match_sweep sweep_for(const matching *rule);

SHARED_INLINE float along_axis(const float axis[3], float x, float y, float z)
{
    return axis[0] * x + axis[1] * y + axis[2] * z;
}

/* Corners often line up in rows and columns, and seldom along this. It cannot overflow. */
SHARED_INLINE float slanted_key(float x, float y)
{
    return 0.31F * x + 0.39F * y; /* the axis is just under half a unit long */
}

/* It grows from 0 to 2 as the vector makes a half turn, and opposite vectors have the same. */
SHARED_INLINE float angle_key(float x, float y)
{
    return 1 - (y < 0 ? -x : x) / (fabsf(x) + fabsf(y));
}

/* NaN if the gate allows nothing. */
SHARED_INLINE float sweep_key(const match_sweep *sweep, locus a)
{
    if (sweep->gate.kind == GATE_OPEN) return 0;
    if (sweep->gate.kind == GATE_BAND) return a.y;
    if (sweep->gate.kind == GATE_VERTICAL_BAND) return a.x;
    if (sweep->gate.kind == GATE_POINT) return slanted_key(a.x, a.y);
    const float z = a.offset / SWEEP_DEPTH;
    if (!(fabsf(a.x) + fabsf(a.y) + fabsf(z) < INFINITY)) return NAN;
    const float first = along_axis(sweep->axes[0], a.x, a.y, z);
    const float second = along_axis(sweep->axes[1], a.x, a.y, z);
    const float miss = along_axis(sweep->axes[2], a.x, a.y, z);
    const bool meets_epipole = fabsf(miss) <= 0x1p-19F * (fabsf(first) + fabsf(second));
    return meets_epipole ? angle_key(second, -first) : STRAY_KEY;
}

SHARED_INLINE bool key_is_stray(const match_sweep *sweep, float key)
{
    return sweep->gate.kind == GATE_LINE && key == STRAY_KEY;
}

/* Both ends are included, and neither is NaN. If `low` is above `high`, it wraps round. */
typedef struct key_range {
    float low, high;
    bool is_broad; /* near the epipole: such corners are kept apart, or they would slow the rest */
} key_range;

SHARED_INLINE key_range range_about(float centre, float radius)
{
    const key_range everything = {-INFINITY, INFINITY, true};
    const key_range range = {centre - radius, centre + radius, false};
    return range.low <= range.high ? range : everything;
}

/* Whether a corner of the second set can be anyone's candidate. */
SHARED_INLINE bool sweep_takes(const match_sweep *sweep, float b_x, float b_y)
{
    return sweep->gate.kind == GATE_OPEN || !(isnan(b_x) || isnan(b_y));
}

SHARED_INLINE key_range sweep_range(const match_sweep *sweep, float b_x, float b_y)
{
    const key_range everything = {-INFINITY, INFINITY, true};
    const float radius = 1.001F * sweep->gate.radius;
    if (sweep->gate.kind == GATE_OPEN) return everything;
    if (sweep->gate.kind == GATE_BAND) return range_about(b_y, radius);
    if (sweep->gate.kind == GATE_VERTICAL_BAND) return range_about(b_x, radius);

    /* A third of this is for lines that barely meet the epipole, and the rest for rounding. */
    const float slack = 0x1p-17F * (fabsf(b_x) + fabsf(b_y) + SWEEP_DEPTH);
    if (sweep->gate.kind == GATE_POINT)
        return range_about(slanted_key(b_x, b_y), 0.5F * (radius + slack));
    const float x = along_axis(sweep->axes[0], b_x, b_y, SWEEP_DEPTH);
    const float y = along_axis(sweep->axes[1], b_x, b_y, SWEEP_DEPTH);
    const float length = sqrtf(x * x + y * y);
    const float sine = (radius + slack) / length;
    if (!(sine > 0 && sine < 0.7F)) return everything;
    const float cosine = 1 - sine * sine; /* less than the true one, which turns further */
    const key_range range = {angle_key(cosine * x + sine * y, cosine * y - sine * x),
                             angle_key(cosine * x - sine * y, cosine * y + sine * x),
                             length < NEAR_EPIPOLE};
    return range;
}

/* What a search visits of the first set, whose list holds `ordered` corners and then the strays:
 * `length` of those from `first`, round the end if need be, and then all of these. */
typedef struct sweep_span {
    int first, length, ordered, steps;
} sweep_span;

/* For a range that wraps round, `end` counts on past `ordered`. */
SHARED_INLINE sweep_span span_between(int first, int end, int ordered, int listed)
{
    const int length = clamp_int(end - first, 0, ordered);
    const sweep_span swept = {first, length, ordered, length + listed - ordered};
    return swept;
}

SHARED_INLINE int span_place(sweep_span swept, int step)
{
    if (step >= swept.length) return swept.ordered + step - swept.length;
    const int place = swept.first + step;
    return place < swept.ordered ? place : place - swept.ordered;
}
