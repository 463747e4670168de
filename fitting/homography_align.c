#include "fitting/homography_align.h"

#include <stdlib.h>

#include "core/flow_math.h"
#include "fitting/ransac.h"

enum {
    MIN_PATCHES = 15,
    EDGE_SLACK = 2 /* pixels that a patch may move towards an edge */
};

const tracking PATCH_TRACKING = {.window = 13, .levels = 1, .min_correlation = 0.7F};

/* Of a patch's area from a to b. The tracker wants to search the view that shows it no larger. */
static const float MAX_GROWTH = 1.3F;

/* In pixels: the first lets the model move to the patches, and the second drops those that slid. */
static const double THRESHOLDS[] = {4, 2};

/* The last fit takes the patches within so many median errors: far more than a pixel where a
 * picture is blurred, and far less where both are sharp. */
static const double SCATTER_WIDTH = 7, MIN_THRESHOLD = 0.1;

static affine_warp derivative_at(const mat3 *model, vec2 from, vec2 to)
{
    const double(*m)[3] = model->at;
    const double scale = 1 / map_point(model, from).z;
    return (affine_warp){
        {(float)((m[0][0] - to.x * m[2][0]) * scale), (float)((m[1][0] - to.y * m[2][0]) * scale)},
        {(float)((m[0][1] - to.x * m[2][1]) * scale), (float)((m[1][1] - to.y * m[2][1]) * scale)}};
}

/* Beyond an edge the tracker sees repeated pixels, which would pull a patch aside. */
static bool window_fits(const image *picture, vec2 centre)
{
    const double margin = PATCH_TRACKING.window / 2.0 + EDGE_SLACK;
    return centre.x >= margin && centre.x <= picture->width - 1 - margin && centre.y >= margin &&
           centre.y <= picture->height - 1 - margin;
}

/* Interpolation draws a track towards whole pixels, where corners lie, and that would hold the
 * model back. Over guesses at all fractions it cancels. */
static vec2 between_pixels(vec2 corner, int turn)
{
    const int column = turn % 4, row = turn / 4 % 4;
    return (vec2){rint(corner.x) + (column - 1.5) / 4, rint(corner.y) + (row - 1.5) / 4};
}

static void add_patch(patch_list *patches, vec2 start, vec2 guess, affine_warp warp)
{
    const int place = patches->count++;
    patches->starts[place][0] = (float)start.x;
    patches->starts[place][1] = (float)start.y;
    patches->guesses[place][0] = (float)guess.x;
    patches->guesses[place][1] = (float)guess.y;
    patches->warps[place] = warp;
}

void patches_choose(const features *a, const image pictures[2], const mat3 *model, patch_set *out)
{
    bool taken[MAX_PATCHES] = {false};
    out->from[0].count = out->from[1].count = 0;
    for (int i = 0; i < a->count; i++) {
        const vec2 in_a = printed_position(&a->corners[i]);
        const int cell = cell_holding(&pictures[0], in_a, PATCH_GRID_SIDE);
        if (taken[cell]) continue;
        const vec2 in_b = project_point(model, in_a);
        if (!window_fits(&pictures[0], in_a) || !window_fits(&pictures[1], in_b)) continue;
        taken[cell] = true;
        const affine_warp warp = derivative_at(model, in_a, in_b);
        if (fabsf(warp_determinant(warp)) <= MAX_GROWTH) {
            add_patch(&out->from[0], in_a, in_b, warp);
        } else {
            const vec2 guess = between_pixels(in_a, i);
            add_patch(&out->from[1], project_point(model, guess), guess, inverse_warp(warp));
        }
    }
}

static void add_found(const patch_list *patches, int side, pair_list *out)
{
    for (int i = 0; i < patches->count; i++) {
        if (patches->ends[i].lost) continue;
        const vec2 start = {patches->starts[i][0], patches->starts[i][1]};
        const vec2 end = {patches->ends[i].x, patches->ends[i].y};
        out->pairs[out->count++] = side ? (point_pair){end, start} : (point_pair){start, end};
    }
}

static int compare_doubles(const void *first, const void *second)
{
    const double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

/* Some pair is within the first threshold. */
static double threshold_by_scatter(pair_list list, const mat3 *model)
{
    const double widest = THRESHOLDS[0];
    double errors[MAX_PATCHES];
    size_t count = 0;
    for (int i = 0; i < list.count; i++) {
        errors[count] = squared_error(&homography_family, model, &list.pairs[i]);
        count += errors[count] <= widest * widest;
    }
    qsort(errors, count, sizeof *errors, compare_doubles);
    return fmin(fmax(SCATTER_WIDTH * sqrt(errors[count / 2]), MIN_THRESHOLD), widest);
}

double homography_aligned(const matched_views *views, const patch_set *patches, mat3 *model)
{
    point_pair pairs[MAX_PATCHES];
    pair_list aligned = {pairs, 0};
    for (int side = 0; side < 2; side++)
        add_found(&patches->from[side], side, &aligned);
    consensus found = {.model = *model};
    for (size_t i = 0; i < ARRAY_LEN(THRESHOLDS); i++)
        found = consensus_refitted(&homography_family, aligned, found.model, THRESHOLDS[i]);
    if (found.inliers < MIN_PATCHES) return INFINITY;
    const double threshold = threshold_by_scatter(aligned, &found.model);
    *model = consensus_refitted(&homography_family, aligned, found.model, threshold).model;
    return homography_uncertainty(views, aligned, model, THRESHOLDS[1]);
}
