/* Which of a calibration's cameras a request means, and the ideal camera that it is mapped onto. */
#pragma once

#include "calibration/calibration.h"
#include "camera/camera_view.h"

/* Copies that camera, with its `output` set. `rig` is written only if the request has a side.
 * A request with no side may leave its size 0, and then any camera fits. */
status camera_choose(const calibration *set, const camera_query *request, camera *chosen,
                     rectification *rig, problem *why);
