/* Fundamental matrices, b' F a = 0: from seven points, or from many by least squares. */
#include "fitting/model_family.h"

enum {
    SAMPLE_SIZE = 7,
    BISECTIONS = 64
};

/* The epipolar constraint, as a linear equation in the entries of F. */
static void write_equation(point_pair pair, double row[UNKNOWNS])
{
    const vec2 a = pair.a, b = pair.b;
    const double terms[] = {b.x * a.x, b.x * a.y, b.x, b.y * a.x, b.y * a.y, b.y, a.x, a.y, 1};
    memcpy(row, terms, sizeof terms);
}

static mat3 in_pixels(const conditioning *frames, mat3 model)
{
    return mat3_multiply(mat3_transpose(frames->b), mat3_multiply(model, frames->a));
}

/* factor * lead + rest */
static mat3 blend(double factor, const mat3 *lead, mat3 rest)
{
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++)
            rest.at[row][column] += factor * lead->at[row][column];
    return rest;
}

/* The real roots of x^3 + p x^2 + q x + r. Bisection needs nothing from libm that could round
 * differently on another machine. */
static int cubic_roots(double p, double q, double r, double roots[3])
{
    double high = 1 + fmax(fabs(p), fmax(fabs(q), fabs(r))), low = -high;
    for (int i = 0; i < BISECTIONS; i++) {
        const double x = (low + high) / 2;
        const bool below = ((x + p) * x + q) * x + r < 0;
        low = below ? x : low;
        high = below ? high : x;
    }
    roots[0] = low;
    const double middle = -(p + low) / 2, gap = middle * middle - (q + (p + low) * low);
    if (gap < 0) return 1;
    roots[1] = middle - sqrt(gap);
    roots[2] = middle + sqrt(gap);
    return 3;
}

/* The blends of two matrices that have rank 2. */
static int singular_blends(const mat3 *lead, const mat3 *rest, mat3 models[MAX_SAMPLE_MODELS])
{
    const double cubic = mat3_determinant(*lead), constant = mat3_determinant(*rest);
    if (fabs(cubic) < 1e-9) {
        models[0] = *lead;
        return 1;
    }
    const double at_one = mat3_determinant(blend(1, lead, *rest));
    const double at_minus_one = mat3_determinant(blend(-1, lead, *rest));
    const double square = (at_one + at_minus_one) / 2 - constant;
    const double linear = (at_one - at_minus_one) / 2 - cubic;
    double roots[3];
    const int count = cubic_roots(square / cubic, linear / cubic, constant / cubic, roots);
    for (int i = 0; i < count; i++)
        models[i] = blend(roots[i], lead, *rest);
    return count;
}

/* A flat scene or a still camera leaves more than two solutions, and any of them fits. */
static int solve_sample(pair_list sample, mat3 models[MAX_SAMPLE_MODELS])
{
    const conditioning frames = conditioning_for(sample);
    double rows[SAMPLE_SIZE][UNKNOWNS];
    for (int i = 0; i < SAMPLE_SIZE; i++)
        write_equation(conditioned_pair(&frames, &sample.pairs[i]), rows[i]);
    mat3 basis[UNKNOWNS];
    exact_null_space(rows, SAMPLE_SIZE, basis);
    const int count = singular_blends(&basis[0], &basis[1], models);
    for (int i = 0; i < count; i++)
        models[i] = in_pixels(&frames, models[i]);
    return count;
}

static double squared_normal(vec3 line)
{
    return line.x * line.x + line.y * line.y;
}

/* From b's point to the epipolar line of a's. */
static double squared_error(const mat3 *model, const point_pair *pair)
{
    const vec3 line = map_point(model, pair->a);
    const double residual = line.x * pair->b.x + line.y * pair->b.y + line.z;
    return residual * residual / squared_normal(line);
}

/* The nearest matrix of rank 2: each row loses its part along the weakest direction. */
static mat3 without_weakest_direction(mat3 model)
{
    normal_equations system = {0};
    for (int row = 0; row < 3; row++) {
        const double padded[UNKNOWNS] = {model.at[row][0], model.at[row][1], model.at[row][2]};
        normal_equations_add(&system, padded, 1);
    }
    const vec3 weakest = least_squares_null_vector(&system);
    vec3 rows[3];
    for (int row = 0; row < 3; row++) {
        const vec3 whole = mat3_row(model, row);
        rows[row] = vec3_add(whole, vec3_scale(weakest, -vec3_dot(whole, weakest)));
    }
    return mat3_from_rows(rows[0], rows[1], rows[2]);
}

static mat3 refit(pair_list list, const mat3 *model, double threshold)
{
    const conditioning frames = conditioning_for(list);
    const mat3 reverse = mat3_transpose(*model);
    normal_equations system = {0};
    for (int i = 0; i < list.count; i++) {
        const point_pair *pair = &list.pairs[i];
        const double weight = robust_weight(squared_error(model, pair), threshold);
        if (weight == 0) continue;
        /* Dividing by this turns the equation's residual into Sampson's distance. */
        const double gradient = squared_normal(map_point(model, pair->a)) +
                                squared_normal(map_point(&reverse, pair->b));
        double row[UNKNOWNS];
        write_equation(conditioned_pair(&frames, pair), row);
        normal_equations_add(&system, row, weight / gradient);
    }
    return in_pixels(&frames, without_weakest_direction(least_squares_null_matrix(&system)));
}

static double covered_share(double threshold, double width, double height)
{
    return 2 * threshold * sqrt(width * width + height * height) / (width * height);
}

const model_family fundamental_family = {SAMPLE_SIZE, solve_sample, refit, squared_error,
                                         covered_share};
