/* What /v1/match and /v1/stereo share: one task with two inputs, and their matches. */
#pragma once

#include "api/inputs.h"
#include "fitting/matched_views.h"

typedef struct matched_pair {
    const char *const *names; /* of the two parts, and of their members in the reply */
    feature_set sides[2];
    int count;
    int32_t (*indices)[2];
    int32_t *distances;
} matched_pair;

/* Check both sides before going on with either, so that a refusal is quick. */
status pair_attach_image(input_slot slot, const form *parts, const char *name, problem *why);

/* Asks for that image's corners, and with `keep_picture` for its pixels. */
status pair_want_corners(input_slot slot, const char *name, const camera_query *wanted,
                         bool keep_picture, problem *why);

/* Call it once both inputs are set up. */
status pair_add_matching(request *self, float band, float min_disparity, problem *why);

/* The results of the task and of its first matching. */
status pair_collect(request *self, const char *const names[2], matched_pair *out, problem *why);

matched_views pair_views(const request *self, int matching_index);

void describe_pair(document *doc, const matched_pair *pair);
