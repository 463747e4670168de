/* The search's loops over all pairs, four at a time in single precision. Every x86-64 and ARM64
 * processor has vectors of that width, so there is one version of each, with one result. */
#pragma once

#include "fitting/model_family.h"

enum {
    BLOCK_PAIRS = 4,
    MAX_SEARCH_PAIRS = 1000 /* only the last refits see more */
};

typedef float lanes __attribute__((vector_size(BLOCK_PAIRS * sizeof(float))));

/* Unused lanes hold NaN, which is near nothing. */
typedef struct pair_block {
    lanes ax, ay, bx, by;
} pair_block;

/* Pairs in random order, of which no two share a corner. */
typedef struct search_set {
    pair_list list;
    pair_block blocks[MAX_SEARCH_PAIRS / BLOCK_PAIRS];
} search_set;

/* Takes them from the start of `shuffled`. `room` is for as many pairs as that has. */
void search_set_fill(search_set *set, pair_list shuffled, point_pair *room);

typedef struct rough_score {
    float support; /* the number of pairs, less the consensus's cost */
    int inliers;
} rough_score;

/* Zeros as soon as the first pairs make it implausible that `model` has `rival_inliers`. */
rough_score search_set_score(const search_set *set, const model_family *family, const mat3 *model,
                             double threshold, int rival_inliers);

/* Right matches that are neighbours in one view are neighbours in the other. This orders the pairs
 * by how far that holds for each, the likeliest first, and returns how far it holds for all: in
 * standard deviations above chance. The set is not empty. */
double search_set_rank(const search_set *set, uint16_t order[MAX_SEARCH_PAIRS]);
