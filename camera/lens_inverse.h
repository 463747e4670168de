/* Undoing a lens for all the points of a frame, in a small part of the time that tracking takes. */
#pragma once

#include "camera/camera.h"

enum {
    LENS_GROUP = 8
};

/* lens_unproject() for each, to within its millionth of a pixel. No result depends on another. */
void lens_unproject_group(const bounded_lens *lens, const vec2 pixels[LENS_GROUP],
                          vec3 rays[LENS_GROUP]);
