/* The stages that find one level's candidates and choose among them. A candidate is a 64-bit key
 * that sorts by rank: its score above, then y, then x. */
#pragma once

#include "core/plan.h"
#include "gpu/tile_list.h"

/* Tiles start at the allowed bounds' top, and at their left rounded down to a multiple of 4. */
enum {
    SCORE_WARPS = 4, /* one above the other, each with `strip_rows` rows */
    SCORE_TILE_WIDTH = 120,
    SCORE_HALO = 3,
    ANY_BLOCK_TILE_SIDE = 30,
    FAST_TILE_WIDTH = 124,
    FAST_TILE_HEIGHT = 30,
    RESCORE_THREADS = 128
};

/* It starts as zeros. */
typedef struct level_state {
    uint32_t candidate_count; /* may pass the capacity; the rest are then lost */
    int32_t strongest;        /* the bits of a float that is not negative */
    int chosen_count;
    int track_count; /* of those that a refill keeps, which take up as much of the quota */
} level_state;

typedef struct level_record {
    image pixels;
    region allowed;
    float scale;
    level_state *state;
    task_report *report;

    response_kind response;
    bool rescores;
    int block_size, fast_threshold;
    float harris_k;
    double quality;
    int strip_rows, rescore_blocks;
    uint64_t *candidates;
    uint32_t candidate_capacity;

    int quota;
    uint64_t *chosen;    /* strongest first */
    int chosen_capacity; /* the quota, unless a grid makes the last choice */
    int spacing, spacing_squared;
    uint32_t *buckets; /* with spacing: lists of the chosen by place, as index + 1 */
    uint32_t bucket_mask;
    /* One for each of the chosen: its list's next, or a SIFT point's cell; later its grid rank. */
    uint32_t *links;
    int grid_columns, grid_rows, upsample;
    int *tracks_in_cells; /* of a refill's grid, or NULL */
} level_record;

/* Whether the candidates of `area` depend on pixels beyond the image. */
SHARED_INLINE bool nears_edge(const image *pixels, const rect *area)
{
    return min_int(area->left, area->top) < SCORE_HALO ||
           min_int(pixels->width - area->right, pixels->height - area->bottom) < SCORE_HALO;
}

LAUNCHER launch_score(tile_list list);
LAUNCHER launch_score_guarded(tile_list list);
LAUNCHER launch_score_any_block(tile_list list);
LAUNCHER launch_fast(tile_list list);
LAUNCHER launch_shortlist(tile_list list);
LAUNCHER launch_rescore(tile_list list);
LAUNCHER launch_select(tile_list list);
LAUNCHER launch_grid(tile_list list);
