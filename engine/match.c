/* The call that matches two images or sets of stored features, and fits a model. */
#include "camera/camera_files.h"
#include "core/cancel.h"
#include "core/option_table.h"
#include "engine/pair.h"
#include "fitting/point_pairs.h"

static const call_input *input_of(const frame *side)
{
    return call_find_input(side->call, side->name);
}

static bool is_stored(const frame *side)
{
    const call_input *input = input_of(side);
    return input->kind == INPUT_FEATURES ||
           (input->kind == INPUT_FILE && looks_like_json(input->file));
}

static status check_side(frame *side, json_text *text, problem *why)
{
    if (!is_stored(side)) return pair_load(side, why);
    const call_input *input = input_of(side);
    if (input->kind == INPUT_FILE &&
        call_check_json(side->call, input->file, JSON_OBJECT_OF_LISTS, text, why))
        return blame_part(why, side->name);
    return STATUS_OK;
}

static status recall_side(frame *side, json_text text, problem *why)
{
    if (input_of(side)->kind == INPUT_FEATURES) {
        frame_recall(side, input_of(side)->stored);
        return STATUS_OK;
    }
    feature_set *set = job_alloc(side->call->job, sizeof *set, why);
    if (!set) return why->code;
    if (call_read_features(side->call, text, set, why)) return blame_part(why, side->name);
    frame_recall(side, set);
    return STATUS_OK;
}

/* Before any image is planned, since that follows a stored side. ORB is the default already. */
static status recall_stored_sides(struct call *call, const json_text texts[2], problem *why)
{
    for (int i = 0; i < 2; i++) {
        frame *side = &call->frames[i];
        if (!is_stored(side)) continue;
        if (recall_side(side, texts[i], why)) return why->code;
        if (side->stored->descriptor != DESCRIPTOR_ORB)
            options_follow(&call->settings, call->kind, side->stored);
    }
    return STATUS_OK;
}

/* A stored side brings its own kind of descriptor, and an image takes that of the options. */
static status check_descriptors_agree(const struct call *call, problem *why)
{
    descriptor_kind kinds[2];
    int sizes[2];
    for (int i = 0; i < 2; i++) {
        const frame *side = &call->frames[i];
        kinds[i] = side->stored ? side->stored->descriptor : call->settings.descriptor;
        sizes[i] = side->found->result.features.descriptor_bytes;
    }
    if (kinds[0] == kinds[1] && sizes[0] == sizes[1]) return STATUS_OK;
    return problem_set(why, STATUS_BAD_REQUEST,
                       "part 'a' has %d-byte %s descriptors, but part 'b' has %d-byte %s ones; "
                       "use the same detector, descriptor and descriptor_bytes for both",
                       sizes[0], descriptor_name(kinds[0]), sizes[1], descriptor_name(kinds[1]));
}

/* With an essential matrix, two calibrations are a's and b's, unless the options pick from them. */
static camera_query camera_of_side(const struct call *call, camera_query wanted, int side)
{
    if (call->settings.model == MODEL_ESSENTIAL && wanted.file_count == 2 && !wanted.camera_id &&
        wanted.side == RIG_NEITHER) {
        wanted.files += side;
        wanted.file_count = 1;
    }
    return wanted;
}

static status refuse_lookup_maps(problem *why)
{
    return problem_set(why, STATUS_BAD_REQUEST,
                       "model=essential needs a focal length and a principal point, which lookup "
                       "maps do not give; send a calibration file, or use model=fundamental");
}

static status check_calibrated(const camera_query *wanted, problem *why)
{
    if (has_camera(wanted))
        return camera_files_are_maps(wanted) ? refuse_lookup_maps(why) : STATUS_OK;
    return problem_set(why, STATUS_BAD_REQUEST,
                       "model=essential needs a calibration; send one 'camera' part for both "
                       "sides or one for each, or name one with camera=NAME");
}

/* Stored features have no picture to undistort, so they need only the lens and no map. */
static status hold_lens(frame *side, camera_query wanted, problem *why)
{
    wanted.points_only = true;
    if (side->stored->width && side->stored->height) {
        wanted.width = side->stored->width;
        wanted.height = side->stored->height;
    }
    if (call_hold_view(side->call, &wanted, &side->view, why))
        return why->code == STATUS_SIZE_MISMATCH ? blame_part(why, side->name) : why->code;
    return STATUS_OK;
}

static status plan_side(frame *side, camera_query wanted, bool aligns, problem *why)
{
    if (!side->stored && pair_find_features(side, &wanted, aligns, why)) return why->code;
    if (side->call->settings.model != MODEL_ESSENTIAL) return STATUS_OK;
    if (side->stored && hold_lens(side, wanted, why)) return why->code;
    mat3 matrix;
    return camera_view_matrix(side->view, &matrix) ? STATUS_OK : refuse_lookup_maps(why);
}

static status plan_match(struct call *call, problem *why)
{
    camera_choice choice;
    if (choose_camera(call, "camera", &choice, why) || pair_begin(call, "a", "b", why))
        return why->code;
    if (call->settings.model == MODEL_ESSENTIAL && check_calibrated(&choice.wanted, why))
        return why->code;
    frame *sides = call->frames;
    json_text texts[2] = {0};
    if (check_side(&sides[0], &texts[0], why) || check_side(&sides[1], &texts[1], why))
        return why->code;
    if (recall_stored_sides(call, texts, why)) return why->code;
    const bool aligns =
        call->settings.model == MODEL_HOMOGRAPHY && !is_stored(&sides[0]) && !is_stored(&sides[1]);
    for (int i = 0; i < 2; i++)
        if (plan_side(&sides[i], camera_of_side(call, choice.wanted, i), aligns, why))
            return why->code;
    if (call->settings.model != MODEL_NONE) call->job->finish_on_worker = true;
    return check_descriptors_agree(call, why) ? why->code : pair_add_matching(call, 0, -1, 0, why);
}

/* Copies a side's corners with those that match undistorted. The others, and any that the lens
 * cannot invert, are NaN. It starts from the printed positions, so that stored ones give the same.
 */
static status undistort_matched(struct call *call, int side, features *out, problem *why)
{
    const pair_result *pair = &call->result.match.pair;
    const features *raw = &pair->sides[side].found;
    *out = (features){.count = raw->count};
    out->corners = job_alloc(call->job, (size_t)raw->count * sizeof(keypoint), why);
    if (!out->corners) return why->code;
    for (int i = 0; i < raw->count; i++)
        out->corners[i] = (keypoint){.x = NAN, .y = NAN};
    for (int i = 0; i < pair->count && !cancelled(); i++) {
        const int index = pair->indices[i][side];
        vec2 point;
        if (camera_view_undistort_point(call->frames[side].view,
                                        printed_position(&raw->corners[index]), &point))
            out->corners[index] = (keypoint){.x = (float)point.x, .y = (float)point.y};
    }
    return check_cancelled(why);
}

/* `views` may then point into `undistorted`. */
static status calibrate_views(struct call *call, matched_views *views, features undistorted[2],
                              problem *why)
{
    camera_view_matrix(call->frames[0].view, &views->camera_a);
    camera_view_matrix(call->frames[1].view, &views->camera_b);
    if (!call->settings.undistort_points) return STATUS_OK;
    views->a = &undistorted[0];
    views->b = &undistorted[1];
    if (undistort_matched(call, 0, &undistorted[0], why)) return why->code;
    return undistort_matched(call, 1, &undistorted[1], why);
}

static status collect_match(struct call *call, problem *why)
{
    match_result *out = &call->result.match;
    if (pair_collect(call, &out->pair, why)) return why->code;
    out->model.kind = MODEL_NONE;
    if (call->settings.model == MODEL_NONE) return STATUS_OK;

    matched_views views = pair_views(call, 0);
    features undistorted[2];
    if (call->settings.model == MODEL_ESSENTIAL && calibrate_views(call, &views, undistorted, why))
        return why->code;
    out->inliers = job_alloc(call->job, (size_t)out->pair.count, why);
    reservation fitter;
    if (!out->inliers || job_reserve(call->job, model_fit_memory(out->pair.count), &fitter, why))
        return why->code;
    const status result = model_fit(&views, call->settings.model, call->settings.inlier_px,
                                    &out->model, out->inliers, why);
    job_unreserve(call->job, fitter);
    return result;
}

static const input_rules taken = {
    {{"a", .required = true}, {"b", .required = true}, {"camera", .repeats = true}},
    "a multipart form with 'a' and 'b', each an image or a stored features reply, and perhaps "
    "'camera'",
};

const call_type MATCH_CALL = {"/v1/match", &taken, false, plan_match, collect_match};
