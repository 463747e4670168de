/* Finds a small patch of one picture in another to a fraction of a pixel, whatever the exposure. */
#pragma once

#include "fitting/point_pairs.h"

/* How b's position changes with a step right and a step down in a. */
typedef struct local_warp {
    vec2 right, down;
} local_warp;

/* Moves `pair->b` to where the surroundings of `pair->a` lie. `views` must have its pictures.
 * False, with the pair unchanged, if the patch leaves a picture, has no corner in it, looks
 * different in b, or lies more than a few pixels from where the search began. */
bool patch_align(const matched_views *views, local_warp warp, point_pair *pair);

/* Aligns patches around a's corners under `model` and refits it to where they land. It returns
 * `model` itself when too few align, and otherwise sets `uncertainty` to the patches'
 * homography_uncertainty(). `views` must have its pictures. */
mat3 homography_aligned(const matched_views *views, mat3 model, double *uncertainty);
