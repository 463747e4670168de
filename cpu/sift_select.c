#include "cpu/sift_select.h"

#include "cpu/ranking.h"

enum {
    SPARE_POINTS = 256
};

static size_t cell_count(const sift_plan *layout)
{
    return (size_t)layout->grid_columns * (size_t)layout->grid_rows;
}

sift_selection sift_selection_take(arena *scratch, const sift_plan *layout, const image *mask)
{
    sift_selection chosen = {layout, mask, .capacity = 2 * layout->quota + SPARE_POINTS};
    const size_t capacity = (size_t)chosen.capacity;
    chosen.points = arena_take(scratch, capacity, sizeof(sift_point));
    chosen.sorted = arena_take(scratch, capacity, sizeof(sift_point));
    chosen.keys = arena_take(scratch, capacity, sizeof(uint64_t));
    chosen.cell_sizes = arena_take(scratch, cell_count(layout), sizeof(int));
    chosen.round_sizes = arena_take(scratch, cell_count(layout) ? capacity : 0, sizeof(int));
    return chosen;
}

void sift_selection_offer(sift_selection *chosen, const sift_point *point)
{
    if (point->key < chosen->floor || !sift_allows(chosen->layout, chosen->mask, point)) return;
    chosen->points[chosen->count++] = *point;
    if (chosen->count == chosen->capacity) sift_selection_settle(chosen);
}

/* Where `key` is among `count` falling keys. */
static int rank_of(uint64_t key, const uint64_t *keys, int count)
{
    int rank = 0;
    for (; count > 1; count -= count / 2)
        rank += keys[rank + count / 2] >= key ? count / 2 : 0;
    return rank;
}

/* Puts the `wanted` strongest in `sorted`, or returns false if cancelled. */
static bool sort_strongest(sift_selection *chosen, int wanted)
{
    uint64_t *keys = chosen->keys;
    for (int i = 0; i < chosen->count; i++)
        keys[i] = chosen->points[i].key;
    if (wanted < chosen->count) keys_split_at(keys, (size_t)chosen->count, (size_t)wanted);
    keys_sort(keys, (size_t)wanted);
    for (int i = 0; i < chosen->count; i++) {
        if (cancelled_at_key((size_t)i)) return false;
        const sift_point *point = &chosen->points[i];
        if (point->key >= keys[wanted - 1])
            chosen->sorted[rank_of(point->key, keys, wanted)] = *point;
    }
    return true;
}

static void take_turns(sift_selection *chosen)
{
    const sift_plan *layout = chosen->layout;
    const int count = chosen->count;
    memset(chosen->cell_sizes, 0, cell_count(layout) * sizeof(int));
    memset(chosen->round_sizes, 0, (size_t)count * sizeof(int));
    for (int i = 0; i < count; i++)
        chosen->round_sizes[chosen->cell_sizes[sift_cell(layout, &chosen->sorted[i])]++]++;
    for (int round = 0, room = layout->quota; round < count; round++) {
        chosen->round_sizes[round] = min_int(chosen->round_sizes[round], room);
        room -= chosen->round_sizes[round];
    }
    memset(chosen->cell_sizes, 0, cell_count(layout) * sizeof(int));
    chosen->count = 0;
    for (int i = 0; i < count; i++)
        if (chosen->round_sizes[chosen->cell_sizes[sift_cell(layout, &chosen->sorted[i])]++]-- > 0)
            chosen->points[chosen->count++] = chosen->sorted[i];
}

void sift_selection_settle(sift_selection *chosen)
{
    const sift_plan *layout = chosen->layout;
    const int wanted = cell_count(layout) ? chosen->count : min_int(chosen->count, layout->quota);
    if (!sort_strongest(chosen, wanted)) {
        chosen->count = 0;
        chosen->floor = UINT64_MAX;
    } else if (cell_count(layout)) {
        take_turns(chosen);
    } else {
        memcpy(chosen->points, chosen->sorted, (size_t)wanted * sizeof(sift_point));
        chosen->count = wanted;
        if (wanted == layout->quota) chosen->floor = chosen->keys[wanted - 1];
    }
}
