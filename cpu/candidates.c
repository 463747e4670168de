#include "cpu/candidates.h"

#include "cpu/ranking.h"

enum {
    /* Room in proportion to the image bounds the number of passes, whatever its size. */
    PIXELS_FOR_EACH_KEPT = 32,
    PIXELS_FOR_EACH_KEPT_ON_GRID = 10, /* one sparse cell makes it go through every candidate */
    FEWEST_KEPT = 64,
    KEPT_FOR_EACH_CORNER = 4
};

candidates candidates_take(arena *scratch, const plan *layout)
{
    const size_t area = (size_t)layout->levels[0].width * (size_t)layout->levels[0].height;
    size_t kept =
        area / (layout->grid_columns ? PIXELS_FOR_EACH_KEPT_ON_GRID : PIXELS_FOR_EACH_KEPT);
    for (int depth = 0; depth < layout->level_count; depth++) {
        const size_t quota = (size_t)layout->levels[depth].quota;
        kept = max_size(kept, min_size(KEPT_FOR_EACH_CORNER * quota, area));
    }
    kept += FEWEST_KEPT;
    return (candidates){.keys = arena_take(scratch, 2 * kept, sizeof(uint64_t)), .most_kept = kept};
}

void candidates_start(candidates *pool, size_t wanted)
{
    *pool = (candidates){
        .keys = pool->keys,
        .most_kept = pool->most_kept,
        .kept = min_size(wanted, pool->most_kept - FEWEST_KEPT) + FEWEST_KEPT,
        .ceiling = UINT64_MAX,
    };
    candidates_set_threshold(pool, -INFINITY);
}

bool candidates_resume(candidates *pool, const selection *chosen)
{
    if (pool->dropped <= pool->threshold) return false;
    pool->ceiling = pool->dropped + 1;
    pool->dropped = 0;
    pool->count = 0;
    pool->kept = pool->most_kept;
    pool->chosen = chosen;
    return true;
}

void candidates_drop_weakest(candidates *pool)
{
    keys_split_at(pool->keys, pool->count, pool->kept);
    pool->dropped = pool->keys[pool->kept];
    pool->count = pool->kept;
}

/* Keeps the keys that may yet be chosen, and returns how many. */
static size_t keep_open(uint64_t *keys, size_t count, uint64_t threshold, const selection *chosen)
{
    size_t kept = 0;
    for (size_t i = 0; i < count && !cancelled();)
        for (const size_t end = min_size(i + KEYS_PER_POLL, count); i < end; i++) {
            const uint64_t key = keys[i];
            keys[kept] = key;
            kept += key > threshold && selection_is_open_at(chosen, (uint32_t)key);
        }
    return kept;
}

/* Most candidates are never reached, so they are sorted a growing slice at a time. */
void candidates_offer(candidates *pool, selection *chosen)
{
    uint64_t *keys = pool->keys;
    size_t count = pool->count;
    for (size_t slice = (size_t)chosen->quota; count > 0; slice *= 2) {
        count = keep_open(keys, count, pool->threshold, chosen);
        slice = min_size(slice, count);
        if (slice < count) keys_split_at(keys, count, slice);
        keys_sort(keys, slice);
        for (size_t i = 0; i < slice; i++) {
            if (cancelled_at_key(i)) return;
            selection_offer(chosen, keys[i]);
            if (selection_is_settled(chosen)) return;
        }
        keys += slice;
        count -= slice;
    }
}
