/* The calibrations of KITTI and Middlebury, whose images mostly come rectified. */
#pragma once

#include "calibration/readers.h"
#include "calibration/yaml_reader.h"

/* Each returns whether the document is of its kind. Failures go where yaml_fail() puts them. */
bool read_kitti(calibration *set, const yaml_mapping *top);
bool read_middlebury(calibration *set, const yaml_mapping *top);
