/* What each kind of call provides to call.c, and what they all use. Private to this folder. */
#pragma once

#include "engine/call.h"
#include "formats/features.h"

enum {
    MAX_INPUT_NAMES = 7
};

typedef struct input_rule {
    const char *name; /* NULL ends the list */
    bool required;
    bool repeats;
} input_rule;

typedef struct input_rules {
    input_rule names[MAX_INPUT_NAMES];
    const char *usage;
} input_rules;

typedef struct call_type {
    const char *path;
    const input_rules *inputs;
    bool plans_slowly; /* whatever its inputs are */
    /* Makes a round of tasks. After call_needs_worker() it starts again, on a worker. */
    status (*plan)(struct call *call, problem *why);
    /* Completes the result once the tasks have ended; NULL if the plan has. */
    status (*collect)(struct call *call, problem *why);
} call_type;

extern const call_type FEATURES_CALL, BATCH_CALL, IMAGE_CALL, DENSE_CALL, MATCH_CALL, STEREO_CALL,
    CAMERA_CALL, PAIRS_CALL, TRACK_CALL, DISPARITY_CALL;

extern const input_rules SINGLE_IMAGE_INPUTS;

/* The first of that name, or NULL. */
const call_input *call_find_input(const struct call *call, const char *name);

/* Whether the call takes any number of images, each with a result of its own. */
bool call_takes_many_images(const struct call *call);

int call_count_inputs(const struct call *call, const char *name);

/* JSON is checked first, so that a refusal is quick, and then read. */
status call_check_json(const struct call *call, span content, json_shape shape, json_text *out,
                       problem *why);

/* Of any form. `describing` is NULL for points to track. */
status call_read_points(const struct call *call, const call_input *input, const options *describing,
                        features *out, problem *why);

/* For stored features of any form. `text` tells what reading them allocates, which is nothing
 * unless they are JSON. */
status call_check_stored(const struct call *call, const call_input *input, json_text *text,
                         problem *why);
status call_read_stored(const struct call *call, const call_input *input, json_text text,
                        allocator memory, feature_set *out, problem *why);

/* The file lies in the job's memory. */
status call_encode_image(struct call *call, image_format format, const image *picture, span *out,
                         problem *why);

/* For an input whose kind makes no sense under its name. `wanted` completes "it must be". */
status refuse_input_kind(const char *wanted, problem *why);

/* Sends the finishing step to a worker if delivering this many corners would take long. */
void call_expect_corners(struct call *call, size_t corners);
