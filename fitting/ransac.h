/* Seeded RANSAC with local optimisation, and the tests of its result. */
#pragma once

#include "fitting/pair_blocks.h"

typedef struct consensus {
    mat3 model;
    double cost; /* each pair adds 0 to 1: more the further it lies, and 1 beyond the threshold */
    int inliers;
} consensus;

consensus consensus_of(const model_family *family, pair_list list, mat3 model, double threshold);

/* Refits `model` on the pairs near it until that stops helping. */
consensus consensus_refitted(const model_family *family, pair_list list, mat3 model,
                             double threshold);

/* The same, but it also tries gathering pairs from further away first, which frees it from a poor
 * start. */
consensus consensus_regrown(const model_family *family, pair_list list, mat3 model,
                            double threshold);

/* Always in the same way. Any prefix is then a fair sample. */
void shuffle_pairs(pair_list list);

/* The best model found, which has no inliers if no sample gave one. `set` holds more pairs than a
 * sample. */
consensus ransac(const model_family *family, const search_set *set, double threshold);

/* True if random matches would hardly ever give any model as many inliers as `model` has: its
 * number of false alarms is below 1. `list` holds independent pairs in random order. */
bool model_is_meaningful(const model_family *family, pair_list list, const mat3 *model,
                         double threshold);

/* True if most inliers lie along one line in each view, and the others prove nothing. `list` is as
 * above, and `scratch` has room for as many pairs. */
bool rests_on_a_line(const matched_views *views, const model_family *family, pair_list list,
                     const mat3 *model, double threshold, point_pair *scratch);
