/* Essential matrices, and the motions of the camera that they stand for. */
#pragma once

#include "fitting/epipolar.h"

/* A point x in a's frame is rotation * x + translation in b's. The translation has length 1. */
typedef struct motion {
    mat3 rotation;
    vec3 translation;
} motion;

model_family essential_family(mat3 camera_a, mat3 camera_b, double threshold);

static inline mat3 essential_matrix(const motion *moved)
{
    return mat3_multiply(mat3_crossing(moved->translation), moved->rotation);
}

/* The family's model for a motion. */
static inline mat3 motion_model(const model_family *family, const motion *moved)
{
    return epipolar_in_pixels(&family->to_rays, essential_matrix(moved));
}

/* Of the four motions that give `model`, the one that puts the fewest inliers behind a camera. */
motion motion_of(const model_family *family, pair_list list, const mat3 *model, double threshold);

/* Whether the pair's rays clearly meet behind either camera. */
bool lies_behind(const model_family *family, const motion *moved, const point_pair *pair);

/* The standard deviation of the motion's five angles together, in radians. */
double motion_uncertainty(const model_family *family, pair_list list, const motion *moved,
                          double threshold);

/* A rotation about `axis` by nearly its length. Cayley's formula needs no sine. */
mat3 small_rotation(vec3 axis);

/* A unit vector at right angles to `v`. */
static inline vec3 perpendicular(vec3 v)
{
    return vec3_unit(longest_row(mat3_crossing(v)));
}

/* Finds the motion for a model that `list` supports. False if the pairs do not settle it: the
 * camera only turned, another motion fits as well, as in a flat scene, or the inliers leave it
 * loose. `list` holds independent pairs in random order, and `scratch` has room for as many. */
bool settle_motion(const model_family *family, pair_list list, const mat3 *model, double threshold,
                   point_pair *scratch, motion *out);
