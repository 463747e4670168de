/* The call that rectifies a pair, and finds a disparity or a depth for every pixel of its left
 * view.
 */
#include "engine/disparity_files.h"
#include "engine/eye_check.h"
#include "formats/npy.h"
#include "formats/ply.h"

#include <float.h>

/* Rounding in a rectification must not move the search by a whole pixel. */
static const double ROUNDING_PX = 1e-6;

static bool is_cloud(const options *settings)
{
    return settings->disparity_format == DISPARITY_PLY;
}

static bool needs_depth(const options *settings)
{
    return settings->gives_depth || is_cloud(settings);
}

static status refuse_depth(const options *settings, problem *why)
{
    return problem_set(why, STATUS_BAD_REQUEST,
                       "%s needs the rig's calibration; send it as 'camera' parts, or name it with "
                       "camera=NAME (lookup maps will not do)",
                       is_cloud(settings) ? "format=ply" : "output=depth");
}

static status check_limits(const struct call *call, const image *view, problem *why)
{
    const engine_settings *limits = &call->engine->settings;
    const int count = call->settings.disparities;
    if (image_area(view) * (size_t)count > limits->max_disparity_volume)
        return problem_set(why, STATUS_TOO_LARGE,
                           "%dx%d pixels times %d disparities are past the limit of %zu; send a "
                           "smaller pair, lower disparities, or raise --max-disparity-volume",
                           view->width, view->height, count, limits->max_disparity_volume);
    const size_t bytes =
        image_area(view) * (is_cloud(&call->settings) ? PLY_POINT_BYTES : sizeof(float));
    if (bytes <= limits->max_dense_bytes) return STATUS_OK;
    return problem_set(why, STATUS_TOO_LARGE,
                       "the result for %dx%d pixels could have %zu bytes, past the limit of %zu; "
                       "send a smaller pair, or raise --max-dense-bytes",
                       view->width, view->height, bytes, limits->max_dense_bytes);
}

static status check_views(const struct call *call, problem *why)
{
    const image *left = &call->frames[LEFT_EYE].prepared->result.picture;
    const image *right = &call->frames[RIGHT_EYE].prepared->result.picture;
    if (left->width == right->width && left->height == right->height)
        return check_limits(call, left, why);
    return problem_set(why, STATUS_SIZE_MISMATCH,
                       "once rectified, the left view is %dx%d and the right one %dx%d; send a "
                       "calibration or maps that give both one size",
                       left->width, left->height, right->width, right->height);
}

/* All that can be refused from the headers is, before a lens map is built. */
static status prepare_views(struct call *call, problem *why)
{
    const options *settings = &call->settings;
    if (rig_load(call, is_cloud(settings), why)) return why->code;
    if (needs_depth(settings) && !settings->camera[0] && !call_find_input(call, "camera"))
        return refuse_depth(settings, why);
    const bool keeps_size = !call_find_input(call, "left_map");
    if ((keeps_size && check_limits(call, &call->frames[LEFT_EYE].source->result.picture, why)) ||
        rig_prepare(call, why))
        return why->code;
    if (needs_depth(settings) && !rig_geometry_of(call).rectified)
        return refuse_depth(settings, why);
    return check_views(call, why);
}

static disparity_search search_of(const struct call *call)
{
    const options *settings = &call->settings;
    const rig_geometry rig = rig_geometry_of(call);
    const double first = floor(rig.min_disparity + ROUNDING_PX);
    disparity_search search = {
        .min_disparity = (int)fmax(-MAX_DISPARITY_OFFSET, fmin(first, MAX_DISPARITY_OFFSET)),
        .count = settings->disparities,
        .is_vertical = rig.vertical,
        .fills_holes = settings->fill,
        .maps = {frame_feature_arguments(&call->frames[LEFT_EYE]).map,
                 frame_feature_arguments(&call->frames[RIGHT_EYE]).map},
    };
    if (needs_depth(settings)) {
        const double(*q)[4] = rig.rectified->reprojection;
        search.depth_factor = fmaxf((float)(q[2][3] / q[3][2]), FLT_MIN);
        /* All that a reversed rig finds lies behind it. */
        search.disparity_at_infinity = rig.reversed ? INFINITY : (float)rig.at_infinity;
    }
    return search;
}

static status plan_disparity(struct call *call, problem *why)
{
    if (prepare_views(call, why) || eye_check_plan(call, why) ||
        (is_cloud(&call->settings) && frame_keep_picture(&call->frames[LEFT_IN_COLOUR], why)))
        return why->code;
    const operation *left = call->frames[LEFT_EYE].prepared;
    const image *size = &left->result.picture;
    uint8_t *room = job_alloc(call->job, NPY_HEADER_BYTES + image_area(size) * sizeof(float), why);
    if (!room) return why->code;
    float *values = (void *)(room + NPY_HEADER_BYTES);
    call->result.disparity = (disparity_result){size->width, size->height, values,
                                                .rig = rig_geometry_of(call).rectified};
    task_disparity(&call->job->tasks[0].task, left, call->frames[RIGHT_EYE].prepared,
                   search_of(call), values);
    if (call->settings.disparity_format != DISPARITY_NPY) call->job->finish_on_worker = true;
    return STATUS_OK;
}

static status collect_disparity(struct call *call, problem *why)
{
    if (call_check_outcome(call, why) || eye_check_warn(call, why)) return why->code;
    switch (call->settings.disparity_format) {
    case DISPARITY_PNG:
        return disparity_to_png(call, why);
    case DISPARITY_PLY:
        return disparity_to_ply(call, &call->frames[LEFT_IN_COLOUR].prepared->result.picture, why);
    case DISPARITY_NPY:
        disparity_to_npy(call);
    }
    return STATUS_OK;
}

const call_type DISPARITY_CALL = {"/v1/disparity", &RIG_INPUTS, false, plan_disparity,
                                  collect_disparity};
