#include "fitting/null_space.h"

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
    double scaled[UNKNOWNS];
#pragma GCC unroll 9
    for (int i = 0; i < UNKNOWNS; i++)
        scaled[i] = row[i] / largest;
    for (int other = 0; other < row_count; other++) {
        const double factor = rows[other][column];
#pragma GCC unroll 9
        for (int i = 0; i < UNKNOWNS; i++)
            rows[other][i] -= factor * scaled[i];
    }
    memcpy(row, scaled, sizeof scaled);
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
