/* Homographies, b ~ H a, by the direct linear transform. */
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

/* Twice that of the triangle. */
static double signed_area(vec2 first, vec2 second, vec2 third)
{
    return (second.x - first.x) * (third.y - first.y) - (second.y - first.y) * (third.x - first.x);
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

static int solve_sample(pair_list sample, mat3 models[MAX_SAMPLE_MODELS])
{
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

static double squared_error(const mat3 *model, const point_pair *pair)
{
    return squared_distance(project_point(model, pair->a), pair->b);
}

static mat3 refit(pair_list list, const mat3 *model, double threshold)
{
    const conditioning frames = conditioning_for(list);
    normal_equations system = {0};
    for (int i = 0; i < list.count; i++) {
        const point_pair *pair = &list.pairs[i];
        const double weight = robust_weight(squared_error(model, pair), threshold);
        if (weight == 0) continue;
        /* An equation's residual is the error in pixels times this depth. */
        const double depth = map_point(model, pair->a).z;
        double rows[2][UNKNOWNS];
        write_equations(conditioned_pair(&frames, pair), rows);
        normal_equations_add(&system, rows[0], weight / (depth * depth));
        normal_equations_add(&system, rows[1], weight / (depth * depth));
    }
    return in_pixels(&frames, least_squares_null_matrix(&system));
}

static double covered_share(double threshold, double width, double height)
{
    return M_PI * threshold * threshold / (width * height);
}

const model_family homography_family = {SAMPLE_SIZE, solve_sample, refit, squared_error,
                                        covered_share};
