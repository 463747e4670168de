/* Matching, by Hamming distance and by squared Euclidean distance. */
#pragma once

#include <stdalign.h>

#include "core/match_sweep.h"
#include "gpu/tile_list.h"

enum {
    MATCH_TILE_SIDE = 256 /* corners of each set, or for METRIC_L2 of the set that seeks */
};

typedef struct device_features {
    const int *count;
    const keypoint *corners;
    const uint32_t *descriptors;
} device_features;

/* Every pair, by Hamming distance: match.cu */

typedef struct match_record {
    device_features a, b;
    int descriptor_bytes;
    double ratio;
    bool cross_check;
    uint32_t *nearest, *second; /* for each corner of a, as neighbour keys */
    uint32_t *nearest_back;     /* for each of b */
    match *matches;
} match_record;

LAUNCHER launch_match_clear(tile_list list);
LAUNCHER launch_match(tile_list list);
LAUNCHER launch_match_judge(tile_list list);

/* Every pair, by squared distance: match_l2.cu */

enum {
    L2_LEVELS = 64 /* the steps of distance by which the reverse search orders corners */
};

/* A dot product with a corner becomes the key `scale * product + bias`. */
typedef struct l2_terms {
    alignas(8) int32_t scale;
    int32_t bias;
} l2_terms;

/* For a corner of the second set, the two least distances of those whose nearest it is. */
typedef struct l2_claims {
    int32_t nearest, second;
    int is_listed; /* for the reverse search */
} l2_claims;

typedef struct l2_set {
    device_features found;
    l2_terms *terms;   /* padded to whole tiles */
    l2_claims *claims; /* to be cleared, or NULL */
} l2_set;

/* The other set is searched in parts, and each has a row of `capacity` results. */
typedef struct l2_results {
    best_two *found;
    int parts, capacity;
} l2_results;

/* A place in a list that is in order of levels. */
typedef struct l2_slot {
    int level, rank; /* the level is -1 for no place */
} l2_slot;

/* The reverse search. Partners are the corners of b that passed forwards, and rivals those of a. */
typedef struct l2_reverse {
    int *rival_counts, *partner_counts; /* for each level, from zeros */
    int *partner_total;
    l2_slot *rival_slots, *partner_slots; /* for each corner of a: its own, and its partner's */
    int *rival_places;                    /* likewise */
    uint32_t *rival_descriptors;
    l2_terms *rival_terms;
    int *partners, *rivals_needed; /* for each partner: its index, and how many it must meet */
    l2_results results;
} l2_reverse;

typedef struct l2_record {
    l2_set a, b;
    double ratio;
    bool cross_check;
    l2_results forward;
    l2_reverse reverse; /* only with the cross-check */
    match *matches;
} l2_record;

/* In the order in which they run. The first takes an l2_set. A search's tile is some seekers and a
 * part of the other set. */
LAUNCHER launch_l2_terms(tile_list list);
LAUNCHER launch_l2_forward(tile_list list);
LAUNCHER launch_l2_judge(tile_list list);
LAUNCHER launch_l2_gather(tile_list list);
LAUNCHER launch_l2_reverse(tile_list list);
LAUNCHER launch_l2_cross_check(tile_list list);

/* The pairs that a band or a guide allows, by either distance: match_gated.cu */

enum {
    SWEEP_BUCKETS = 1024, /* and one more for strays */
    GATED_TILE_CORNERS = 128
};

typedef struct swept_a {
    alignas(16) locus expected;
    int index;
} swept_a;

typedef struct swept_b {
    alignas(16) float x;
    float y;
    uint16_t first_bucket, end_bucket; /* the end counts on past the last if the range wraps */
    int index;
} swept_b;

/* A best_two that many warps update. `nearest` has the distance above the index. */
typedef struct shared_best {
    unsigned long long nearest;
    int second;
} shared_best;

typedef struct gated_side {
    device_features found;
    int16_t *buckets;  /* for each corner, or -1 */
    int *starts;       /* for each bucket in the list, then for the strays, and then its end */
    shared_best *best; /* for each corner */
} gated_side;

typedef struct gated_record {
    alignas(16) gated_side sides[2];
    swept_a *list_a;
    swept_b *list_b;
    matching rule;
    match_sweep sweep;
    int descriptor_bytes;
    int first_column, parts; /* of the search's tiles */
    match *matches;
} gated_record;

/* A tile's row is the side. */
LAUNCHER launch_gated_order(tile_list list);
/* A tile is some corners of b's list, and a part of their span. */
LAUNCHER launch_gated_hamming(tile_list list);
LAUNCHER launch_gated_l2(tile_list list);
LAUNCHER launch_gated_judge(tile_list list);

/* Counts of matches between previews: match_count.cu */

typedef struct count_record {
    l2_set a, b; /* with terms only for METRIC_L2 */
    int descriptor_bytes, columns;
    double ratio;
    bool cross_check;
    uint16_t *counts;
} count_record;

/* A tile's row is a preview of a, and its column one of b. */
LAUNCHER launch_previews_hamming(tile_list list);
LAUNCHER launch_previews_l2(tile_list list);
