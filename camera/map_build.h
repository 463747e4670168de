/* Tabulates a warp as the fixed-point map that the back ends resample through. */
#pragma once

#include "camera/camera.h"
#include "camera/camera_cache.h"

typedef struct map_recipe {
    /* An output pixel past a fold is resampled, as in OpenCV, yet has no clearance, like fill. */
    source_pixel (*source_of)(const void *context, vec2 output_pixel);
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
