/* Tells swapped eyes from a few matched corners. A dense search cannot, since it never looks behind
 * the cameras. Private to this folder. */
#pragma once

#include "engine/rig.h"

/* Adds to the task of a rig that is prepared. */
status eye_check_plan(struct call *call, problem *why);

/* Once that is done, warns if most of them lie behind both the cameras and the search. */
status eye_check_warn(struct call *call, problem *why);
