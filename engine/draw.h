/* Marks corners, matches and tracks on a picture. */
#pragma once

#include "core/features.h"
#include "core/image.h"

/* A ring around each corner, green or, on grey, white, edged in black so that it shows anywhere.
 * `upsample` is the picture's size over that of the corners' frame. */
void draw_corners(const image *picture, const features *found, int upsample);

typedef struct colour {
    uint8_t rgb[3];
} colour;

/* From blue at 0, through green and yellow, to red at 1. */
colour scale_colour(float share);

/* These two are for RGB, and grow with the picture, so that they show when it is scaled to a
 * screen. What lies outside it, or is NaN, is left out. */
void draw_dot(const image *picture, const float centre[2], colour ink);
void draw_line(const image *picture, const float from[2], const float to[2], colour ink);
