/* The calls that find or describe features: in one image, in a batch, or at every pixel. */
#include "core/cancel.h"
#include "core/text.h"
#include "engine/frame.h"

enum {
    MOST_TEXT_BYTES = 512 << 10 /* one block writes it, while the rest of its batch waits */
};

/* Sets up the call's one frame, up to its prepared picture. */
static status prepare_only_image(struct call *call, problem *why)
{
    camera_choice choice;
    if (choose_camera(call, "camera", &choice, why) || call_add_frames(call, 1, 1, why) ||
        frame_load(call->frames, call_find_input(call, "image"), false, why) ||
        frame_take_mask_and_points(call->frames, why))
        return why->code;
    return frame_prepare(call->frames, &choice.wanted, why);
}

static status ask_for_text(struct call *call, feature_buffer *found, problem *why)
{
    const options *settings = &call->settings;
    if (!call->takes_text || !call->engine->device || call->frames->has_points ||
        settings->undistort_points)
        return STATUS_OK;
    feature_text text = {.fields = detected_fields(settings)};
    text.room = feature_text_room(text.fields, found->capacity, found->descriptor_bytes);
    if (text.room > MOST_TEXT_BYTES) return STATUS_OK;
    found->text = job_alloc(call->job, sizeof text, why);
    char *room =
        found->text ? job_alloc(call->job, (size_t)text.room + 2 * FEATURE_TEXT_MARGIN, why) : NULL;
    if (!room) return why->code;
    text.start = room + FEATURE_TEXT_MARGIN;
    *found->text = text;
    return STATUS_OK;
}

static status plan_features(struct call *call, problem *why)
{
    if (prepare_only_image(call, why) || frame_find_features(call->frames, why)) return why->code;
    feature_buffer *found = &call->frames->found->result.features;
    call_expect_corners(call, (size_t)found->capacity);
    return ask_for_text(call, found, why);
}

static status collect_features(struct call *call, problem *why)
{
    if (call_check_outcome(call, why)) return why->code;
    return frame_collect_features(call->frames, &call->result.features, why);
}

const input_rules SINGLE_IMAGE_INPUTS = {
    {{"image", .required = true},
     {.name = "mask"},
     {.name = "points"},
     {"camera", .repeats = true}},
    "an image as the body, or a multipart form with 'image' and perhaps 'mask', 'points' and "
    "'camera'",
};

const call_type FEATURES_CALL = {"/v1/features", &SINGLE_IMAGE_INPUTS, false, plan_features,
                                 collect_features};

static status check_corner_limit(const struct call *call, int images, problem *why)
{
    const int each = call->settings.max_corners;
    const size_t most = call->engine->settings.max_batch_corners;
    if ((size_t)images * (size_t)each <= most) return STATUS_OK;
    return problem_set(why, STATUS_TOO_LARGE,
                       "%d images with max_corners=%d are past a batch's limit of %zu corners; "
                       "split the batch, lower max_corners, or raise --max-batch-corners",
                       images, each, most);
}

static status plan_batch(struct call *call, problem *why)
{
    const int images = call_count_inputs(call, "image");
    camera_choice choice;
    if (check_corner_limit(call, images, why) || choose_camera(call, "camera", &choice, why) ||
        call_add_frames(call, images, 1, why))
        return why->code;
    frame *next = call->frames;
    for (const call_input *input = call->inputs; input < call->inputs + call->input_count; input++)
        if (text_is(input->name, "image") &&
            (check_cancelled(why) || frame_plan_among_many(next++, input, &choice.wanted, why)))
            return why->code;
    call->job->finish_on_worker = true;
    return STATUS_OK;
}

static status collect_batch(struct call *call, problem *why)
{
    batch_result *out = &call->result.batch;
    out->count = call->frame_count;
    out->images = job_alloc(call->job, (size_t)out->count * sizeof *out->images, why);
    if (!out->images) return why->code;
    for (int i = 0; i < out->count; i++) {
        const problem *failure = &call->frames[i].entry->failure;
        if (is_transient(failure->code)) { /* a result must depend on the call alone */
            *why = *failure;
            return why->code;
        }
        out->images[i] = (struct image_result){.failure = failure->code ? failure : NULL};
        if (!failure->code && frame_collect_features(&call->frames[i], &out->images[i].found, why))
            return why->code;
    }
    return STATUS_OK;
}

static const input_rules batch_inputs = {
    {{"image", .required = true, .repeats = true}, {"camera", .repeats = true}},
    "a multipart form with one or more 'image' parts and perhaps 'camera'",
};

const call_type BATCH_CALL = {"/v1/batch", &batch_inputs, true, plan_batch, collect_batch};

static status plan_dense(struct call *call, problem *why)
{
    if (prepare_only_image(call, why)) return why->code;
    const options *settings = &call->settings;
    const frame *only = call->frames;
    const image *size = &only->prepared->result.picture;
    const size_t bytes = dense_bytes(size->width, size->height, settings);
    uint8_t *room = job_alloc(call->job, DENSE_HEADROOM + bytes, why);
    if (!room) return why->code;
    call->result.dense = (dense_result){divide_up(size->height, settings->dense_stride),
                                        divide_up(size->width, settings->dense_stride),
                                        settings->descriptor_bytes, room + DENSE_HEADROOM};
    task_describe_densely(&only->entry->task, only->prepared, frame_feature_arguments(only),
                          call->result.dense.descriptors);
    return STATUS_OK;
}

static status collect_dense(struct call *call, problem *why)
{
    return call_check_outcome(call, why);
}

static const input_rules dense_inputs = {
    {{"image", .required = true}, {"camera", .repeats = true}},
    "an image as the body, or a multipart form with 'image' and perhaps 'camera'",
};

const call_type DENSE_CALL = {"/v1/dense", &dense_inputs, false, plan_dense, collect_dense};
