/* Gauss-Newton steps in the nine entries of a matrix, or in fewer unknowns. */
#pragma once

#include "fitting/null_space.h"

/* Starts as zeros. Only the lower triangle of `sums` is kept. */
typedef struct normal_equations {
    double sums[UNKNOWNS][UNKNOWNS];
    double gradient[UNKNOWNS];
    double squares, weight; /* of the residuals */
} normal_equations;

/* Keeps a step from moving along `direction`. */
void normal_equations_forbid(normal_equations *system, mat3 direction);

/* The same equations, with the amounts of `count` directions as the unknowns. */
normal_equations normal_equations_along(const normal_equations *system, const mat3 *directions,
                                        int count);

/* Replaces `sums` with its Cholesky factor, which the functions below need. Without equations,
 * their results are NaN. `size` is the number of unknowns. */
void normal_equations_factor(normal_equations *system, int size);

void normal_equations_solve(const normal_equations *system, int size, double step[UNKNOWNS]);

/* `model` plus the step in nine unknowns. */
mat3 normal_equations_stepped(const normal_equations *system, mat3 model);

/* The variance of a quantity whose derivatives are `row`, judged by the residuals' scatter. */
double normal_equations_variance(const normal_equations *system, int size,
                                 const double row[UNKNOWNS]);
