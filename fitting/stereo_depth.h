/* Disparities, 3D points and the row error of a rectified pair, from where a back end has tracked
 * its matches to. In a vertical rig, read columns for rows. Nothing here allocates. */
#pragma once

#include "core/features.h"
#include "core/flow.h"

enum {
    ROW_ERROR_BAND = 50
};

extern const tracking STEREO_TRACKING;

typedef struct stereo_tracks {
    const features *left;
    const tracked_point *ends; /* in the right view, for each left corner */
    bool is_vertical;
} stereo_tracks;

typedef struct stereo_limits {
    double band, min_disparity, max_disparity;
} stereo_limits;

/* Drops the matches that were lost, or that ended beyond the limits, and writes the disparity of
 * each other one: the left corner's x minus that of its end. Both arrays have a row for each left
 * corner. */
void stereo_keep_verified(const stereo_tracks *tracks, stereo_limits limits, match *matches,
                          float *disparities);

/* The point in the rectified left camera, through the reprojection matrix `q`: 4 rows of 4, as in
 * OpenCV. False, with `point` unset, where it lies at infinity or behind the camera. */
bool stereo_point(const double *q, const keypoint *left, float disparity, double point[3]);

/* These two take the tracks of a second matching, within ROW_ERROR_BAND and at any disparity. */

/* The median absolute row difference in pixels, or NaN with no tracks. Only the picture's size is
 * read. */
double stereo_row_error(const stereo_tracks *tracks, const image *left_picture);

/* Whether most of them have a disparity clearly under `least`. */
bool stereo_looks_swapped(const stereo_tracks *tracks, double least);
