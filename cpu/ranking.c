#include "cpu/ranking.h"

enum {
    FEW_KEYS = 12
};

static void insertion_sort(uint64_t *keys, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        const uint64_t key = keys[i];
        size_t place = i;
        for (; place > 0 && keys[place - 1] < key; place--)
            keys[place] = keys[place - 1];
        keys[place] = key;
    }
}

/* The median of three keys from scattered places: regular images give regular runs of keys. */
static size_t choose_pivot(const uint64_t *keys, size_t count)
{
    uint64_t state = keys[0] + count;
    size_t at[3];
    for (int i = 0; i < 3; i++) {
        state = (state ^ state >> 29) * 0x9E3779B97F4A7C15ULL;
        at[i] = (size_t)((state >> 32) * count >> 32);
    }
    const bool first_is_lower = keys[at[0]] < keys[at[1]];
    if (first_is_lower == (keys[at[1]] < keys[at[2]])) return at[1];
    return first_is_lower == (keys[at[0]] < keys[at[2]]) ? at[2] : at[0];
}

/* Returns the pivot's place, or `count` if cancelled. The inner loop has no branch, as its
 * comparisons cannot be predicted. */
static size_t partition(uint64_t *keys, size_t count)
{
    const size_t chosen = choose_pivot(keys, count);
    const uint64_t pivot = keys[chosen];
    const size_t last = count - 1;
    keys[chosen] = keys[last];
    size_t higher = 0;
    size_t i = 0;
    do {
        for (const size_t end = min_size(i + KEYS_PER_POLL, last); i < end; i++) {
            const uint64_t key = keys[i];
            keys[i] = keys[higher];
            keys[higher] = key;
            higher += key > pivot;
        }
    } while (i < last && !cancelled());
    keys[last] = keys[higher];
    keys[higher] = pivot;
    return i < last ? count : higher;
}

void keys_split_at(uint64_t *keys, size_t count, size_t rank)
{
    while (count > FEW_KEYS) {
        const size_t place = partition(keys, count);
        if (place == rank || place == count) return;
        if (rank < place) {
            count = place;
        } else {
            keys += place + 1;
            count -= place + 1;
            rank -= place + 1;
        }
    }
    insertion_sort(keys, count);
}

void keys_sort(uint64_t *keys, size_t count)
{
    /* The larger side waits, so each waiting part is at most half the one below it. */
    struct part {
        uint64_t *keys;
        size_t count;
    } waiting[64];
    int depth = 0;
    waiting[depth].keys = keys;
    waiting[depth++].count = count;
    while (depth > 0) {
        struct part part = waiting[--depth];
        while (part.count > FEW_KEYS) {
            const size_t place = partition(part.keys, part.count);
            if (place == part.count) return;
            const struct part high = {part.keys, place};
            const struct part low = {part.keys + place + 1, part.count - place - 1};
            waiting[depth++] = high.count > low.count ? high : low;
            part = high.count > low.count ? low : high;
        }
        insertion_sort(part.keys, part.count);
    }
}
