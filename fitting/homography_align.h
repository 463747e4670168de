/* Refines a homography on the pictures, which place a spot far better than two detections do. */
#pragma once

#include "fitting/point_pairs.h"

/* Aligns patches around a's corners under `model` and refits it to where they land. It returns
 * `model` itself when too few align. `views` must have its pictures. */
mat3 homography_aligned(const matched_views *views, mat3 model);
