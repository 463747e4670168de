/* The inverse of a warp of the plane, one point at a time. */
#pragma once

#include "core/matrix.h"

/* Gives a raw pixel, or NaN where the warp is not defined. */
typedef vec2 warp_function(const void *context, vec2 point);

/* The point that `warp` takes to within a millionth of a pixel of `target`, or NaN if a bounded
 * search from `start` finds none. */
vec2 warp_invert(warp_function *warp, const void *context, vec2 start, vec2 target);
