/* Nister, "An efficient solution to the five-point relative pose problem" (2004). Five pairs leave
 * E = x X + y Y + z Z + W. An essential matrix has det E = 0 and 2 E E' E = trace(E E') E, which
 * are ten cubics in x, y and z. Eliminating x and y leaves a polynomial of degree ten in z. */
#include "fitting/epipolar.h"
#include "fitting/polynomial.h"

enum {
    PAIRS = 5,
    LINEAR_TERMS = 4,     /* x y z 1 */
    QUADRATIC_TERMS = 10, /* xx xy xz x yy yz y zz z 1 */
    CUBIC_TERMS = 20,     /* xxx yyy xxy xyy xxz xx yyz yy xyz xy, xzz xz x yzz yz y zzz zz z 1 */
    EQUATIONS = 10,
    FIRST_KEPT_ROW = 4 /* that of xxz */
};

/* Where the product of two terms belongs. */
static const int QUADRATIC_PLACE[LINEAR_TERMS][LINEAR_TERMS] = {
    {0, 1, 2, 3}, {1, 4, 5, 6}, {2, 5, 7, 8}, {3, 6, 8, 9}};
static const int CUBIC_PLACE[QUADRATIC_TERMS][LINEAR_TERMS] = {
    {0, 2, 4, 5},   {2, 3, 8, 9},   {4, 8, 10, 11},   {5, 9, 11, 12},   {3, 1, 6, 7},
    {8, 6, 13, 14}, {9, 7, 14, 15}, {10, 13, 16, 17}, {11, 14, 17, 18}, {12, 15, 18, 19}};

/* Elimination makes each basis matrix stand for one entry of E, and a plain motion has zeros there,
 * which would put its z at infinity. This orthogonal mixture favours no motion. */
static const double MIXTURE[LINEAR_TERMS][LINEAR_TERMS] = {{0.31, 0.43, 0.53, 0.67},
                                                           {-0.43, 0.31, -0.67, 0.53},
                                                           {-0.53, 0.67, 0.31, -0.43},
                                                           {-0.67, -0.53, 0.43, 0.31}};

static void add_quadratic(double *restrict sum, double sign, const double *a, const double *b)
{
#pragma GCC unroll 4
    for (int i = 0; i < LINEAR_TERMS; i++) {
#pragma GCC unroll 4
        for (int j = 0; j < LINEAR_TERMS; j++)
            sum[QUADRATIC_PLACE[i][j]] += sign * a[i] * b[j];
    }
}

static void add_cubic(double *restrict sum, const double *quadratic, const double *linear)
{
#pragma GCC unroll 10
    for (int i = 0; i < QUADRATIC_TERMS; i++) {
#pragma GCC unroll 4
        for (int j = 0; j < LINEAR_TERMS; j++)
            sum[CUBIC_PLACE[i][j]] += quadratic[i] * linear[j];
    }
}

/* `cubics` starts as zeros. */
static void write_cubics(const mat3 basis[LINEAR_TERMS], double cubics[EQUATIONS][CUBIC_TERMS])
{
    double e[3][3][LINEAR_TERMS];
    for (int entry = 0; entry < UNKNOWNS; entry++)
        for (int i = 0; i < LINEAR_TERMS; i++)
            e[entry / 3][entry % 3][i] = basis[i].at[entry / 3][entry % 3];

    double gram[3][3][QUADRATIC_TERMS] = {0}; /* the lower triangle of E E', less half its trace */
    for (int row = 0; row < 3; row++)
        for (int column = 0; column <= row; column++)
            for (int k = 0; k < 3; k++)
                add_quadratic(gram[row][column], 1, e[row][k], e[column][k]);
    for (int i = 0; i < QUADRATIC_TERMS; i++) {
        const double half_trace = (gram[0][0][i] + gram[1][1][i] + gram[2][2][i]) / 2;
        for (int k = 0; k < 3; k++)
            gram[k][k][i] -= half_trace;
    }
    for (int k = 0; k < 3; k++) {
        for (int entry = 0; entry < UNKNOWNS; entry++)
            add_cubic(cubics[entry], gram[max_int(entry / 3, k)][min_int(entry / 3, k)],
                      e[k][entry % 3]);
        double cofactor[QUADRATIC_TERMS] = {0};
        add_quadratic(cofactor, 1, e[1][(k + 1) % 3], e[2][(k + 2) % 3]);
        add_quadratic(cofactor, -1, e[1][(k + 2) % 3], e[2][(k + 1) % 3]);
        add_cubic(cubics[UNKNOWNS], cofactor, e[0][k]);
    }
}

/* Leaves each row from FIRST_KEPT_ROW on with one of the first ten terms. False if it cannot. */
static bool eliminate(double cubics[EQUATIONS][CUBIC_TERMS])
{
    for (int pivot = 0; pivot < EQUATIONS; pivot++) {
        int best = pivot;
        for (int row = pivot + 1; row < EQUATIONS; row++)
            best = fabs(cubics[row][pivot]) > fabs(cubics[best][pivot]) ? row : best;
        if (!(fabs(cubics[best][pivot]) > 1e-14)) return false;
        const double scale = 1 / cubics[best][pivot];
        double scaled[CUBIC_TERMS];
        for (int i = 0; i < CUBIC_TERMS; i++)
            scaled[i] = cubics[best][i] * scale;
        memmove(cubics[best], cubics[pivot], sizeof scaled);
        for (int row = min_int(pivot, FIRST_KEPT_ROW); row < EQUATIONS; row++) {
            const double factor = cubics[row][pivot];
#pragma GCC unroll 20
            for (int i = 0; i < CUBIC_TERMS; i++)
                cubics[row][i] -= factor * scaled[i];
        }
        memcpy(cubics[pivot], scaled, sizeof scaled);
    }
    return true;
}

/* upper - z * lower, where each holds `count` terms, the highest power of z first. */
static polynomial without_lead(const double *upper, const double *lower, int count)
{
    polynomial result = {.degree = count};
    for (int power = 0; power < count; power++) {
        result.terms[power] += upper[count - 1 - power];
        result.terms[power + 1] -= lower[count - 1 - power];
    }
    return result;
}

static polynomial determinant_of(polynomial m[3][3])
{
    polynomial sum = {.degree = MAX_DEGREE};
    for (int k = 0; k < 3; k++) {
        polynomial cofactor = {.degree = 6};
        polynomial_add_product(&cofactor, 1, &m[(k + 1) % 3][0], &m[(k + 2) % 3][1]);
        polynomial_add_product(&cofactor, -1, &m[(k + 2) % 3][0], &m[(k + 1) % 3][1]);
        polynomial_add_product(&sum, 1, &cofactor, &m[k][2]);
    }
    return sum;
}

/* (x, y, 1), up to scale, is what `m` takes to zero at the root z. */
static mat3 solution_at(polynomial m[3][3], double z, const mat3 basis[LINEAR_TERMS])
{
    mat3 at_root;
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++)
            at_root.at[row][column] = polynomial_at(&m[row][column], z);
    const vec3 null = longest_row(mat3_cofactors(at_root));
    const mat3 rest = mat3_scale(mat3_blend(z, basis[2], basis[3]), null.z);
    return mat3_blend(null.x, basis[0], mat3_blend(null.y, basis[1], rest));
}

int five_point_solutions(const point_pair pairs[PAIRS], mat3 solutions[MAX_SAMPLE_MODELS])
{
    double rows[PAIRS][UNKNOWNS];
    for (int i = 0; i < PAIRS; i++)
        write_epipolar_equation(pairs[i], rows[i]);
    mat3 space[UNKNOWNS], basis[LINEAR_TERMS] = {0};
    if (exact_null_space(rows, PAIRS, space) != LINEAR_TERMS) return 0;
    for (int i = 0; i < LINEAR_TERMS; i++)
        for (int j = 0; j < LINEAR_TERMS; j++)
            basis[i] = mat3_blend(MIXTURE[i][j], space[j], basis[i]);

    double cubics[EQUATIONS][CUBIC_TERMS] = {0};
    write_cubics(basis, cubics);
    if (!eliminate(cubics)) return 0;
    polynomial m[3][3]; /* three equations in x, y and 1 */
    for (int row = 0; row < 3; row++) {
        const double *upper = &cubics[FIRST_KEPT_ROW + 2 * row][EQUATIONS];
        const double *lower = &cubics[FIRST_KEPT_ROW + 2 * row + 1][EQUATIONS];
        m[row][0] = without_lead(upper, lower, 3);
        m[row][1] = without_lead(upper + 3, lower + 3, 3);
        m[row][2] = without_lead(upper + 6, lower + 6, 4);
    }
    const polynomial determinant = determinant_of(m);
    double roots[MAX_DEGREE];
    const int count = polynomial_roots(&determinant, roots);
    for (int i = 0; i < count; i++)
        solutions[i] = solution_at(m, roots[i], basis);
    return count;
}
