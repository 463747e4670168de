/* One image of a call, on its way through the operations of a task. Private to this folder.
 * The functions come in the order in which they are called. */
#pragma once

#include "codec/mask_survey.h"
#include "engine/cameras.h"

typedef struct frame {
    struct call *call;
    job_task *entry;
    const char *name; /* of its input, where a call has two to blame; or NULL */
    int channels;     /* of the picture that is to be prepared */
    int exif_orientation;
    bool is_bgr, has_points;
    int sample_bytes;      /* of its source */
    int white;             /* the greatest that a sample of its input could be */
    sample_extent samples; /* measured where they have over 8 bits and no range is given */
    mask_survey survey;    /* of the mask that it took, unless that is on a device */
    features points;
    const feature_set *stored; /* in place of an image */
    const camera_view *view;   /* or NULL */
    operation *source, *mask, *prepared, *found;
} frame;

/* Gives the call `tasks` tasks with `each` frames in each. */
status call_add_frames(struct call *call, int tasks, int each, problem *why);

/* Reads only a file's header. */
status frame_load(frame *self, const call_input *input, bool in_colour, problem *why);

/* These take the call's `mask`, and its `points` to describe, if it has them. */
status frame_take_mask(frame *self, problem *why);
status frame_take_mask_and_points(frame *self, problem *why);

/* Applies the camera, if `wanted` has one, and checks the size that results against the limits and
 * the mask. Building a map takes long, so check all else in the call first. */
status frame_prepare(frame *self, const camera_query *wanted, problem *why);

/* Asks for the prepared picture on the host. */
status frame_keep_picture(frame *self, problem *why);

/* The prepared picture in the frame of the corners, for a tracker, which gains nothing by more. */
operation *frame_before_upsampling(const frame *self);

/* Has that picture on the host once the task has run, as the twin of a pyramid. */
status frame_keep_twin(const frame *self, image *out, problem *why);

/* Whether a device can make that picture again by itself, which costs less than keeping it. */
bool frame_is_quick_to_repeat(const frame *self);

/* Adds the operations that make it to the frame's task, which has been cleared. The frame has a
 * name. */
status frame_repeat(frame *self, problem *why);

/* Describes the frame's points if it has any, and otherwise detects. */
status frame_find_features(frame *self, problem *why);

feature_arguments frame_feature_arguments(const frame *self);

/* Loads, prepares and finds features. What is wrong with the image becomes its task's failure. What
 * is wrong with the calibration, or with the engine, fails the call. */
status frame_plan_among_many(frame *self, const call_input *input, const camera_query *wanted,
                             problem *why);

/* In place of all of the above. */
void frame_recall(frame *self, const feature_set *stored);

/* The failure of the call's only task, if it had one, with the input that is to blame. */
status call_check_outcome(const struct call *call, problem *why);

/* Adds the warnings of a call's frames to its own, unless each has a result to carry them. */
status call_warn_of_frames(struct call *call, problem *why);

/* With undistort=points this takes a while. */
status frame_collect_features(const frame *self, feature_set *out, problem *why);
