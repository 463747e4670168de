/* Homogeneous linear equations in the nine entries of a 3x3 matrix. */
#pragma once

#include "core/matrix.h"

enum {
    UNKNOWNS = 9
};

/* Writes matrices that span the solutions, destroys `rows`, and returns how many it wrote:
 * 9 - `row_count` where the rows are independent, and more where not. */
int exact_null_space(double rows[][UNKNOWNS], int row_count, mat3 basis[UNKNOWNS]);
