/* The strongest candidates that one pass over a level has seen, in bounded memory. */
#pragma once

#include "core/score_math.h"
#include "cpu/select.h"

typedef struct candidates {
    uint64_t *keys; /* in no order */
    size_t count;
    size_t most_kept;        /* half the room in `keys` */
    size_t kept;             /* how many stay when this pass has twice as many */
    uint64_t ceiling;        /* this key and those above belong to earlier passes */
    uint64_t dropped;        /* the highest key dropped for want of room, or 0 */
    uint64_t threshold;      /* this key and those below are too weak in any pass */
    const selection *chosen; /* in later passes, what the earlier ones chose */
} candidates;

candidates candidates_take(arena *scratch, const plan *layout);

/* Starts a level's first pass, which holds on to at least its `wanted` strongest candidates. */
void candidates_start(candidates *pool, size_t wanted);

/* Starts another pass, for those that the last one dropped; false if there are none. */
bool candidates_resume(candidates *pool, const selection *chosen);

/* Offers them to `chosen`, strongest first, until it is settled. */
void candidates_offer(candidates *pool, selection *chosen);

void candidates_drop_weakest(candidates *pool);

/* Keys must be above this. It never falls during a pass. */
static inline uint64_t candidates_floor(const candidates *pool)
{
    return pool->dropped > pool->threshold ? pool->dropped : pool->threshold;
}

/* The lowest score that can enter from a raster position before `end`. */
static inline float candidates_least_score(const candidates *pool, uint32_t end)
{
    const uint64_t floor = candidates_floor(pool);
    const bool loses_ties = end <= (uint32_t)floor;
    return rank_key_score(floor + ((uint64_t)loses_ties << 32));
}

/* Rules out every score up to `score`. */
static inline void candidates_set_threshold(candidates *pool, float score)
{
    pool->threshold = rank_key(score, UINT32_MAX);
}

static inline void candidates_add(candidates *pool, float score, uint32_t place)
{
    const uint64_t key = rank_key(score, place);
    if (key <= candidates_floor(pool) || key >= pool->ceiling) return;
    if (pool->chosen && !selection_is_open_at(pool->chosen, place)) return;
    pool->keys[pool->count++] = key;
    if (pool->count == 2 * pool->kept) candidates_drop_weakest(pool);
}
