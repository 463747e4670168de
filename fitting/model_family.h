/* What robust fitting needs to know of a kind of model. A `threshold` is the inlier threshold, in
 * pixels. */
#pragma once

#include "fitting/null_space.h"
#include "fitting/point_pairs.h"

enum {
    MAX_SAMPLE_SIZE = 7,
    MAX_SAMPLE_MODELS = 3
};

typedef struct model_family {
    int sample_size;

    /* Writes the models that pass through `sample_size` pairs and returns their number. */
    int (*solve_sample)(pair_list sample, mat3 models[MAX_SAMPLE_MODELS]);

    /* One step of reweighted least squares from `model`, on the pairs within `threshold` of it. */
    mat3 (*refit)(pair_list list, const mat3 *model, double threshold);

    /* From b's point to the point or epipolar line that a's maps to. It may be NaN, so test it with
     * < or <= only. */
    double (*squared_error)(const mat3 *model, const point_pair *pair);

    /* The share of a rectangle that can lie within `threshold` of what one point maps to. */
    double (*covered_share)(double threshold, double width, double height);
} model_family;

extern const model_family homography_family, fundamental_family;

/* Tukey's biweight: 1 for a perfect pair, falling smoothly to 0 at `threshold`. */
static inline double robust_weight(double squared_error, double threshold)
{
    const double slack = 1 - squared_error / (threshold * threshold);
    return slack > 0 ? slack * slack : 0;
}

/* Hartley's similarities, which centre each view's points and give them a spread near 1. */
typedef struct conditioning {
    mat3 a, b;
} conditioning;

/* `list` is not empty. */
conditioning conditioning_for(pair_list list);

point_pair conditioned_pair(const conditioning *frames, const point_pair *pair);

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
