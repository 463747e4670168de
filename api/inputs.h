/* Setting up one input of a task: its image, camera and mask, and room for what comes out. */
#pragma once

#include "api/feature_set.h"
#include "api/request.h"

/* Input `index` of a task of `owner`. */
typedef struct input_slot {
    request *owner;
    job_task *item;
    int index;
} input_slot;

static inline input_slot slot_of(request *owner, int task_index, int index)
{
    return (input_slot){owner, &owner->work->tasks[task_index], index};
}

static inline task_input *slot_input(input_slot slot)
{
    return &slot.item->work.inputs[slot.index];
}

/* Call this first. It reads only the file's header. */
status input_attach_image(input_slot slot, span file, bool in_colour, problem *why);

status input_want_detection(input_slot slot, problem *why);

/* Detects, or describes the form's `points`, under its `mask` if it has one. */
status input_want_features(input_slot slot, const form *parts, problem *why);

/* Attaches the camera, if `wanted` has one, and checks the size that results against the limits
 * and the mask. Building a map takes long, so check all else in the request first. */
status input_fix_frame(input_slot slot, const camera_query *wanted, problem *why);

/* These two come after input_fix_frame(). The view is NULL with no camera. */
const camera_view *slot_view(input_slot slot);
status input_want_picture(input_slot slot, int channels, problem *why);
