/* The call that matches two images or sets of stored features, and fits a model. */
#include "core/option_table.h"
#include "engine/pair.h"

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

static status plan_match(struct call *call, problem *why)
{
    camera_choice choice;
    if (choose_camera(call, "camera", &choice, why) || pair_begin(call, "a", "b", why))
        return why->code;
    frame *sides = call->frames;
    json_text texts[2] = {0};
    if (check_side(&sides[0], &texts[0], why) || check_side(&sides[1], &texts[1], why))
        return why->code;
    if (recall_stored_sides(call, texts, why)) return why->code;
    const bool aligns =
        call->settings.model == MODEL_HOMOGRAPHY && !is_stored(&sides[0]) && !is_stored(&sides[1]);
    for (int i = 0; i < 2; i++)
        if (!is_stored(&sides[i]) && pair_find_features(&sides[i], &choice.wanted, aligns, why))
            return why->code;
    if (call->settings.model != MODEL_NONE) call->job->finish_on_worker = true;
    return check_descriptors_agree(call, why) ? why->code : pair_add_matching(call, 0, -1, 0, why);
}

static status collect_match(struct call *call, problem *why)
{
    match_result *out = &call->result.match;
    if (pair_collect(call, &out->pair, why)) return why->code;
    out->model.kind = MODEL_NONE;
    if (call->settings.model == MODEL_NONE) return STATUS_OK;

    const matched_views views = pair_views(call, 0);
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
