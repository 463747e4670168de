/* Tells swapped eyes from a few matched corners. A dense search cannot, since it never looks behind
 * the cameras. Private to this folder. */
#pragma once

#include "engine/rig.h"

/* Adds to the task of a rig that is prepared. */
status eye_check_plan(struct call *call, problem *why);

/* Once that is done, warns if most of them lie behind both the cameras and the search, or if the
 * following holds. */
status eye_check_warn(struct call *call, problem *why);

/* Swapped images go through each other's lens map, which can move their corners off their rows and
 * even in front of the cameras. This tells whether most matches of a MATCH from left to right are
 * off their rows, and would be good had each image gone through the other map. */
bool eyes_fit_when_exchanged(const struct call *call, const operation *matched);
