/* Seeded RANSAC with local optimisation, and the a-contrario test of its result. */
#pragma once

#include "fitting/model_family.h"

typedef struct consensus {
    mat3 model;
    double cost; /* each pair adds 0 to 1: more the further it lies, and 1 beyond the threshold */
    int inliers;
} consensus;

consensus consensus_of(const model_family *family, pair_list list, mat3 model, double threshold);

/* Refits `model` on the pairs near it until that stops helping. */
consensus consensus_refitted(const model_family *family, pair_list list, mat3 model,
                             double threshold);

/* The best model found, which has no inliers if no sample gave one. `list` holds more pairs than a
 * sample, and is left shuffled, so that any prefix is a fair sample of it. */
consensus ransac(const model_family *family, pair_list list, double threshold);

/* True if random matches would hardly ever give any model as many inliers as `model` has: its
 * number of false alarms is below 1. `list` is in random order; this overwrites its pairs. */
bool model_is_meaningful(const model_family *family, pair_list list, const mat3 *model,
                         double threshold);
