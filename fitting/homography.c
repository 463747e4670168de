/* Homographies, b ~ H a, from four points by the direct linear transform, and refined on many. */
#include "fitting/model_family.h"

enum {
    SAMPLE_SIZE = 4
};

static void write_equations(point_pair pair, double rows[][UNKNOWNS])
{
    const vec2 a = pair.a, b = pair.b;
    const double both[2][UNKNOWNS] = {{a.x, a.y, 1, 0, 0, 0, -b.x * a.x, -b.x * a.y, -b.x},
                                      {0, 0, 0, a.x, a.y, 1, -b.y * a.x, -b.y * a.y, -b.y}};
    memcpy(rows, both, sizeof both);
}

static mat3 in_pixels(const conditioning *frames, mat3 model)
{
    return mat3_multiply(mat3_inverse(frames->b), mat3_multiply(model, frames->a));
}

/* Views of a plane keep the sense of every triangle, or mirror them all. Most samples with a wrong
 * match fail this, as do those with three points in a line. */
static bool sample_is_unfolded(const point_pair *pairs)
{
    int kept = 0, mirrored = 0;
    for (int i = 0; i < SAMPLE_SIZE; i++) {
        const point_pair *p = &pairs[i], *q = &pairs[(i + 1) % SAMPLE_SIZE],
                         *r = &pairs[(i + 2) % SAMPLE_SIZE];
        const double agreement = signed_area(p->a, q->a, r->a) * signed_area(p->b, q->b, r->b);
        kept += agreement > 0;
        mirrored += agreement < 0;
    }
    return kept == SAMPLE_SIZE || mirrored == SAMPLE_SIZE;
}

static int solve_sample(const model_family *self, pair_list sample, mat3 models[MAX_SAMPLE_MODELS])
{
    (void)self;
    if (!sample_is_unfolded(sample.pairs)) return 0;
    const conditioning frames = conditioning_for(sample);
    double rows[2 * SAMPLE_SIZE][UNKNOWNS];
    for (size_t i = 0; i < SAMPLE_SIZE; i++)
        write_equations(conditioned_pair(&frames, &sample.pairs[i]), &rows[2 * i]);
    mat3 basis[UNKNOWNS];
    if (exact_null_space(rows, 2 * SAMPLE_SIZE, basis) != 1) return 0;
    models[0] = in_pixels(&frames, basis[0]);
    return 1;
}

/* A homography in conditioned coordinates, and the equations for a step from it. */
typedef struct linearised {
    conditioning frames;
    mat3 model;
    normal_equations system;
} linearised;

/* How the image of `a` moves with the entries of `model`. Returns that image. */
static vec2 write_derivatives(const mat3 *model, vec2 a, double rows[2][UNKNOWNS])
{
    const vec3 mapped = map_point(model, a);
    const double scale = 1 / mapped.z;
    const vec2 b = {mapped.x * scale, mapped.y * scale};
    write_equations((point_pair){a, b}, rows);
    for (int i = 0; i < UNKNOWNS; i++) {
        rows[0][i] *= scale;
        rows[1][i] *= scale;
    }
    return b;
}

/* Those derivatives are (p, 0, -b.x p) and (0, p, -b.y p), where p is `a` over its depth. So each 3
 * x 3 block of the normal equations is a weighted sum of p p', which saves most of the products. */
typedef struct moments {
    double blocks[4][6]; /* the lower triangles for 1, -b.x, -b.y and b's squared length */
    double gradient[3][3];
    double squares, weight;
} moments;

static void moments_add(moments *sums, const mat3 *model, point_pair pair, double weight)
{
    const vec3 mapped = map_point(model, pair.a);
    const double scale = 1 / mapped.z;
    const vec2 b = {mapped.x * scale, mapped.y * scale};
    const vec2 error = {b.x - pair.b.x, b.y - pair.b.y};
    const double p[3] = {pair.a.x * scale, pair.a.y * scale, scale};
    const double products[6] = {p[0] * p[0], p[1] * p[0], p[1] * p[1],
                                p[2] * p[0], p[2] * p[1], p[2] * p[2]};
    const double factors[4] = {weight, -weight * b.x, -weight * b.y,
                               weight * (b.x * b.x + b.y * b.y)};
    const double pulls[3] = {weight * error.x, weight * error.y,
                             -weight * (b.x * error.x + b.y * error.y)};
#pragma GCC unroll 4
    for (int block = 0; block < 4; block++)
        for (int i = 0; i < 6; i++)
            sums->blocks[block][i] += factors[block] * products[i];
#pragma GCC unroll 9
    for (int i = 0; i < UNKNOWNS; i++)
        sums->gradient[i / 3][i % 3] += pulls[i / 3] * p[i % 3];
    sums->squares += weight * (error.x * error.x + error.y * error.y);
    sums->weight += 2 * weight;
}

static normal_equations equations_from(const moments *sums)
{
    normal_equations system = {.squares = sums->squares, .weight = sums->weight};
    memcpy(system.gradient, sums->gradient, sizeof system.gradient);
    for (int i = 0; i < 3; i++) {
        for (int j = 0; j < 3; j++) {
            const int row = max_int(i, j), at = row * (row + 1) / 2 + min_int(i, j);
            system.sums[i][j] = system.sums[3 + i][3 + j] = sums->blocks[0][at];
            system.sums[6 + i][j] = sums->blocks[1][at];
            system.sums[6 + i][3 + j] = sums->blocks[2][at];
            system.sums[6 + i][6 + j] = sums->blocks[3][at];
        }
    }
    return system;
}

static linearised linearise(pair_list list, const mat3 *model, double threshold)
{
    linearised at = {.frames = conditioning_for(list)};
    at.model =
        mat3_unit(mat3_multiply(at.frames.b, mat3_multiply(*model, mat3_inverse(at.frames.a))));
    moments sums = {0};
    for (int i = 0; i < list.count; i++) {
        const double weight =
            robust_weight(squared_error(&homography_family, model, &list.pairs[i]), threshold);
        if (weight != 0)
            moments_add(&sums, &at.model, conditioned_pair(&at.frames, &list.pairs[i]), weight);
    }
    at.system = equations_from(&sums);
    normal_equations_forbid(&at.system, at.model);
    normal_equations_factor(&at.system, UNKNOWNS);
    return at;
}

static mat3 refit(const model_family *self, pair_list list, const mat3 *model, double threshold)
{
    (void)self;
    const linearised at = linearise(list, model, threshold);
    return in_pixels(&at.frames, normal_equations_stepped(&at.system, at.model));
}

/* The variance of the image of `a`, taken back to a's side, where perspective does not swell it. */
static double variance_at(const linearised *at, vec2 a)
{
    double rows[2][UNKNOWNS], back[2][UNKNOWNS];
    const vec2 b = write_derivatives(&at->model, a, rows);
    const double(*m)[3] = at->model.at;
    const double xx = m[0][0] - b.x * m[2][0], xy = m[0][1] - b.x * m[2][1];
    const double yx = m[1][0] - b.y * m[2][0], yy = m[1][1] - b.y * m[2][1];
    const double scale = map_point(&at->model, a).z / (xx * yy - xy * yx);
    for (int i = 0; i < UNKNOWNS; i++) {
        back[0][i] = scale * (yy * rows[0][i] - xy * rows[1][i]);
        back[1][i] = scale * (xx * rows[1][i] - yx * rows[0][i]);
    }
    return normal_equations_variance(&at->system, UNKNOWNS, back[0]) +
           normal_equations_variance(&at->system, UNKNOWNS, back[1]);
}

double homography_uncertainty(const matched_views *views, pair_list list, const mat3 *model,
                              double threshold)
{
    const linearised at = linearise(list, model, threshold);
    const mat3 to_a[2] = {at.frames.a, mat3_multiply(at.frames.a, mat3_inverse(*model))};
    double least = INFINITY;
    for (int side = 0; side < 2; side++) {
        const bounds frame = corner_bounds(side ? views->b : views->a);
        const vec2 corners[] = {
            frame.low, frame.high, {frame.low.x, frame.high.y}, {frame.high.x, frame.low.y}};
        vec2 in_a[4];
        double variance = 0;
        for (int i = 0; i < 4; i++) {
            in_a[i] = project_point(&to_a[side], corners[i]);
            variance += variance_at(&at, in_a[i]) / 4;
        }
        const double diagonal =
            fmin(squared_distance(in_a[0], in_a[1]), squared_distance(in_a[2], in_a[3]));
        least = fmin(least, sqrt(variance / diagonal));
    }
    return least;
}

const model_family homography_family = {.sample_size = SAMPLE_SIZE,
                                        .sample_models = 1,
                                        .least_samples = 200,
                                        .patience = 1000,
                                        .solve_sample = solve_sample,
                                        .refit = refit};
