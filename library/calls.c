/* The calls of include/cornerd.h: checking their arguments, and handing out what comes of them. */
#include "core/threads.h"
#include "library/tracker.h"

#include <stdlib.h>

/* A call's own inputs, as opposed to those that its options attach. */
typedef struct call_arguments {
    call_kind kind;
    const char *names[2]; /* the first serves for all, if there is no second */
    const cornerd_input *inputs;
    size_t count;
    void *out;
} call_arguments;

cornerd_call *call_allocate(call_kind kind, size_t inputs, void *out)
{
    if (out) memcpy(out, &(void *){NULL}, sizeof(void *));
    cornerd_call *call = malloc(sizeof *call + inputs * sizeof(named_input));
    if (!call) return NULL;
    *call = (cornerd_call){.kind = kind,
                           .submitted = clock_now(),
                           .out = out,
                           .state = CALL_ENDED,
                           .ended = PTHREAD_COND_INITIALIZER};
    return call;
}

void call_start(cornerd_call *call, cornerd_engine *engine, first_thread start)
{
    if (check_engine(engine, &call->outcome)) return;
    for (size_t i = 0; i < call->input_count; i++)
        if (admit_input(&engine->core, &call->inputs[i], &call->outcome)) return;
    call->engine = engine;
    backlog_submit(call, start);
}

static status fill_call(cornerd_call *call, const call_arguments *asked,
                        const cornerd_options *given, problem *why)
{
    if (!asked->out) return refuse_argument("`out`", why);
    if (asked->count && !asked->inputs) return refuse_argument("`images`", why);
    if (read_call_options(&call->settings, asked->kind, given, why)) return why->code;
    call->encodes_picture = asked->kind == CALL_IMAGE && options_have(given, "format");
    call->keeps_on_device = given->keeps_on_device;
    for (size_t i = 0; i < asked->count; i++)
        call->inputs[call->input_count++] =
            (named_input){asked->names[asked->names[1] ? i : 0], asked->inputs[i]};
    for (int i = 0; i < given->attached_count; i++)
        call->inputs[call->input_count++] = given->attached[i];
    return STATUS_OK;
}

static cornerd_call *submit(cornerd_engine *engine, call_arguments asked,
                            const cornerd_options *given, first_thread start)
{
    if (!given) given = &NO_OPTIONS;
    /* One image past the limit is enough for the engine to refuse the call. */
    const size_t limit = engine ? call_image_limit(&engine->core, asked.kind) : 0;
    if (limit || !engine) asked.count = min_size(asked.count, limit + 1);
    cornerd_call *call =
        call_allocate(asked.kind, asked.count + (size_t)given->attached_count, asked.out);
    if (!call) return NULL;
    const locale_t before = use_c_locale();
    if (fill_call(call, &asked, given, &call->outcome) == STATUS_OK)
        call_start(call, engine, start);
    uselocale(before);
    return call;
}

/* Whether the call is on an engine that this process may wait for. */
static bool is_live(const cornerd_call *call)
{
    problem why;
    return call && call->engine && check_engine(call->engine, &why) == STATUS_OK;
}

cornerd_status cornerd_wait(cornerd_call *call, cornerd_error *error)
{
    problem why;
    if (!call) {
        refuse_for_memory(&why);
        return report_problem(&why, 0, error);
    }
    if (call->engine && check_engine(call->engine, &why)) return report_problem(&why, 0, error);
    /* A hung GPU may yet come back to the call, so then it is never freed. */
    if (call->engine && !backlog_wait(call, NEVER))
        return report_problem(&call->stop_reason, 0, error);
    const cornerd_status result = report_problem(&call->outcome, call->system_error, error);
    if (call->tracker) tracker_conclude(call);
    if (call->out) memcpy(call->out, &call->result, sizeof call->result);
    pthread_cond_destroy(&call->ended);
    free(call);
    return result;
}

bool cornerd_poll(cornerd_call *call, int milliseconds)
{
    return !is_live(call) ||
           backlog_wait(call, clock_now() + max_int(milliseconds, 0) * MILLISECOND) ||
           scheduler_hangs(call->engine->core.scheduler);
}

void cornerd_cancel(cornerd_call *call)
{
    if (is_live(call)) backlog_cancel(call);
}

static call_arguments images_for(call_kind kind, const cornerd_input *images, size_t count,
                                 void *out)
{
    return (call_arguments){kind, {"image"}, images, count, out};
}

static call_arguments match_of(const cornerd_input sides[2], void *out)
{
    return (call_arguments){CALL_MATCH, {"a", "b"}, sides, 2, out};
}

static call_arguments stereo_of(call_kind kind, const cornerd_input sides[2], void *out)
{
    if (sides[1].kind == CORNERD_INPUT_RIGHT_HALF) return images_for(kind, sides, 1, out);
    return (call_arguments){kind, {"left", "right"}, sides, 2, out};
}

static call_arguments track_of(const cornerd_input frames[2], void *out)
{
    return (call_arguments){CALL_TRACK, {"a", "b"}, frames, 2, out};
}

static cornerd_status run(cornerd_engine *engine, call_arguments asked,
                          const cornerd_options *given, cornerd_error *error)
{
    return cornerd_wait(submit(engine, asked, given, START_AND_RUN), error);
}

cornerd_status cornerd_find_features(cornerd_engine *engine, cornerd_input photo,
                                     const cornerd_options *settings, cornerd_features **out,
                                     cornerd_error *error)
{
    return run(engine, images_for(CALL_FEATURES, &photo, 1, out), settings, error);
}

cornerd_call *cornerd_submit_features(cornerd_engine *engine, cornerd_input photo,
                                      const cornerd_options *settings, cornerd_features **out)
{
    return submit(engine, images_for(CALL_FEATURES, &photo, 1, out), settings, START_HERE);
}

cornerd_status cornerd_find_batch(cornerd_engine *engine, const cornerd_input *images, size_t count,
                                  const cornerd_options *settings, cornerd_batch **out,
                                  cornerd_error *error)
{
    return run(engine, images_for(CALL_BATCH, images, count, out), settings, error);
}

cornerd_call *cornerd_submit_batch(cornerd_engine *engine, const cornerd_input *images,
                                   size_t count, const cornerd_options *settings,
                                   cornerd_batch **out)
{
    return submit(engine, images_for(CALL_BATCH, images, count, out), settings, START_HERE);
}

cornerd_status cornerd_prepare_image(cornerd_engine *engine, cornerd_input photo,
                                     const cornerd_options *settings, cornerd_picture **out,
                                     cornerd_error *error)
{
    return run(engine, images_for(CALL_IMAGE, &photo, 1, out), settings, error);
}

cornerd_call *cornerd_submit_image(cornerd_engine *engine, cornerd_input photo,
                                   const cornerd_options *settings, cornerd_picture **out)
{
    return submit(engine, images_for(CALL_IMAGE, &photo, 1, out), settings, START_HERE);
}

cornerd_status cornerd_describe_densely(cornerd_engine *engine, cornerd_input photo,
                                        const cornerd_options *settings, cornerd_dense **out,
                                        cornerd_error *error)
{
    return run(engine, images_for(CALL_DENSE, &photo, 1, out), settings, error);
}

cornerd_call *cornerd_submit_dense(cornerd_engine *engine, cornerd_input photo,
                                   const cornerd_options *settings, cornerd_dense **out)
{
    return submit(engine, images_for(CALL_DENSE, &photo, 1, out), settings, START_HERE);
}

cornerd_status cornerd_match(cornerd_engine *engine, cornerd_input a, cornerd_input b,
                             const cornerd_options *settings, cornerd_matches **out,
                             cornerd_error *error)
{
    return run(engine, match_of((cornerd_input[]){a, b}, out), settings, error);
}

cornerd_call *cornerd_submit_match(cornerd_engine *engine, cornerd_input a, cornerd_input b,
                                   const cornerd_options *settings, cornerd_matches **out)
{
    return submit(engine, match_of((cornerd_input[]){a, b}, out), settings, START_HERE);
}

cornerd_status cornerd_match_pairs(cornerd_engine *engine, const cornerd_input *images,
                                   size_t count, const cornerd_options *settings,
                                   cornerd_pairs **out, cornerd_error *error)
{
    return run(engine, images_for(CALL_PAIRS, images, count, out), settings, error);
}

cornerd_call *cornerd_submit_pairs(cornerd_engine *engine, const cornerd_input *images,
                                   size_t count, const cornerd_options *settings,
                                   cornerd_pairs **out)
{
    return submit(engine, images_for(CALL_PAIRS, images, count, out), settings, START_HERE);
}

cornerd_status cornerd_match_stereo(cornerd_engine *engine, cornerd_input left, cornerd_input right,
                                    const cornerd_options *settings, cornerd_stereo **out,
                                    cornerd_error *error)
{
    return run(engine, stereo_of(CALL_STEREO, (cornerd_input[]){left, right}, out), settings,
               error);
}

cornerd_call *cornerd_submit_stereo(cornerd_engine *engine, cornerd_input left, cornerd_input right,
                                    const cornerd_options *settings, cornerd_stereo **out)
{
    return submit(engine, stereo_of(CALL_STEREO, (cornerd_input[]){left, right}, out), settings,
                  START_HERE);
}

cornerd_status cornerd_find_disparity(cornerd_engine *engine, cornerd_input left,
                                      cornerd_input right, const cornerd_options *settings,
                                      cornerd_disparity **out, cornerd_error *error)
{
    return run(engine, stereo_of(CALL_DISPARITY, (cornerd_input[]){left, right}, out), settings,
               error);
}

cornerd_call *cornerd_submit_disparity(cornerd_engine *engine, cornerd_input left,
                                       cornerd_input right, const cornerd_options *settings,
                                       cornerd_disparity **out)
{
    return submit(engine, stereo_of(CALL_DISPARITY, (cornerd_input[]){left, right}, out), settings,
                  START_HERE);
}

cornerd_status cornerd_track(cornerd_engine *engine, cornerd_input a, cornerd_input b,
                             const cornerd_options *settings, cornerd_flow **out,
                             cornerd_error *error)
{
    return run(engine, track_of((cornerd_input[]){a, b}, out), settings, error);
}

cornerd_call *cornerd_submit_track(cornerd_engine *engine, cornerd_input a, cornerd_input b,
                                   const cornerd_options *settings, cornerd_flow **out)
{
    return submit(engine, track_of((cornerd_input[]){a, b}, out), settings, START_HERE);
}

cornerd_status cornerd_read_camera(cornerd_engine *engine, const cornerd_options *settings,
                                   cornerd_camera **out, cornerd_error *error)
{
    return run(engine, images_for(CALL_CAMERA, NULL, 0, out), settings, error);
}

cornerd_call *cornerd_submit_camera(cornerd_engine *engine, const cornerd_options *settings,
                                    cornerd_camera **out)
{
    return submit(engine, images_for(CALL_CAMERA, NULL, 0, out), settings, START_HERE);
}
