#include "codec/npy_array.h"
#include "core/cancel.h"
#include "core/text.h"
#include "engine/frame.h"

enum {
    FIRST_INPUT_ROOM = 4,
    MOST_ORDINARY_INPUTS = 2 * MAX_CALIBRATION_FILES + MAX_INPUT_NAMES,
    /* Each of these takes some tens of microseconds. */
    MOST_QUICK_CALIBRATION_BYTES = 16 << 10,
    MOST_QUICK_CORNERS = 6000
};

static const call_type *const TYPES[CALL_KIND_COUNT] = {
    [CALL_FEATURES] = &FEATURES_CALL,   [CALL_BATCH] = &BATCH_CALL, [CALL_IMAGE] = &IMAGE_CALL,
    [CALL_DENSE] = &DENSE_CALL,         [CALL_MATCH] = &MATCH_CALL, [CALL_STEREO] = &STEREO_CALL,
    [CALL_CAMERA] = &CAMERA_CALL,       [CALL_PAIRS] = &PAIRS_CALL, [CALL_TRACK] = &TRACK_CALL,
    [CALL_DISPARITY] = &DISPARITY_CALL,
};

const char *call_path(call_kind kind)
{
    return TYPES[kind]->path;
}

const char *call_usage(call_kind kind)
{
    return TYPES[kind]->inputs->usage;
}

bool call_may_lack_inputs(call_kind kind)
{
    return !TYPES[kind]->inputs->names[0].required;
}

const call_input *call_find_input(const struct call *call, const char *name)
{
    for (int i = 0; i < call->input_count; i++)
        if (text_is(call->inputs[i].name, name)) return &call->inputs[i];
    return NULL;
}

int call_count_inputs(const struct call *call, const char *name)
{
    int count = 0;
    for (int i = 0; i < call->input_count; i++)
        count += text_is(call->inputs[i].name, name);
    return count;
}

bool call_takes_many_images(const struct call *call)
{
    const input_rule *first = TYPES[call->kind]->inputs->names;
    return first->repeats && strcmp(first->name, "image") == 0;
}

static status check_name(const struct call *call, span name, problem *why)
{
    const input_rules *rules = TYPES[call->kind]->inputs;
    for (int i = 0; i < MAX_INPUT_NAMES && rules->names[i].name; i++) {
        const input_rule *rule = &rules->names[i];
        if (!text_is(name, rule->name)) continue;
        if (rule->repeats || !call_find_input(call, rule->name)) return STATUS_OK;
        return problem_set(why, STATUS_BAD_REQUEST, "part '%s' is given twice; send %s", rule->name,
                           rules->usage);
    }
    return problem_set(
        why, STATUS_BAD_REQUEST,
        "there is no part '%.*s' on this route; send %s; settings go in the query string",
        QUOTED(name), rules->usage);
}

size_t call_image_limit(const struct engine *engine, call_kind kind)
{
    if (kind == CALL_PAIRS) return engine->settings.max_pair_images;
    return kind == CALL_BATCH ? engine->settings.max_batch_images : 0;
}

static status check_image_count(const struct call *call, problem *why)
{
    const size_t most = call_image_limit(call->engine, call->kind);
    if (!most || (size_t)call_count_inputs(call, "image") <= most) return STATUS_OK;
    const bool is_batch = call->kind == CALL_BATCH;
    return problem_set(why, STATUS_TOO_LARGE,
                       "the %s has more than %zu images; split it, or raise --max-%s-images",
                       is_batch ? "batch" : "request", most, is_batch ? "batch" : "pair");
}

status call_add_input(struct call *call, call_input input, problem *why)
{
    /* For pairs, each image may have a calibration of its own. */
    const size_t images =
        call_image_limit(call->engine, call->kind) * (call->kind == CALL_PAIRS ? 2 : 1);
    if ((size_t)call->input_count == MOST_ORDINARY_INPUTS + images)
        return check_image_count(call, why) ? why->code : refuse_many_calibrations(why);
    if (check_name(call, input.name, why)) return why->code;
    if (call->input_count == call->input_room) {
        const int room = max_int(2 * call->input_room, FIRST_INPUT_ROOM);
        call_input *inputs = job_alloc(call->job, (size_t)room * sizeof *inputs, why);
        if (!inputs) return why->code;
        if (call->inputs) memcpy(inputs, call->inputs, (size_t)call->input_count * sizeof *inputs);
        call->inputs = inputs;
        call->input_room = room;
    }
    call->inputs[call->input_count++] = input;
    return STATUS_OK;
}

static status gather(struct call *call, problem *why)
{
    call->input_count = 0;
    if (call->client->gather(call, why)) return why->code;
    const input_rules *rules = TYPES[call->kind]->inputs;
    for (int i = 0; i < MAX_INPUT_NAMES; i++)
        if (rules->names[i].required && !call_find_input(call, rules->names[i].name))
            return problem_set(why, STATUS_BAD_REQUEST, "part '%s' is missing; send %s",
                               rules->names[i].name, rules->usage);
    call->is_gathered = true;
    return check_image_count(call, why);
}

static bool is_slow_list(const call_input *file)
{
    return (text_is(file->name, "points") || text_is(file->name, "guesses")) &&
           (!is_npy(file->file) || file->file.size > MOST_QUICK_CORNERS * sizeof(position_row));
}

static bool is_calibration(const call_input *file)
{
    return text_is(file->name, "camera") || text_is(file->name, "left_map") ||
           text_is(file->name, "right_map");
}

static bool has_slow_inputs(const struct call *call)
{
    size_t calibration_bytes = 0;
    for (const call_input *input = call->inputs; input < call->inputs + call->input_count;
         input++) {
        if (input->kind == INPUT_POINTS && input->points.count > MOST_QUICK_CORNERS) return true;
        if (input->kind != INPUT_FILE) continue;
        if (is_calibration(input))
            calibration_bytes += input->file.size;
        else if (is_slow_list(input) || input_is_stored(input))
            return true;
    }
    return calibration_bytes > MOST_QUICK_CALIBRATION_BYTES;
}

status call_needs_worker(struct call *call, problem *why)
{
    call->needs_worker = true;
    return problem_set(why, STATUS_INTERNAL, "the call needs a worker");
}

static status try_planning(struct call *call, problem *why)
{
    const call_type *type = TYPES[call->kind];
    if (!call->on_worker && type->plans_slowly) return call_needs_worker(call, why);
    if (!call->is_gathered && gather(call, why)) return why->code;
    if (!call->on_worker && has_slow_inputs(call)) return call_needs_worker(call, why);
    return type->plan(call, why);
}

static step_result plan(struct job *job, bool on_worker, problem *why)
{
    struct call *call = job->context;
    call->on_worker = on_worker;
    call->needs_worker = false;
    if (try_planning(call, why)) return call->needs_worker ? STEP_NEEDS_WORKER : STEP_FAILED;
    call->round++;
    return STEP_DONE;
}

static status finish(struct job *job, problem *why)
{
    struct call *call = job->context;
    const call_type *type = TYPES[call->kind];
    if ((type->collect && type->collect(call, why)) || check_cancelled(why) ||
        call_warn_of_frames(call, why))
        return why->code;
    return call->client->deliver(call, why);
}

static void release(struct job *job)
{
    call_release_views(job->context);
}

struct call *call_create(struct engine *engine, struct job *job, call_kind kind,
                         const options *settings, const call_client *client, problem *why)
{
    static const job_steps steps = {plan, finish, release};
    struct call *call = job_alloc(job, sizeof *call, why);
    if (!call) return NULL;
    *call = (struct call){engine, job, kind, *settings, .client = client};
    job->steps = &steps;
    job->context = call;
    job->timeout_ms = settings->timeout_ms;
    return call;
}

void call_expect_corners(struct call *call, size_t corners)
{
    if (corners > MOST_QUICK_CORNERS || call->settings.undistort_points)
        call->job->finish_on_worker = true;
}

status refuse_input_kind(const char *wanted, problem *why)
{
    return problem_set(why, STATUS_BAD_REQUEST, "this input is of the wrong kind; it must be %s",
                       wanted);
}

uint64_t new_features_id(void)
{
    static atomic_uint_fast64_t last;
    return atomic_fetch_add(&last, 1) + 1;
}
