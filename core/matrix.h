/* Small vectors and matrices, passed by value. `at` is indexed by row, then column. */
#pragma once

#include "core/portable.h"

typedef struct vec2 {
    double x, y;
} vec2;

typedef struct vec3 {
    double x, y, z;
} vec3;

typedef struct mat3 {
    double at[3][3];
} mat3;

static inline vec3 vec3_add(vec3 a, vec3 b)
{
    return (vec3){a.x + b.x, a.y + b.y, a.z + b.z};
}

static inline vec3 vec3_scale(vec3 v, double factor)
{
    return (vec3){v.x * factor, v.y * factor, v.z * factor};
}

static inline double vec3_dot(vec3 a, vec3 b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline vec3 vec3_cross(vec3 a, vec3 b)
{
    return (vec3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static inline double vec3_length(vec3 v)
{
    return sqrt(vec3_dot(v, v));
}

static inline vec3 vec3_unit(vec3 v)
{
    return vec3_scale(v, 1 / vec3_length(v));
}

static inline mat3 mat3_identity(void)
{
    return (mat3){{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
}

static inline mat3 mat3_from_rows(vec3 a, vec3 b, vec3 c)
{
    return (mat3){{{a.x, a.y, a.z}, {b.x, b.y, b.z}, {c.x, c.y, c.z}}};
}

static inline vec3 mat3_row(mat3 m, int row)
{
    return (vec3){m.at[row][0], m.at[row][1], m.at[row][2]};
}

static inline vec3 mat3_column(mat3 m, int column)
{
    return (vec3){m.at[0][column], m.at[1][column], m.at[2][column]};
}

static inline mat3 mat3_transpose(mat3 m)
{
    return mat3_from_rows(mat3_column(m, 0), mat3_column(m, 1), mat3_column(m, 2));
}

static inline vec3 mat3_apply(mat3 m, vec3 v)
{
    return (vec3){vec3_dot(mat3_row(m, 0), v), vec3_dot(mat3_row(m, 1), v),
                  vec3_dot(mat3_row(m, 2), v)};
}

static inline mat3 mat3_multiply(mat3 a, mat3 b)
{
    mat3 product;
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 3; column++)
            product.at[row][column] = vec3_dot(mat3_row(a, row), mat3_column(b, column));
    }
    return product;
}

/* factor * lead + rest */
static inline mat3 mat3_blend(double factor, mat3 lead, mat3 rest)
{
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 3; column++)
            rest.at[row][column] += factor * lead.at[row][column];
    }
    return rest;
}

static inline mat3 mat3_scale(mat3 m, double factor)
{
    return mat3_from_rows(vec3_scale(mat3_row(m, 0), factor), vec3_scale(mat3_row(m, 1), factor),
                          vec3_scale(mat3_row(m, 2), factor));
}

/* The sum of the products of their entries. */
static inline double mat3_dot(mat3 a, mat3 b)
{
    return vec3_dot(mat3_row(a, 0), mat3_row(b, 0)) + vec3_dot(mat3_row(a, 1), mat3_row(b, 1)) +
           vec3_dot(mat3_row(a, 2), mat3_row(b, 2));
}

static inline mat3 mat3_unit(mat3 m)
{
    return mat3_scale(m, 1 / sqrt(mat3_dot(m, m)));
}

/* The matrix that takes any w to the cross product of v and w. */
static inline mat3 mat3_crossing(vec3 v)
{
    return (mat3){{{0, -v.z, v.y}, {v.z, 0, -v.x}, {-v.y, v.x, 0}}};
}

static inline mat3 mat3_cofactors(mat3 m)
{
    const vec3 a = mat3_row(m, 0), b = mat3_row(m, 1), c = mat3_row(m, 2);
    return mat3_from_rows(vec3_cross(b, c), vec3_cross(c, a), vec3_cross(a, b));
}

static inline double mat3_determinant(mat3 m)
{
    return vec3_dot(mat3_row(m, 0), vec3_cross(mat3_row(m, 1), mat3_row(m, 2)));
}

/* A singular matrix gives entries that are not finite. */
static inline mat3 mat3_inverse(mat3 m)
{
    const vec3 a = mat3_column(m, 0);
    const vec3 b = mat3_column(m, 1);
    const vec3 c = mat3_column(m, 2);
    const double scale = 1 / mat3_determinant(m);
    return mat3_from_rows(vec3_scale(vec3_cross(b, c), scale), vec3_scale(vec3_cross(c, a), scale),
                          vec3_scale(vec3_cross(a, b), scale));
}
