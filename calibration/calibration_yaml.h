/* The YAML that OpenCV, ROS, Kalibr and the EuRoC data set use, told apart by their keys. */
#pragma once

#include "calibration/calibration.h"

/* It changes `text`. */
status calibration_read_yaml(calibration *set, const char *file, char *text, problem *why);
