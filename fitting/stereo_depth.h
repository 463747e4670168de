/* Disparities, 3D points and the row error of a rectified pair. `a` is the left view.
 * `views` must have both pictures. Nothing here allocates. Once cancelled, results are incomplete.
 */
#pragma once

#include "fitting/matched_views.h"

enum {
    ROW_ERROR_BAND = 50
};

/* Writes each match's disparity: the left corner's x minus the x of the same spot in the right
 * picture. `views` holds matches of positive disparity, and every result is at least 0.001. */
void stereo_disparities(const matched_views *views, float *disparities);

/* The point in the rectified left camera, through the reprojection matrix `q`: 4 rows of 4, as in
 * OpenCV. False, with `point` unset, where it lies at infinity or behind the camera. */
bool stereo_point(const double *q, const keypoint *left, float disparity, double point[3]);

/* The median absolute row difference in pixels, or NaN with no matches. `views` holds a second
 * matching, with band = ROW_ERROR_BAND and min_disparity = -INFINITY, so that swapped eyes show. */
double stereo_row_error(const matched_views *views);
