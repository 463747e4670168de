#include "fitting/least_squares.h"

/* As a share of the trace. It keeps a step finite along directions that the pairs leave free. */
static const double DAMPING = 1e-13;

static double trace(const normal_equations *system)
{
    double sum = 0;
    for (int i = 0; i < UNKNOWNS; i++)
        sum += system->sums[i][i];
    return sum;
}

void normal_equations_forbid(normal_equations *system, mat3 direction)
{
    const double stiffness = trace(system) / mat3_dot(direction, direction);
    double row[UNKNOWNS];
    memcpy(row, &direction, sizeof row);
    for (int i = 0; i < UNKNOWNS; i++)
        for (int j = 0; j <= i; j++)
            system->sums[i][j] += stiffness * row[i] * row[j];
}

static double dot(const double *a, const double *b, int count)
{
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

normal_equations normal_equations_along(const normal_equations *system, const mat3 *directions,
                                        int count)
{
    normal_equations reduced = {.squares = system->squares, .weight = system->weight};
    double rows[UNKNOWNS][UNKNOWNS];
    for (int k = 0; k < count; k++) {
        memcpy(rows[k], &directions[k], sizeof rows[k]);
        double product[UNKNOWNS] = {0};
        for (int i = 0; i < UNKNOWNS; i++)
            for (int j = 0; j < UNKNOWNS; j++)
                product[i] += system->sums[max_int(i, j)][min_int(i, j)] * rows[k][j];
        for (int j = 0; j <= k; j++)
            reduced.sums[k][j] = dot(product, rows[j], UNKNOWNS);
        reduced.gradient[k] = dot(system->gradient, rows[k], UNKNOWNS);
    }
    return reduced;
}

void normal_equations_factor(normal_equations *system, int size)
{
    const double damping = DAMPING * trace(system);
    for (int i = 0; i < size; i++) {
        double *row = system->sums[i];
        for (int j = 0; j < i; j++)
            row[j] = (row[j] - dot(row, system->sums[j], j)) / system->sums[j][j];
        row[i] = sqrt(row[i] + damping - dot(row, row, i));
    }
}

static void substitute_forwards(const normal_equations *system, int size, const double *row,
                                double *out)
{
    for (int i = 0; i < size; i++)
        out[i] = (row[i] - dot(system->sums[i], out, i)) / system->sums[i][i];
}

void normal_equations_solve(const normal_equations *system, int size, double step[UNKNOWNS])
{
    substitute_forwards(system, size, system->gradient, step);
    for (int i = size - 1; i >= 0; i--) {
        for (int j = i + 1; j < size; j++)
            step[i] += system->sums[j][i] * step[j];
        step[i] /= -system->sums[i][i];
    }
}

mat3 normal_equations_stepped(const normal_equations *system, mat3 model)
{
    double entries[UNKNOWNS];
    normal_equations_solve(system, UNKNOWNS, entries);
    mat3 step;
    memcpy(&step, entries, sizeof step);
    return mat3_blend(1, step, model);
}

double normal_equations_variance(const normal_equations *system, int size,
                                 const double row[UNKNOWNS])
{
    double whitened[UNKNOWNS] = {0};
    substitute_forwards(system, size, row, whitened);
    return dot(whitened, whitened, size) * system->squares / fmax(system->weight - size, 1);
}
