/* What fundamental and essential matrices share: the constraint b' F a = 0. */
#pragma once

#include "fitting/model_family.h"

/* The constraint as a linear equation in the entries of F. */
static inline void write_epipolar_equation(point_pair pair, double row[UNKNOWNS])
{
    const vec2 a = pair.a, b = pair.b;
    const double terms[] = {b.x * a.x, b.x * a.y, b.x, b.y * a.x, b.y * a.y, b.y, a.x, a.y, 1};
    memcpy(row, terms, sizeof terms);
}

static inline mat3 epipolar_in_pixels(const conditioning *frames, mat3 model)
{
    return mat3_multiply(mat3_transpose(frames->b), mat3_multiply(model, frames->a));
}

static inline mat3 epipolar_conditioned(const conditioning *frames, mat3 model)
{
    const conditioning back = {mat3_inverse(frames->a), mat3_inverse(frames->b)};
    return epipolar_in_pixels(&back, model);
}

static inline vec3 longest_row(mat3 m)
{
    vec3 longest = mat3_row(m, 0);
    for (int i = 1; i < 3; i++) {
        const vec3 row = mat3_row(m, i);
        if (vec3_dot(row, row) > vec3_dot(longest, longest)) longest = row;
    }
    return longest;
}

/* The equations for a step from a conditioned matrix that shortens Sampson's distances. */
normal_equations epipolar_equations(pair_list list, const conditioning *frames, mat3 conditioned,
                                    double threshold);

/* Nister's solver: the essential matrices through five pairs of points on the planes z = 1. */
int five_point_solutions(const point_pair pairs[5], mat3 solutions[MAX_SAMPLE_MODELS]);
