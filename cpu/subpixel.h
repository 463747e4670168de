/* Moves corners to fractions of a pixel. */
#pragma once

#include "core/subpixel_math.h"
#include "cpu/level.h"

typedef window_sums subpixel_sums_fn(const image *grey, position centre, const float *weights);
subpixel_sums_fn subpixel_sums_c;

/* The refined position, in level 0, of the corner at a pixel of `level`. */
position refine_corner(const level_view *level, const plan *layout, detector_kind detector, int x,
                       int y);
