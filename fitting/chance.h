/* Tells a model that the scene supports from one that wrong matches support by luck. */
#pragma once

#include "fitting/model_family.h"

/* True if random matches would hardly ever give any model as many inliers as `model` has.
 * `list` is in random order; this overwrites its pairs. */
bool beats_chance(const model_family *family, pair_list list, const mat3 *model, double reach);
