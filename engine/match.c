/* The call that matches two images or sets of stored features, and fits a model. */
#include "core/option_table.h"
#include "engine/pair.h"

static const call_input *input_of(const frame *side)
{
    return call_find_input(side->call, side->name);
}

static bool is_stored(const frame *side)
{
    return input_is_stored(input_of(side));
}

static status check_side(frame *side, json_text *text, problem *why)
{
    if (!is_stored(side)) return pair_load(side, why);
    return call_check_stored(side->call, input_of(side), text, why) ? blame_part(why, side->name)
                                                                    : STATUS_OK;
}

static status recall_side(frame *side, json_text text, problem *why)
{
    const struct call *call = side->call;
    feature_set *set = job_alloc(call->job, sizeof *set, why);
    if (!set) return why->code;
    reservation tree;
    if (job_reserve(call->job, text.tree_bytes, &tree, why)) return blame_part(why, side->name);
    const status result =
        call_read_stored(call, input_of(side), text, call_allocator(call), set, why);
    job_unreserve(call->job, tree);
    if (result) return blame_part(why, side->name);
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

static camera_query camera_of_side(const struct call *call, camera_query wanted, int side)
{
    if (wanted.file_count == 2 && cameras_go_by_position(&call->settings)) {
        wanted.files += side;
        wanted.file_count = 1;
    }
    return wanted;
}

static status plan_side(frame *side, camera_query wanted, problem *why)
{
    if (!side->stored && pair_find_features(side, &wanted, why)) return why->code;
    if (side->call->settings.model != MODEL_ESSENTIAL) return STATUS_OK;
    if (frame_calibrate(side, wanted, why) == STATUS_OK) return STATUS_OK;
    return why->code == STATUS_SIZE_MISMATCH ? blame_part(why, side->name) : why->code;
}

typedef struct fitting {
    verification state;
    model_view views[2];
} fitting;

/* The first turn takes all that it needs from the task's operations, since it replaces them. */
static bool verify(job_task *entry)
{
    fitting *self = entry->context;
    struct call *call = self->state.call;
    pair_result *pair = &call->result.match.pair;
    problem *why = &entry->failure;
    if (self->state.step == AFTER_MATCHING &&
        (pair_collect_sides(call, pair, why) ||
         model_view_of(&call->frames[0], &pair->sides[0], &self->views[0], why) ||
         model_view_of(&call->frames[1], &pair->sides[1], &self->views[1], why)))
        return false;
    return verification_advance(&self->state, &entry->task, why) == STATUS_OK && entry->task.count;
}

static status provide_picture(frame *side, model_view *out, problem *why)
{
    if (!frame_is_quick_to_repeat(side))
        return model_view_keep_picture(side, side->call->engine->device != NULL, out, why);
    out->picture = frame_before_upsampling(side)->result.picture;
    out->repeated = side;
    return STATUS_OK;
}

/* It leaves its verification as the call's progress. */
static status plan_fitting(struct call *call, problem *why)
{
    frame *sides = call->frames;
    const size_t corners = (size_t)sides[0].found->result.features.capacity;
    fitting *self =
        job_alloc(call->job, sizeof *self + verification_bytes(&call->settings, corners), why);
    if (!self) return why->code;
    *self = (fitting){.state = verification_in(self + 1, call, corners)};
    self->state.matches = call->matcher->result.matches;
    const bool aligns = self->state.patches && !sides[0].stored && !sides[1].stored;
    for (int i = 0; i < 2; i++) {
        self->state.views[i] = &self->views[i];
        if (aligns && provide_picture(&sides[i], &self->views[i], why)) return why->code;
    }
    call->progress = &self->state;
    call->job->finish_on_worker = true;
    call->job->tasks->follow_up = verify;
    call->job->tasks->context = self;
    return STATUS_OK;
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
    for (int i = 0; i < 2; i++)
        if (plan_side(&sides[i], camera_of_side(call, choice.wanted, i), why)) return why->code;
    if (check_descriptors_agree(call, why)) return why->code;
    call->matcher = pair_add_matching(call, pair_rule(call), why);
    if (!call->matcher) return why->code;
    return call->settings.model == MODEL_NONE ? STATUS_OK : plan_fitting(call, why);
}

static status collect_match(struct call *call, problem *why)
{
    match_result *out = &call->result.match;
    out->model.kind = MODEL_NONE;
    if (call->settings.model == MODEL_NONE) {
        if (pair_collect_sides(call, &out->pair, why)) return why->code;
        return pair_list_matches(call, call->matcher->result.matches, &out->pair, why);
    }
    if (call_check_outcome(call, why)) return why->code;
    const verification *state = call->progress;
    out->model = state->model;
    out->inliers = state->inliers;
    return pair_list_matches(call, verified_matches(state), &out->pair, why);
}

static const input_rules taken = {
    {{"a", .required = true}, {"b", .required = true}, {"camera", .repeats = true}},
    "a multipart form with 'a' and 'b', each an image or a stored features reply, and perhaps "
    "'camera'",
};

const call_type MATCH_CALL = {"/v1/match", &taken, false, plan_match, collect_match};
