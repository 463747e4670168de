/* Refines a homography on the pictures, which place a spot far better than two detections do. */
#include "core/cancel.h"
#include "fitting/patch_align.h"
#include "fitting/ransac.h"

enum {
    GRID_SIDE = 24, /* one patch a cell bounds the time and spreads the evidence */
    MAX_PATCHES = GRID_SIDE * GRID_SIDE,
    MIN_PATCHES = 15,
    ROUNDS = 2
};

/* In pixels: the first lets the model move to the patches, and the last drops those that slid. */
static const double THRESHOLDS[] = {4, 2};

/* Each cell's first corner, matched or not: the model says where to look for it. */
static int spread_corners(const matched_views *views, vec2 spots[MAX_PATCHES])
{
    bool taken[MAX_PATCHES] = {false};
    int count = 0;
    for (int i = 0; i < views->a->count; i++) {
        const vec2 spot = printed_position(&views->a->corners[i]);
        const int cell = cell_in_a(views, spot, GRID_SIDE);
        if (!taken[cell]) spots[count++] = spot;
        taken[cell] = true;
    }
    return count;
}

static local_warp derivative_at(const mat3 *model, vec2 spot)
{
    const double(*m)[3] = model->at;
    const double depth = map_point(model, spot).z;
    const vec2 b = project_point(model, spot);
    return (local_warp){{(m[0][0] - b.x * m[2][0]) / depth, (m[1][0] - b.y * m[2][0]) / depth},
                        {(m[0][1] - b.x * m[2][1]) / depth, (m[1][1] - b.y * m[2][1]) / depth}};
}

mat3 homography_aligned(const matched_views *views, mat3 model, double *uncertainty)
{
    vec2 spots[MAX_PATCHES];
    const int spot_count = spread_corners(views, spots);
    point_pair pairs[MAX_PATCHES];
    for (int round = 0; round < ROUNDS; round++) {
        pair_list aligned = {pairs, 0};
        for (int i = 0; i < spot_count && !cancelled(); i++) {
            point_pair pair = {spots[i], project_point(&model, spots[i])};
            if (patch_align(views, derivative_at(&model, spots[i]), &pair))
                pairs[aligned.count++] = pair;
        }
        consensus found = {.model = model};
        for (size_t i = 0; i < ARRAY_LEN(THRESHOLDS); i++)
            found = consensus_refitted(&homography_family, aligned, found.model, THRESHOLDS[i]);
        if (found.inliers < MIN_PATCHES) break;
        model = found.model;
        *uncertainty = homography_uncertainty(views, aligned, &model, THRESHOLDS[1]);
    }
    return model;
}
