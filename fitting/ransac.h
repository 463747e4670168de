/* Seeded random sampling with local optimisation. */
#pragma once

#include "fitting/model_family.h"

typedef struct consensus {
    mat3 model;
    double cost; /* each pair adds 0 to 1: more the further it lies, and 1 beyond reach */
    int inliers;
} consensus;

consensus consensus_of(const model_family *family, pair_list list, mat3 model, double reach);

/* Refits `model` on the pairs near it until that stops helping. */
consensus consensus_refitted(const model_family *family, pair_list list, mat3 model, double reach);

/* The best model found, which has no inliers if no sample gave one. `list` holds more pairs than a
 * sample, and is left shuffled, so that any prefix is a fair sample of it. */
consensus ransac(const model_family *family, pair_list list, double reach);
