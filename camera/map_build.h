/* Tabulates a warp as the fixed-point map that the back ends resample through. */
#pragma once

#include "camera/camera_cache.h"
#include "camera/warp_inverse.h"

typedef struct map_recipe {
    warp_function *source_of; /* from an output pixel */
    const void *context;
    int width, height;
    int source_width, source_height;
} map_recipe;

/* Makes `offsets` if every entry fits one, and otherwise `entries`. Time is linear in the map's
 * area. Fails as the budget does, or with STATUS_CANCELLED, and `out` is then zeros. */
status lens_map_build(const map_recipe *recipe, const camera_budget *budget, lens_map *out,
                      problem *why);

/* Accepts a map of zeros. */
void lens_map_free(const lens_map *map, const camera_budget *budget);
