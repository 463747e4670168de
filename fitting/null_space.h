/* Homogeneous linear equations in the nine entries of a 3x3 matrix. */
#pragma once

#include "core/matrix.h"

enum {
    UNKNOWNS = 9
};

/* Writes matrices that span the solutions, destroys `rows`, and returns how many it wrote:
 * 9 - `row_count` where the rows are independent, and more where not. */
int exact_null_space(double rows[][UNKNOWNS], int row_count, mat3 basis[UNKNOWNS]);

/* The weighted sum of each equation's outer product with itself; its upper triangle is kept. */
typedef struct normal_equations {
    double sums[UNKNOWNS][UNKNOWNS];
} normal_equations;

void normal_equations_add(normal_equations *system, const double row[UNKNOWNS], double weight);

/* The solution of unit length with the least squared residual. Both destroy `system`; the second
 * is for equations in the first three unknowns only. */
mat3 least_squares_null_matrix(normal_equations *system);
vec3 least_squares_null_vector(normal_equations *system);
