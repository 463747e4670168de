/* The call that rectifies a pair, matches along its rows, verifies that by tracking, and measures
 * depth. */
#include "engine/eye_check.h"
#include "engine/pair.h"
#include "fitting/stereo_depth.h"

#include <float.h>

/* Two TRACKs, each of a matching. The second one is wide enough to show a rig's faults. */
typedef struct stereo_steps {
    const operation *in_band, *anywhere_near;
} stereo_steps;

/* NULL on failure. */
static const operation *match_and_track(struct call *call, const operation *const pyramids[2],
                                        matching rule, problem *why)
{
    const operation *matched = pair_add_matching(call, rule, why);
    if (!matched) return NULL;
    tracked_point *room =
        job_alloc(call->job, (size_t)start_corners(matched)->capacity * sizeof *room, why);
    if (!room) return NULL;
    return task_track(&call->job->tasks->task, pyramids[LEFT_EYE], pyramids[RIGHT_EYE], matched,
                      STEREO_TRACKING, (flow_starts){0}, room);
}

static status plan_stereo(struct call *call, problem *why)
{
    if (rig_load(call, false, why) || rig_prepare(call, why) ||
        frame_find_features(&call->frames[LEFT_EYE], why) ||
        frame_find_features(&call->frames[RIGHT_EYE], why))
        return why->code;
    /* A match with its point takes about as long to deliver as a corner. */
    call_expect_corners(call, 3 * (size_t)call->settings.max_corners);
    stereo_steps *steps = job_alloc(call->job, sizeof *steps, why);
    if (!steps) return why->code;
    call->progress = steps;
    const operation *pyramids[2];
    for (int eye = LEFT_EYE; eye <= RIGHT_EYE; eye++)
        pyramids[eye] =
            task_build_pyramid(&call->job->tasks->task, frame_before_upsampling(&call->frames[eye]),
                               STEREO_TRACKING, 0);

    const rig_geometry rig = rig_geometry_of(call);
    matching rule = pair_rule(call);
    rule.is_vertical = rig.vertical;
    rule.band = ROW_ERROR_BAND;
    rule.min_disparity = -INFINITY;
    steps->anywhere_near = match_and_track(call, pyramids, rule, why);
    if (!steps->anywhere_near) return why->code;
    rule.band = (float)call->settings.band_px;
    rule.min_disparity = (float)rig.min_disparity;
    rule.has_max_disparity = true;
    rule.max_disparity = (float)rig.max_disparity;
    steps->in_band = match_and_track(call, pyramids, rule, why);
    return steps->in_band ? STATUS_OK : why->code;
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

static stereo_tracks tracks_of(const operation *tracked)
{
    const operation *matched = tracked->inputs[2];
    return (stereo_tracks){&start_corners(matched)->found, tracked->result.tracks.points,
                           matched->rule.is_vertical};
}

static status list_verified(struct call *call, const operation *tracked, const rig_geometry *rig,
                            problem *why)
{
    stereo_result *out = &call->result.stereo;
    const stereo_tracks tracks = tracks_of(tracked);
    const size_t most = (size_t)tracks.left->count;
    out->points = job_alloc(call->job, most * (sizeof *out->points + sizeof(float)), why);
    if (!out->points) return why->code;
    out->disparities = (float *)(out->points + most);
    match *matches = tracked->inputs[2]->result.matches;
    const stereo_limits limits = {call->settings.band_px, rig->min_disparity, rig->max_disparity};
    stereo_keep_verified(&tracks, limits, matches, out->disparities);
    return pair_list_matches(call, matches, &out->pair, why);
}

static status collect_stereo(struct call *call, problem *why)
{
    const stereo_steps *steps = call->progress;
    const rig_geometry rig = rig_geometry_of(call);
    stereo_result *out = &call->result.stereo;
    if (pair_collect_sides(call, &out->pair, why) || list_verified(call, steps->in_band, &rig, why))
        return why->code;
    out->rig = rig.rectified;
    if (out->rig) triangulate(out);

    const stereo_tracks wide = tracks_of(steps->anywhere_near);
    out->row_error = (float)stereo_row_error(
        &wide, &frame_before_upsampling(&call->frames[LEFT_EYE])->result.picture);
    /* A reversed rig has its own warning, and whoever asks for less than infinity expects it. */
    const bool is_swapped =
        !rig.reversed && (stereo_looks_swapped(&wide, fmin(rig.at_infinity, rig.min_disparity)) ||
                          eyes_fit_when_exchanged(call, steps->anywhere_near->inputs[2]));
    return is_swapped ? rig_warn_of_swapped_eyes(call, why) : STATUS_OK;
}

const call_type STEREO_CALL = {"/v1/stereo", &MASKED_RIG_INPUTS, false, plan_stereo,
                               collect_stereo};
