/* The call that rectifies a pair, matches along its rows and measures depth. */
#include "core/cancel.h"
#include "engine/pair.h"
#include "engine/rig.h"
#include "fitting/stereo_depth.h"

#include <float.h>

enum {
    BAND_MATCHING,
    ROW_ERROR_MATCHING
};

static status plan_stereo(struct call *call, problem *why)
{
    call->job->finish_on_worker = true;
    if (rig_load(call, false, why) || rig_prepare(call, why)) return why->code;
    if (rig_geometry_of(call).vertical)
        return problem_set(
            why, STATUS_BAD_REQUEST,
            "one camera of this rig is above the other, but stereo matches along rows; rectify "
            "with /v1/image and view=left or right, then use /v1/match");
    for (frame *eye = call->frames; eye <= &call->frames[RIGHT_EYE]; eye++)
        if (frame_keep_picture(eye, why) || frame_find_features(eye, why)) return why->code;
    if (pair_add_matching(call, BAND_MATCHING, (float)call->settings.band_px, 0, why))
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
    out->rig = rig_geometry_of(call).rectified;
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

const call_type STEREO_CALL = {"/v1/stereo", &MASKED_RIG_INPUTS, true, plan_stereo, collect_stereo};
