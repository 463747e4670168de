/* Undoing a lens for all the points of a frame, in a small part of the time that tracking takes. */
#pragma once

#include "camera/camera.h"

enum {
    LENS_GROUP = 8
};

/* lens_unproject() in place, to within its millionth of a pixel. No result depends on another. */
void lens_unproject_group(const lens_model *lens, double valid_radius, vec2 pixels[LENS_GROUP]);
