/* What both stereo calls share: from two images or a side-by-side one, and a rig, lookup maps or no
 * calibration, to rectified frames in one task. Private to this folder. */
#pragma once

#include "engine/frame.h"

/* Places in call->frames. */
enum {
    LEFT_EYE,
    RIGHT_EYE,
    LEFT_IN_COLOUR
};

/* A disparity is a point's place in the left view less that in the right, before upsampling. */
typedef struct rig_geometry {
    const rectification *rectified; /* NULL without a rig, and then there is no depth */
    bool vertical;                  /* disparities run down the columns */
    bool reversed;                  /* what is in front has disparities below `at_infinity` */
    double at_infinity;
    double min_disparity, max_disparity; /* as given, or else `at_infinity` and INFINITY */
} rig_geometry;

/* The second has a `mask` too. */
extern const input_rules RIG_INPUTS, MASKED_RIG_INPUTS;

/* Gives the call its frames and the left one its mask. It reads only headers, so each frame's
 * `source` then has that eye's size, and a refusal is still quick. */
status rig_load(struct call *call, bool with_colour, problem *why);

/* Rectifies them into each frame's `prepared`, and warns of a reversed rig. The two differ in size
 * only where the calibration or the maps say so. */
status rig_prepare(struct call *call, problem *why);

/* From then on. These two also serve a call that tracks, whose last frame is the right one. */
rig_geometry rig_geometry_of(const struct call *call);
status rig_warn_if_reversed(struct call *call, problem *why);

/* For a pair that mostly matches behind the cameras. */
status rig_warn_of_swapped_eyes(struct call *call, problem *why);
