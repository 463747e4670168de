/* Making a view from a request, for the cache. */
#pragma once

#include "camera/camera.h"
#include "camera/camera_cache.h"
#include "camera/lookup_map.h"

struct camera_view {
    lookup_chain lookups; /* if it has any maps, they take the place of the next four */
    lens_model lens;
    double reach;
    output_camera output;
    mat3 turn_back; /* the inverse of output.rotation */

    bool rectified;
    rectification rig;
    lens_map map;
    void *map_memory; /* from camera_allocate(), for the view's owner to free; NULL with no map */
};

/* `request` has its files, which have passed camera_files_check() and must outlive `view`. */
status camera_view_build(camera_view *view, const camera_query *request,
                         const camera_budget *scratch, const camera_budget *budget, problem *why);
