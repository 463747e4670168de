/* POST /v1/dense: the back end writes the descriptors straight into the reply. */
#include "api/calibration_parts.h"
#include "api/inputs.h"
#include "formats/npy.h"

static status want_dense(input_slot slot, problem *why)
{
    const options *settings = &slot.owner->values.settings;
    task_input *input = slot_input(slot);
    job *work = slot.owner->work;
    uint8_t *file = job_alloc(work, NPY_HEADER_BYTES + input_dense_bytes(input, settings), why);
    if (!file) return why->code;
    const int shape[] = {divide_up(input_frame_height(input), settings->dense_stride),
                         divide_up(input_frame_width(input), settings->dense_stride),
                         settings->descriptor_bytes};
    npy_write_header((char *)file, "|u1", shape, ARRAY_LEN(shape));
    input->dense = file + NPY_HEADER_BYTES;
    return STATUS_OK;
}

static status prepare(request *self, const form *parts, problem *why)
{
    camera_choice choice;
    if (choose_camera(self, parts, "camera", &choice, why) || request_add_tasks(self, 1, 1, why))
        return why->code;
    const input_slot slot = slot_of(self, 0, 0);
    if (input_attach_image(slot, *form_find(parts, "image"), false, why) ||
        input_fix_frame(slot, &choice.wanted, why))
        return why->code;
    return want_dense(slot, why);
}

static status finish(request *self, problem *why)
{
    if (request_outcome(self, NULL, why)) return why->code;
    const task_input *input = slot_input(slot_of(self, 0, 0));
    self->work->reply = (span){input->dense - NPY_HEADER_BYTES,
                               NPY_HEADER_BYTES + input_dense_bytes(input, &self->values.settings)};
    self->work->reply_type = "application/x-npy";
    return STATUS_OK;
}

static const form_rules taken = {
    {{"image", .required = true}, {"camera", .repeats = true}},
    "an image as the body, or a multipart form with 'image' and perhaps 'camera'",
    "image",
};

const route_handler dense_route = {"/v1/dense", &taken, prepare, finish};
