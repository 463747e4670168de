#include "fitting/null_space.h"

enum {
    MAX_SWEEPS = 30
};

/* Scales row `pivot` so that its largest entry is 1 and clears that column in the other rows.
 * Returns the column, or -1 if the row has vanished. */
static int eliminate(double rows[][UNKNOWNS], int row_count, int pivot)
{
    double *row = rows[pivot];
    int column = 0;
    for (int i = 1; i < UNKNOWNS; i++)
        if (fabs(row[i]) > fabs(row[column])) column = i;
    const double largest = row[column];
    if (!(fabs(largest) > 1e-10)) return -1;
    for (int i = 0; i < UNKNOWNS; i++)
        row[i] /= largest;
    for (int other = 0; other < row_count; other++) {
        if (other == pivot) continue;
        const double factor = rows[other][column];
        for (int i = 0; i < UNKNOWNS; i++)
            rows[other][i] -= factor * row[i];
    }
    return column;
}

int exact_null_space(double rows[][UNKNOWNS], int row_count, mat3 basis[UNKNOWNS])
{
    int pivots[UNKNOWNS];
    bool bound[UNKNOWNS] = {false};
    for (int row = 0; row < row_count; row++) {
        pivots[row] = eliminate(rows, row_count, row);
        if (pivots[row] >= 0) bound[pivots[row]] = true;
    }
    int count = 0;
    for (int column = 0; column < UNKNOWNS; column++) {
        if (bound[column]) continue;
        double entries[UNKNOWNS] = {0};
        entries[column] = 1;
        for (int row = 0; row < row_count; row++)
            if (pivots[row] >= 0) entries[pivots[row]] = -rows[row][column];
        memcpy(&basis[count++], entries, sizeof entries);
    }
    return count;
}

void normal_equations_add(normal_equations *system, const double row[UNKNOWNS], double weight)
{
    for (int i = 0; i < UNKNOWNS; i++) {
        const double weighted = weight * row[i];
        for (int j = i; j < UNKNOWNS; j++)
            system->sums[i][j] += weighted * row[j];
    }
}

static void rotate(double *first, double *second, double cosine, double sine)
{
    const double was_first = *first;
    *first = cosine * was_first - sine * *second;
    *second = sine * was_first + cosine * *second;
}

/* One Jacobi rotation, which clears entry (p, q). False if that was negligible already. */
static bool clear_entry(double matrix[][UNKNOWNS], double vectors[][UNKNOWNS], int size, int p,
                        int q)
{
    if (!(fabs(matrix[p][q]) > 1e-15 * (fabs(matrix[p][p]) + fabs(matrix[q][q])))) return false;
    const double cotangent = (matrix[q][q] - matrix[p][p]) / (2 * matrix[p][q]);
    const double tangent = 1 / (cotangent + copysign(sqrt(cotangent * cotangent + 1), cotangent));
    const double cosine = 1 / sqrt(tangent * tangent + 1), sine = tangent * cosine;
    for (int i = 0; i < size; i++)
        rotate(&matrix[i][p], &matrix[i][q], cosine, sine);
    for (int i = 0; i < size; i++) {
        rotate(&matrix[p][i], &matrix[q][i], cosine, sine);
        rotate(&vectors[p][i], &vectors[q][i], cosine, sine);
    }
    return true;
}

static void least_eigenvector(normal_equations *system, int size, void *out)
{
    double vectors[UNKNOWNS][UNKNOWNS] = {{0}};
    for (int i = 0; i < size; i++) {
        vectors[i][i] = 1;
        for (int j = 0; j < i; j++)
            system->sums[i][j] = system->sums[j][i];
    }
    bool changed = true;
    for (int sweep = 0; changed && sweep < MAX_SWEEPS; sweep++) {
        changed = false;
        for (int p = 0; p < size; p++)
            for (int q = p + 1; q < size; q++)
                changed |= clear_entry(system->sums, vectors, size, p, q);
    }
    int least = 0;
    for (int i = 1; i < size; i++)
        if (system->sums[i][i] < system->sums[least][least]) least = i;
    memcpy(out, vectors[least], (size_t)size * sizeof(double));
}

mat3 least_squares_null_matrix(normal_equations *system)
{
    mat3 solution;
    least_eigenvector(system, UNKNOWNS, &solution);
    return solution;
}

vec3 least_squares_null_vector(normal_equations *system)
{
    vec3 solution;
    least_eigenvector(system, 3, &solution);
    return solution;
}
