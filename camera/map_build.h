/* Tabulates a warp as the fixed-point map that the back ends resample through. */
#pragma once

#include "camera/warp_inverse.h"
#include "core/lens_map.h"

typedef struct map_recipe {
    warp_function *source_of; /* from an output pixel */
    const void *context;
    int width, height;
    int source_width, source_height;
} map_recipe;

size_t lens_map_bytes(const map_recipe *recipe);

/* The map points into `memory`, which has lens_map_bytes(). Time is linear in its area. */
lens_map lens_map_build(const map_recipe *recipe, void *memory);
