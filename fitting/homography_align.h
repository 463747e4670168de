/* Refines a homography on the pictures, which place a spot far better than two detections do. The
 * model says where to look for patches, a back end tracks them, and it is fitted to their ends. */
#pragma once

#include "core/flow.h"
#include "fitting/matched_views.h"

enum {
    PATCH_GRID_SIDE = 24, /* one patch a cell bounds the time and spreads the evidence */
    MAX_PATCHES = PATCH_GRID_SIDE * PATCH_GRID_SIDE
};

extern const tracking PATCH_TRACKING;

typedef struct patch_list {
    int count;
    float starts[MAX_PATCHES][2], guesses[MAX_PATCHES][2];
    affine_warp warps[MAX_PATCHES];
    tracked_point ends[MAX_PATCHES];
} patch_list;

typedef struct patch_set {
    patch_list from[2]; /* a into b, and b into a */
} patch_set;

/* Takes patches around a's corners, matched or not. Only the pictures' sizes are read. */
void patches_choose(const features *a, const image pictures[2], const mat3 *model, patch_set *out);

static inline flow_starts patch_starts(const patch_list *patches)
{
    return (flow_starts){patches->count, patches->starts, patches->guesses, patches->warps};
}

/* Refits `model` to the patches' ends, and returns their homography_uncertainty(). That is infinite
 * where too few were found. */
double homography_aligned(const matched_views *views, const patch_set *patches, mat3 *model);
