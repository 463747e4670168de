/* A rendered pair with its true disparities, and the task that matches it. The left picture looks
 * at textured boards in front of a slanted wall. */
#pragma once

#include "tests/support/fixture.h"

typedef struct stereo_scene {
    fixture *buffers; /* whose task this is, and whose guards surround the pictures */
    disparity_search search;
    image pictures[2];
    lens_map maps[2];
    float *truth; /* for each left pixel; NaN where the right picture does not show it */
    float *found;
} stereo_scene;

/* The scene's disparities fill most of the search. */
stereo_scene *stereo_scene_create(int width, int height, disparity_search search, uint64_t seed);
void stereo_scene_destroy(stereo_scene *self);

/* Blackens that part of a picture, and gives it a map that calls it fill. Once for each side. */
void stereo_scene_empty(stereo_scene *self, int side, rect part);

struct task *stereo_scene_task(stereo_scene *self);
