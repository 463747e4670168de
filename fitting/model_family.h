/* What robust fitting needs to know of a kind of model. A `threshold` is the inlier threshold, in
 * pixels. */
#pragma once

#include "fitting/least_squares.h"
#include "fitting/point_pairs.h"

enum {
    MAX_SAMPLE_SIZE = 7,
    MAX_SAMPLE_MODELS = 10
};

/* Affine maps that take each view's pixels to coordinates near 1. */
typedef struct conditioning {
    mat3 a, b;
} conditioning;

/* Every model is a matrix on pixels, so an essential matrix is held as its fundamental matrix. */
typedef struct model_family model_family;
struct model_family {
    int sample_size;
    int sample_models; /* the most that one sample gives */
    int least_samples; /* a sample of inliers is still noisy, so the first is rarely the best */
    int patience;      /* the samples to spend on matches that show no sign of a common scene */
    bool maps_to_lines;

    /* Writes the models that pass through `sample_size` pairs and returns their number. */
    int (*solve_sample)(const model_family *self, pair_list sample, mat3 models[MAX_SAMPLE_MODELS]);

    /* One reweighted Gauss-Newton step from `model`, on the pairs within `threshold` of it. */
    mat3 (*refit)(const model_family *self, pair_list list, const mat3 *model, double threshold);

    /* Only for essential matrices. */
    conditioning to_rays; /* the inverses of the camera matrices */
    double noise_angle;   /* in radians: less parallax than this says nothing of depth */
};

extern const model_family homography_family, fundamental_family;

/* How far the corners of a frame may be from where a homography puts them, given the scatter and
 * spread of its inliers: a standard deviation, as a share of that frame's diagonal. It is that of
 * the better frame, since one view may show only a small part of the other. */
double homography_uncertainty(const matched_views *views, pair_list list, const mat3 *model,
                              double threshold);

/* Tukey's biweight: 1 for a perfect pair, falling smoothly to 0 at `threshold`. */
static inline double robust_weight(double squared_error, double threshold)
{
    const double slack = 1 - squared_error / (threshold * threshold);
    return slack > 0 ? slack * slack : 0;
}

/* Hartley's similarities, which centre each view's points and give them a spread near 1. `list` is
 * not empty. */
conditioning conditioning_for(pair_list list);

static inline vec3 map_point(const mat3 *model, vec2 point)
{
    const double(*m)[3] = model->at;
    return (vec3){m[0][0] * point.x + m[0][1] * point.y + m[0][2],
                  m[1][0] * point.x + m[1][1] * point.y + m[1][2],
                  m[2][0] * point.x + m[2][1] * point.y + m[2][2]};
}

static inline vec2 project_point(const mat3 *model, vec2 point)
{
    const vec3 mapped = map_point(model, point);
    return (vec2){mapped.x / mapped.z, mapped.y / mapped.z};
}

static inline point_pair conditioned_pair(const conditioning *frames, const point_pair *pair)
{
    const vec3 a = map_point(&frames->a, pair->a), b = map_point(&frames->b, pair->b);
    return (point_pair){{a.x, a.y}, {b.x, b.y}};
}

/* From b's point to the point or epipolar line that a's maps to. It may be NaN, so test it with
 * < or <= only. */
static inline double squared_error(const model_family *family, const mat3 *model,
                                   const point_pair *pair)
{
    if (!family->maps_to_lines) return squared_distance(project_point(model, pair->a), pair->b);
    const vec3 line = map_point(model, pair->a);
    const double residual = line.x * pair->b.x + line.y * pair->b.y + line.z;
    return residual * residual / (line.x * line.x + line.y * line.y);
}

static inline bool is_inlier(const model_family *family, const mat3 *model, const point_pair *pair,
                             double threshold)
{
    return squared_error(family, model, pair) <= threshold * threshold;
}
