/* A tracker remembers a frame and its points, and makes the call of /v1/track with them. */
#include "library/tracker.h"

#include "core/text.h"
#include "core/threads.h"

#include <stdlib.h>

static bool has_calibration(const cornerd_tracker *tracker)
{
    return tracker->calibration_count || tracker->settings.camera[0];
}

static status read_settings(cornerd_tracker *tracker, const cornerd_options *given, problem *why)
{
    options *settings = &tracker->settings;
    if (read_call_options(settings, CALL_TRACK, given, why)) return why->code;
    if (options_have(given, "refill") && !settings->refill)
        return problem_set(why, STATUS_BAD_REQUEST,
                           "a tracker finds all its points by refilling; leave refill out");
    settings->refill = true;
    if (!options_have(given, "thin")) settings->thin = true;
    if (!options_have(given, "undistort")) settings->undistort_points = has_calibration(tracker);
    return STATUS_OK;
}

/* It keeps the block at `owner`, so that a read which fails later leaks nothing. */
static void *take_from_heap(void *owner, size_t bytes, problem *why)
{
    void *block = malloc(max_size(bytes, 1));
    if (!block) refuse_for_memory(why);
    ((cornerd_input *)owner)->data = block;
    return block;
}

static status copy_calibration(cornerd_tracker *tracker, const named_input *input,
                               read_failure *failure)
{
    problem *why = &failure->why;
    const cornerd_input *given = &input->given;
    if (strcmp(input->name, "camera") != 0 ||
        (given->kind != CORNERD_INPUT_BYTES && given->kind != CORNERD_INPUT_PATH))
        return problem_set(why, STATUS_BAD_REQUEST,
                           "a tracker's options may attach only 'camera', as bytes or a path; a "
                           "mask and guesses come with each frame");
    struct engine *core = &tracker->engine->core;
    if (admit_input(core, input, why)) return why->code;
    cornerd_input *own = &tracker->calibrations[tracker->calibration_count++];
    own->kind = CORNERD_INPUT_BYTES;
    if (given->kind == CORNERD_INPUT_PATH) {
        span content = {0};
        const status result =
            read_file(core, (allocator){take_from_heap, own}, given->data, &content, failure);
        own->size = content.size;
        return result;
    }
    if (engine_check_body_size(core, given->size, why)) return why->code;
    void *copy = take_from_heap(own, given->size, why);
    if (!copy) return why->code;
    if (given->size) memcpy(copy, given->data, given->size);
    own->size = given->size;
    return STATUS_OK;
}

static status set_up(cornerd_tracker *tracker, const cornerd_options *given, read_failure *failure)
{
    problem *why = &failure->why;
    if (check_engine(tracker->engine, why)) return why->code;
    tracker->calibrations = calloc((size_t)given->attached_count + 1, sizeof(cornerd_input));
    if (!tracker->calibrations) return refuse_for_memory(why);
    for (int i = 0; i < given->attached_count; i++)
        if (copy_calibration(tracker, &given->attached[i], failure)) return why->code;
    if (read_settings(tracker, given, why)) return why->code;

    const size_t most = (size_t)tracker->settings.max_corners;
    tracker->ids = malloc(most * sizeof *tracker->ids);
    tracker->ages = malloc(most * sizeof *tracker->ages);
    tracker->positions = malloc(most * sizeof *tracker->positions);
    return tracker->ids && tracker->ages && tracker->positions ? STATUS_OK : refuse_for_memory(why);
}

cornerd_status cornerd_tracker_create(cornerd_engine *engine, const cornerd_options *settings,
                                      cornerd_tracker **out, cornerd_error *error)
{
    read_failure failure = {0};
    if (!out) {
        refuse_argument("`out`", &failure.why);
        return report_problem(&failure.why, 0, error);
    }
    const locale_t before = use_c_locale();
    *out = calloc(1, sizeof **out);
    if (*out) (*out)->engine = engine;
    if (*out ? set_up(*out, settings ? settings : &NO_OPTIONS, &failure)
             : refuse_for_memory(&failure.why)) {
        cornerd_tracker_destroy(*out);
        *out = NULL;
    }
    uselocale(before);
    return report_problem(&failure.why, failure.system_error, error);
}

void cornerd_tracker_destroy(cornerd_tracker *tracker)
{
    /* A hung GPU may yet come back to its last frame, so then it is never freed. */
    if (!tracker || atomic_load(&tracker->is_in_use)) return;
    for (int i = 0; i < tracker->calibration_count; i++)
        free((void *)tracker->calibrations[i].data);
    free(tracker->calibrations);
    free(tracker->ids);
    free(tracker->ages);
    free(tracker->positions);
    free(tracker->last.pixels.pixels);
    free(tracker->next.pixels.pixels);
    free(tracker);
}

static bool take_into_use(cornerd_tracker *tracker, problem *why)
{
    if (!tracker) {
        refuse_argument("`tracker`", why);
        return false;
    }
    if (!atomic_exchange(&tracker->is_in_use, true)) return true;
    problem_set(why, STATUS_BAD_REQUEST,
                "the tracker is busy with a frame; wait for that first, and give each "
                "camera a tracker of its own");
    return false;
}

static void add_input(cornerd_call *call, const char *name, cornerd_input given)
{
    call->inputs[call->input_count++] = (named_input){name, given};
}

static void fill_call(cornerd_call *call, cornerd_tracker *tracker, const cornerd_frame *given)
{
    call->tracker = tracker;
    call->settings = tracker->settings;
    add_input(call, "b", given->image);
    if (given->right.kind) add_input(call, "right", given->right);
    if (given->guesses.kind) add_input(call, "guesses", given->guesses);
    if (given->mask.kind) add_input(call, "mask", given->mask);
    for (int i = 0; i < tracker->calibration_count; i++)
        add_input(call, "camera", tracker->calibrations[i]);
}

static cornerd_call *submit_frame(cornerd_tracker *tracker, const cornerd_frame *given,
                                  cornerd_tracks **out, first_thread start)
{
    const size_t room =
        sizeof *given / sizeof(cornerd_input) + (size_t)(tracker ? tracker->calibration_count : 0);
    cornerd_call *call = call_allocate(CALL_TRACK, room, out);
    if (!call) return NULL;
    if (!out || !given) {
        refuse_argument(out ? "`frame`" : "`out`", &call->outcome);
    } else if (take_into_use(tracker, &call->outcome)) {
        fill_call(call, tracker, given);
        const locale_t before = use_c_locale();
        call_start(call, tracker->engine, start);
        uselocale(before);
    }
    return call;
}

cornerd_call *cornerd_submit_frame(cornerd_tracker *tracker, const cornerd_frame *frame,
                                   cornerd_tracks **out)
{
    return submit_frame(tracker, frame, out, START_HERE);
}

cornerd_status cornerd_tracker_update(cornerd_tracker *tracker, const cornerd_frame *frame,
                                      cornerd_tracks **out, cornerd_error *error)
{
    return cornerd_wait(submit_frame(tracker, frame, out, START_AND_RUN), error);
}

status tracker_gather(const cornerd_tracker *tracker, struct call *call, problem *why)
{
    const call_input frame = {span_of("a"), .kind = INPUT_KEPT_FRAME, .kept = &tracker->last};
    const call_input points = {span_of("points"), .kind = INPUT_POINTS,
                               .points = {tracker->positions[0], (size_t)tracker->count, 2}};
    return call_add_input(call, frame, why) ? why->code : call_add_input(call, points, why);
}

status tracker_keep_frame(cornerd_tracker *tracker, const struct call *call, problem *why)
{
    const kept_frame *made = &call->result.track.last;
    image room = tracker->next.pixels;
    if (room.width != made->pixels.width || room.height != made->pixels.height) {
        free(room.pixels);
        tracker->next = (kept_frame){0};
        room = made->pixels;
        room.stride = room.width;
        room.pixels = malloc(image_bytes(&room));
        if (!room.pixels) return refuse_for_memory(why);
    }
    image_copy(&room, &made->pixels);
    tracker->next = *made;
    tracker->next.pixels = room;
    return STATUS_OK;
}

void tracker_conclude(const cornerd_call *call)
{
    cornerd_tracker *tracker = call->tracker;
    const cornerd_tracks *tracks = call->result;
    if (tracks) {
        const size_t count = (size_t)tracks->count;
        tracker->count = tracks->count;
        memcpy(tracker->ids, tracks->ids, count * sizeof *tracker->ids);
        memcpy(tracker->ages, tracks->ages, count * sizeof *tracker->ages);
        memcpy(tracker->positions, tracks->positions, count * sizeof *tracker->positions);
        if (count && !tracks->ages[count - 1]) tracker->next_id = tracks->ids[count - 1] + 1;
        const kept_frame spare = tracker->last;
        tracker->last = tracker->next;
        tracker->next = spare;
        /* A later frame may lack its right one, and is still the rig's left. */
        if (tracks->disparities && has_calibration(tracker)) tracker->settings.view = RIG_LEFT;
    }
    atomic_store(&tracker->is_in_use, false);
}

static int compare_ids(const void *first, const void *second)
{
    const int64_t a = *(const int64_t *)first;
    const int64_t b = *(const int64_t *)second;
    return (a > b) - (a < b);
}

cornerd_status cornerd_tracker_drop(cornerd_tracker *tracker, const int64_t *ids, size_t count,
                                    cornerd_error *error)
{
    problem why = {0};
    if (count && !ids) {
        refuse_argument("`ids`", &why);
        return report_problem(&why, 0, error);
    }
    if (!take_into_use(tracker, &why)) return report_problem(&why, 0, error);
    for (size_t i = 0; i < count; i++) {
        const int64_t *found =
            bsearch(&ids[i], tracker->ids, (size_t)tracker->count, sizeof *ids, compare_ids);
        if (!found) continue;
        float *position = tracker->positions[found - tracker->ids];
        position[0] = position[1] = NAN;
    }
    atomic_store(&tracker->is_in_use, false);
    return report_problem(&why, 0, error);
}

cornerd_status cornerd_tracker_reset(cornerd_tracker *tracker, cornerd_error *error)
{
    problem why = {0};
    if (take_into_use(tracker, &why)) {
        tracker->count = 0;
        tracker->last.id = 0;
        atomic_store(&tracker->is_in_use, false);
    }
    return report_problem(&why, 0, error);
}
