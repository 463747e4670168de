/* COLMAP's cameras.txt: each line has a camera's id, model, width, height and parameters. */
#pragma once

#include "calibration/calibration.h"

/* It changes `text`. */
status calibration_read_colmap(calibration *set, const char *file, char *text, problem *why);
