/* Marks corners on a picture. */
#pragma once

#include "core/features.h"
#include "core/image.h"

/* A ring around each corner, green or, on grey, white, edged in black so that it shows anywhere.
 * `upsample` is the picture's size over that of the corners' frame. */
void draw_corners(const image *picture, const features *found, int upsample);
