#include "api/inputs.h"

#include "api/calibration_parts.h"
#include "api/problems.h"
#include "api/sent_features.h"

static status check_pixels(const request *owner, int width, int height, int upsample, problem *why)
{
    const size_t most = owner->service->limits.max_pixels;
    if ((size_t)width * (size_t)height <= most / (size_t)(upsample * upsample)) return STATUS_OK;
    return problem_set(why, STATUS_TOO_LARGE,
                       "the image is %dx%d%s, past the limit of %zu pixels; send a smaller one, or "
                       "raise --max-pixels",
                       width, height, upsample > 1 ? " and upsample=2 doubles each side" : "",
                       most);
}

static status check_dense_bytes(const request *owner, int width, int height, problem *why)
{
    const size_t bytes = dense_bytes(width, height, &owner->values.settings);
    const size_t most = owner->service->limits.max_dense_bytes;
    if (bytes <= most) return STATUS_OK;
    return problem_set(why, STATUS_TOO_LARGE,
                       "the dense reply would have %zu bytes, past the limit of %zu; raise "
                       "stride, lower descriptor_bytes, or raise --max-dense-bytes",
                       bytes, most);
}

/* The limits on the size after undistortion. A lookup map's may differ from the image's. */
static status admit_frame(const void *context, int width, int height, problem *why)
{
    const request *owner = context;
    if (check_pixels(owner, width, height, owner->values.settings.upsample, why)) return why->code;
    return owner->route == ROUTE_DENSE ? check_dense_bytes(owner, width, height, why) : STATUS_OK;
}

status input_attach_image(input_slot slot, span file, bool in_colour, problem *why)
{
    const request *owner = slot.owner;
    const options *settings = &owner->values.settings;
    const image *source = &slot_input(slot)->source;
    const int channels = in_colour || settings->filter != FILTER_NONE ? 3 : 1;
    if (job_attach_image(owner->work, slot.item, slot.index, file, channels,
                         !owner->values.ignore_exif, why))
        return why->code;
    return check_pixels(owner, source->width, source->height, settings->upsample, why);
}

static const camera_view **view_place(input_slot slot)
{
    return &slot.owner->views[slot.item - slot.owner->work->tasks][slot.index];
}

const camera_view *slot_view(input_slot slot)
{
    return slot.owner->views ? *view_place(slot) : NULL;
}

static status make_room_for_views(request *owner, problem *why)
{
    if (owner->views) return STATUS_OK;
    const size_t bytes = (size_t)owner->work->task_count * sizeof *owner->views;
    owner->views = job_alloc(owner->work, bytes, why);
    if (!owner->views) return why->code;
    memset(owner->views, 0, bytes);
    return STATUS_OK;
}

static status hold_view(input_slot slot, camera_query wanted, problem *why)
{
    request *owner = slot.owner;
    if (make_room_for_views(owner, why)) return why->code;
    const camera_view **place = view_place(slot);
    if (*place) return STATUS_OK; /* from the try on the HTTP thread */
    wanted.width = slot_input(slot)->source.width;
    wanted.height = slot_input(slot)->source.height;
    wanted.admit = admit_frame;
    wanted.context = owner;
    if (owner->on_worker) return camera_cache_get(owner->service->cameras, &wanted, place, why);
    *place = camera_cache_find(owner->service->cameras, &wanted);
    return *place ? STATUS_OK : request_needs_worker(owner, why);
}

static status check_mask_size(const task_input *input, problem *why)
{
    const image *mask = &input->mask;
    const int width = input_frame_width(input);
    const int height = input_frame_height(input);
    if (!mask->width || (mask->width == width && mask->height == height)) return STATUS_OK;
    return problem_set(why, STATUS_SIZE_MISMATCH,
                       "the mask is %dx%d, but the image is %dx%d once upright and undistorted; "
                       "send a mask of that size",
                       mask->width, mask->height, width, height);
}

status input_fix_frame(input_slot slot, const camera_query *wanted, problem *why)
{
    task_input *input = slot_input(slot);
    if (has_camera(wanted)) {
        if (hold_view(slot, *wanted, why)) return why->code;
        input->map = camera_view_map(slot_view(slot));
    }
    if (admit_frame(slot.owner, input_frame_width(input), input_frame_height(input), why))
        return why->code;
    return check_mask_size(input, why);
}

static status attach_mask(input_slot slot, span file, problem *why)
{
    const image *mask = &slot_input(slot)->mask;
    if (job_attach_mask(slot.owner->work, slot.item, slot.index, file,
                        !slot.owner->values.ignore_exif, why) ||
        check_pixels(slot.owner, mask->width, mask->height, 1, why))
        return blame_part(why, "mask");
    return STATUS_OK;
}

status input_want_detection(input_slot slot, problem *why)
{
    const options *settings = &slot.owner->values.settings;
    task_input *input = slot_input(slot);
    input->wanted = FEATURES_DETECTED;
    return features_allocate(slot.owner->work, settings->max_corners, settings->descriptor_bytes,
                             &input->found, why);
}

status input_want_features(input_slot slot, const form *parts, problem *why)
{
    const span *mask = form_find(parts, "mask");
    const span *points = form_find(parts, "points");
    if (mask && attach_mask(slot, *mask, why)) return why->code;
    if (!points) return input_want_detection(slot, why);
    task_input *input = slot_input(slot);
    input->wanted = FEATURES_AT_POINTS;
    return read_points(slot.owner, *points, &input->found, why) ? blame_part(why, "points")
                                                                : STATUS_OK;
}

status input_want_picture(input_slot slot, int channels, problem *why)
{
    task_input *input = slot_input(slot);
    const int upsample = slot.owner->values.settings.upsample;
    image *picture = &input->picture;
    picture->width = input_frame_width(input) * upsample;
    picture->height = input_frame_height(input) * upsample;
    picture->channels = channels;
    picture->stride = (ptrdiff_t)picture->width * channels;
    picture->pixels = job_alloc(slot.owner->work, image_area(picture) * (size_t)channels, why);
    return picture->pixels ? STATUS_OK : why->code;
}
