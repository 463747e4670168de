/* How each tool lays its cameras out in a document. Failures go where scope_fail() puts them. */
#pragma once

#include "calibration/calibration.h"
#include "calibration/scope.h"

/* Adds the document's cameras, or what it says of a rig. */
void read_document(calibration *set, const scope *top);

/* Each returns whether the document is of its kind. */
bool read_kitti(calibration *set, const scope *top);
bool read_middlebury(calibration *set, const scope *top);
bool read_basalt(calibration *set, const scope *top);

/* Adds a camera as `cam` and its number, unless something has failed. */
void add_numbered_camera(calibration *set, const scope *from, camera found, int number);
