/* Which camera a request asks for. */
#pragma once

#include "api/request.h"

enum {
    FILE_NAME_BYTES = 64
};

/* `wanted` points into it, so it must not be copied. */
typedef struct camera_choice {
    camera_query wanted; /* with no size yet */
    calibration_file files[MAX_CALIBRATION_FILES];
    char names[MAX_CALIBRATION_FILES][FILE_NAME_BYTES];
} camera_choice;

/* Gathers the parts called `part_name` and the camera parameters. There may be no camera. */
status choose_camera(const request *self, const form *parts, const char *part_name,
                     camera_choice *out, problem *why);

static inline bool has_camera(const camera_query *wanted)
{
    return wanted->file_count || wanted->name;
}

status refuse_many_calibrations(problem *why);
