/* Chooses a level's corners from candidates offered strongest first: greedy non-maximum suppression
 * within the minimum distance, then the grid and the quota. */
#pragma once

#include "core/arena.h"
#include "core/plan.h"

/* Cells take turns: a corner's round is the number of stronger ones in its cell. */
typedef struct grid_turns {
    int *cell_sizes, *round_sizes;
    int *rounds;    /* of each listed key */
    int total;      /* of round_sizes; listed keys beyond those have been displaced */
    int last_round; /* the highest with a corner */
} grid_turns;

typedef struct selection {
    const plan *layout;
    int width, height, quota;
    uint64_t *keys; /* strongest first */
    int count;
    uint64_t *blocked; /* with spacing, a bit for each pixel too near an accepted corner */
    int *disc_extents; /* the half-width of the blocked disc, by distance in rows */
    grid_turns grid;
} selection;

selection selection_take(arena *scratch, const plan *layout);

/* `quota` is at least 1. */
void selection_start(selection *chosen, int width, int height, int quota);

/* Before any offer, with spacing: keeps corners out of a track's radius, and gives it a turn of its
 * cell and a place of the quota, which must stay at least 1. */
void selection_avoid(selection *chosen, float x, float y, float radius_squared);

/* False if a candidate at this raster position can no longer change the result. */
bool selection_is_open_at(const selection *chosen, uint32_t place);

void selection_offer(selection *chosen, uint64_t key);

/* Whether no weaker candidate can change the result. */
bool selection_is_settled(const selection *chosen);

/* Leaves the result in `keys` and `count`. */
void selection_finish(selection *chosen);
