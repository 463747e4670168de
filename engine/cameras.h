/* Which camera a call asks for, and the views that it holds. Private to this folder. */
#pragma once

#include "engine/call_types.h"

enum {
    FILE_NAME_BYTES = 64
};

/* `wanted` points into it, so it must not be copied. */
typedef struct camera_choice {
    camera_query wanted; /* with no size yet */
    calibration_file files[MAX_CALIBRATION_FILES];
    char names[MAX_CALIBRATION_FILES][FILE_NAME_BYTES];
} camera_choice;

/* Gathers the inputs called `name` and the camera options. There may be no camera. */
status choose_camera(const struct call *call, const char *name, camera_choice *out, problem *why);

/* Likewise, with that one input as the only calibration. */
status choose_own_camera(const struct call *call, const call_input *input, camera_choice *out,
                         problem *why);

static inline bool has_camera(const camera_query *wanted)
{
    return wanted->file_count || wanted->name;
}

status refuse_many_calibrations(problem *why);

/* Finds or builds a view, which the call then holds until its job is freed. */
status call_hold_view(struct call *call, const camera_query *wanted, const camera_view **out,
                      problem *why);

/* STATUS_TOO_LARGE if a map of that size could never fit beside what the call holds. */
status call_check_map_size(const struct call *call, int width, int height, problem *why);

/* For a camera whose file has four terms and names no model. `list` is as for call_warn(). */
status warn_of_assumed_lens(const struct call *call, warning **list, problem *why);

void call_release_views(struct call *call);
