/* The call that matches many images against each other. */
#include "core/text.h"
#include "engine/pairs.h"

/* With an essential matrix, several calibrations are the images' own, unless the options pick one.
 */
static status assign_cameras(pairs_work *work, problem *why)
{
    const struct call *call = work->call;
    const int cameras = call_count_inputs(call, "camera");
    if (cameras < 2 || !cameras_go_by_position(&call->settings)) return STATUS_OK;
    if (cameras != work->image_count)
        return problem_set(why, STATUS_BAD_REQUEST,
                           "there are %d 'camera' parts for %d images; send one for all of them, "
                           "or one for each, in their order",
                           cameras, work->image_count);
    pairs_image *next = work->images;
    for (const call_input *input = call->inputs; input < call->inputs + call->input_count; input++)
        if (text_is(input->name, "camera")) next++->camera = input;
    return STATUS_OK;
}

static status begin(struct call *call, problem *why)
{
    const int count = call_count_inputs(call, "image");
    pairs_work *work = job_alloc(call->job, sizeof *work, why);
    pairs_image *images = work ? job_alloc(call->job, (size_t)count * sizeof *images, why) : NULL;
    struct image_result *results =
        images ? job_alloc(call->job, (size_t)count * sizeof *results, why) : NULL;
    if (!results) return why->code;
    call->result.pairs = (pairs_result){.images = {count, results}};
    *work = (pairs_work){call, &call->result.pairs, images, .image_count = count};
    call->progress = work;
    for (const call_input *input = call->inputs; input < call->inputs + call->input_count;
         input++) {
        if (!text_is(input->name, "image")) continue;
        *results = (struct image_result){.was_stored = input_is_stored(input)};
        *images++ = (pairs_image){work, input, .result = results++};
    }
    call->job->finish_on_worker = true;
    if (assign_cameras(work, why) || pairs_choose(work, why)) return why->code;
    return pairs_read_stored(work, why);
}

static status check_round(pairs_work *work, problem *why)
{
    const problem *failure = atomic_load(&work->failure);
    const struct job *job = work->call->job;
    /* A result must depend on the call alone. */
    for (int i = 0; !failure && i < job->task_count; i++)
        if (is_transient(job->tasks[i].failure.code)) failure = &job->tasks[i].failure;
    if (!failure) return STATUS_OK;
    *why = *failure;
    return why->code;
}

/* For the rounds in which a failure is no image's fault. */
static status check_tasks(const pairs_work *work, problem *why)
{
    const struct job *job = work->call->job;
    for (int i = 0; i < job->task_count; i++) {
        if (job->tasks[i].failure.code == STATUS_OK) continue;
        *why = job->tasks[i].failure;
        return why->code;
    }
    return STATUS_OK;
}

enum {
    ROUND_STORED,
    ROUND_IMAGES,
    ROUND_VOTES,
    ROUND_MATCHES
};

static status plan_pairs(struct call *call, problem *why)
{
    pairs_work *work = call->progress;
    call->job->plans_again = call->round < ROUND_MATCHES;
    if (call->round == ROUND_STORED) return begin(call, why);
    if (call->round == ROUND_MATCHES) {
        if (check_tasks(work, why) || pairs_rank_neighbors(work, why) ||
            pairs_complete_choice(work, why))
            return why->code;
        return pairs_match(work, why);
    }
    if (check_round(work, why)) return why->code;
    pairs_note_failures(work);
    return call->round == ROUND_IMAGES ? pairs_find_features(work, why)
                                       : pairs_count_votes(work, why);
}

static status collect_pairs(struct call *call, problem *why)
{
    if (check_tasks(call->progress, why)) return why->code;
    pairs_result *out = &call->result.pairs;
    if (call->settings.model == MODEL_NONE) return STATUS_OK;
    int kept = 0;
    for (int i = 0; i < out->count; i++)
        if (out->pairs[i].model) out->pairs[kept++] = out->pairs[i];
    out->count = kept;
    return STATUS_OK;
}

static const input_rules taken = {
    {{"image", .required = true, .repeats = true}, {.name = "pairs"}, {"camera", .repeats = true}},
    "a multipart form with 'image' parts, each an image or stored features, and perhaps 'pairs' "
    "and 'camera'",
};

const call_type PAIRS_CALL = {"/v1/pairs", &taken, true, plan_pairs, collect_pairs};
