/* The call that rectifies a pair, matches along its rows and measures depth. */
#include "core/cancel.h"
#include "engine/pair.h"
#include "fitting/stereo_depth.h"

#include <float.h>

enum {
    BAND_MATCHING,
    ROW_ERROR_MATCHING
};

static const char *const map_names[] = {"left_map", "right_map"};

static status check_calibration_inputs(const struct call *call, problem *why)
{
    const bool has_rig = call->settings.camera[0] || call_find_input(call, "camera");
    const int mapped_sides = (call_find_input(call, map_names[0]) != NULL) +
                             (call_find_input(call, map_names[1]) != NULL);
    if (mapped_sides == (has_rig ? 0 : 2)) return STATUS_OK;
    return problem_set(why, STATUS_BAD_REQUEST,
                       "stereo needs one kind of calibration; send either a rig, as 'camera' parts "
                       "or camera=NAME, or both 'left_map' and 'right_map'");
}

/* With no size in the calibration, each image would be rectified for its own. */
static status check_sizes(const struct call *call, const rectification *rig, problem *why)
{
    const image *left = &call->frames[0].source->result.picture;
    const image *right = &call->frames[1].source->result.picture;
    if (!rig->size_assumed || (left->width == right->width && left->height == right->height))
        return STATUS_OK;
    return problem_set(
        why, STATUS_SIZE_MISMATCH,
        "the left image is %dx%d and the right one %dx%d, but the calibration states "
        "no sizes; send both at the size that the rig was calibrated for",
        left->width, left->height, right->width, right->height);
}

static status rectify_side(struct call *call, int index, problem *why)
{
    const bool has_maps = call_find_input(call, map_names[index]) != NULL;
    camera_choice choice;
    if (choose_camera(call, has_maps ? map_names[index] : "camera", &choice, why)) return why->code;
    if (!has_maps) choice.wanted.side = index ? RIG_RIGHT : RIG_LEFT;
    frame *side = &call->frames[index];
    if (pair_find_features(side, &choice.wanted, true, why)) return why->code;
    const rectification *rig = camera_view_rectification(side->view);
    if (!rig) return STATUS_OK;
    if (rig->vertical)
        return problem_set(
            why, STATUS_BAD_REQUEST,
            "one camera of this rig is above the other, but stereo matches along rows; rectify "
            "with /v1/image and view=left or right, then use /v1/match");
    return check_sizes(call, rig, why);
}

static status plan_stereo(struct call *call, problem *why)
{
    call->job->finish_on_worker = true;
    if (check_calibration_inputs(call, why) || pair_begin(call, "left", "right", why) ||
        pair_load(&call->frames[0], why) || pair_load(&call->frames[1], why) ||
        rectify_side(call, 0, why) || rectify_side(call, 1, why) ||
        pair_add_matching(call, BAND_MATCHING, (float)call->settings.band_px, 0, why))
        return why->code;
    return pair_add_matching(call, ROW_ERROR_MATCHING, ROW_ERROR_BAND, -INFINITY, why);
}

static void triangulate(stereo_result *out)
{
    const pair_result *pair = &out->pair;
    for (int i = 0; i < pair->matched.count; i++) {
        const keypoint *left = &pair->sides[0].found.corners[pair->matched.indices[i][0]];
        double point[3];
        const bool exists = stereo_point((const double *)out->rig->reprojection, left,
                                         out->disparities[i], point) &&
                            fabs(point[0]) + fabs(point[1]) + fabs(point[2]) < FLT_MAX;
        for (int axis = 0; axis < 3; axis++)
            out->points[i][axis] = exists ? (float)point[axis] : NAN;
    }
}

static status collect_stereo(struct call *call, problem *why)
{
    stereo_result *out = &call->result.stereo;
    out->rig = camera_view_rectification(call->frames[0].view);
    if (pair_collect_sides(call, &out->pair, why) ||
        pair_list_matches(call, call->matchings[BAND_MATCHING]->result.matches, &out->pair, why))
        return why->code;
    const size_t count = (size_t)out->pair.matched.count;
    out->points = job_alloc(call->job, count * (sizeof *out->points + sizeof(float)), why);
    if (!out->points) return why->code;
    out->disparities = (float *)(out->points + count);

    const matched_views near_rows = pair_views(call, BAND_MATCHING);
    const matched_views far_rows = pair_views(call, ROW_ERROR_MATCHING);
    stereo_disparities(&near_rows, out->disparities);
    out->row_error = (float)stereo_row_error(&far_rows);
    if (check_cancelled(why)) return why->code;
    if (out->rig) triangulate(out);
    return STATUS_OK;
}

static const input_rules taken = {
    {{"left", .required = true},
     {"right", .required = true},
     {"camera", .repeats = true},
     {"left_map", .repeats = true},
     {"right_map", .repeats = true}},
    "a multipart form with 'left' and 'right', and either 'camera' or both 'left_map' and "
    "'right_map'",
};

const call_type STEREO_CALL = {"/v1/stereo", &taken, true, plan_stereo, collect_stereo};
