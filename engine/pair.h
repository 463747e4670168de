/* What matching and stereo share: one task with two frames, and their matches. */
#pragma once

#include "engine/verification.h"

/* Gives the call two frames, which are its inputs of these names. */
status pair_begin(struct call *call, const char *first, const char *second, problem *why);

/* Check both sides before going on with either, so that a refusal is quick. */
status pair_load(frame *side, problem *why);

/* Asks for that image's corners. */
status pair_find_features(frame *side, const camera_query *wanted, problem *why);

/* The call's rule, with no band, once both sides have features. */
matching pair_rule(const struct call *call);

/* NULL on failure. */
const operation *pair_add_matching(struct call *call, matching rule, problem *why);

status pair_collect_sides(struct call *call, pair_result *out, problem *why);

/* After that. */
status pair_list_matches(const struct call *call, const match *matches, pair_result *out,
                         problem *why);
