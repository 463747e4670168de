/* The call that gives the picture that the detector would see. */
#include "codec/encode.h"
#include "engine/draw.h"
#include "engine/frame.h"

static status plan_picture(struct call *call, problem *why)
{
    const options *settings = &call->settings;
    const bool in_colour = settings->color || settings->filter != FILTER_NONE;
    /* A detector needs grey, so the corners on a colour picture come from a second frame. */
    const int frames = in_colour && settings->draw ? 2 : 1;
    camera_choice choice;
    if (choose_camera(call, "camera", &choice, why) || call_add_frames(call, 1, frames, why))
        return why->code;

    const call_input *input = call_find_input(call, "image");
    frame *shown = &call->frames[0];
    frame *searched = &call->frames[frames - 1];
    if (frame_load(shown, input, in_colour, why) ||
        (searched != shown && frame_load(searched, input, false, why)) ||
        frame_take_mask_and_points(searched, why))
        return why->code;
    for (int i = 0; i < frames; i++)
        if (frame_prepare(&call->frames[i], &choice.wanted, why)) return why->code;
    call->job->finish_on_worker = true;
    if (settings->draw && frame_find_features(searched, why)) return why->code;
    return frame_keep_picture(shown, why);
}

static status collect_picture(struct call *call, problem *why)
{
    if (call_check_outcome(call, why)) return why->code;
    const image *picture = &call->frames[0].prepared->result.picture;
    call->result.picture = (picture_result){.pixels = *picture};
    const operation *found = call->frames[call->frame_count - 1].found;
    if (found) draw_corners(picture, &found->result.features.found, call->settings.upsample);
    return STATUS_OK;
}

status call_encode_image(struct call *call, image_format format, const image *picture, span *out,
                         problem *why)
{
    const size_t capacity = image_encoded_bound(format, picture);
    uint8_t *file = job_alloc(call->job, capacity, why);
    reservation encoder;
    if (!file || job_reserve(call->job, image_encode_working_bytes(format, picture), &encoder, why))
        return why->code;
    out->data = file;
    const status result = image_encode(format, picture, file, capacity, &out->size, why);
    job_unreserve(call->job, encoder);
    return result;
}

status call_encode_picture(struct call *call, problem *why)
{
    picture_result *result = &call->result.picture;
    return call_encode_image(call, call->settings.picture_format, &result->pixels, &result->file,
                             why);
}

const call_type IMAGE_CALL = {"/v1/image", &SINGLE_IMAGE_INPUTS, false, plan_picture,
                              collect_picture};
