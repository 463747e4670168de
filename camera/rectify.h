/* Stereo rectification: two ideal cameras that differ only by a shift along one image axis. */
#pragma once

#include "camera/camera.h"
#include "camera/camera_view.h"

/* Sets both cameras' `output` as OpenCV's stereoRectify does by default, or, if either is a
 * fisheye, as fisheye::stereoRectify does with CALIB_ZERO_DISPARITY. If either has a unified model,
 * the pictures' middles keep their scale instead. Both cameras' sizes must be set. `between` leads
 * from the first camera to the second. */
void rectify_pair(camera pair[2], pose between);

/* Writes the cameras' `output` as OpenCV's matrices. False if there is no baseline between them, or
 * a number is not finite. */
bool rectification_from_outputs(const camera pair[2], rectification *out);
