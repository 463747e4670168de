/* The minimum-distance rule for a slice of ranked candidates, one to a thread. Corners are listed
 * by square cells of twice the spacing, so all that can conflict with one lie in 2 by 2 cells. */
#pragma once

#include "gpu/ranking.cuh"

constexpr int SLICE_BUCKETS = BINS;

/* Lists link to a thread's index plus 1, and entry 0 ends them. */
struct slice_memory {
    uint16_t links[RANKING_THREADS + 1];
    uint8_t fates[RANKING_THREADS + 1];
};

struct neighbourhood {
    int x, y, spacing, spacing_squared;
    uint32_t own_cell, first_cell;

    /* Odd, and spreads the rows of cells over a table of any size. */
    static constexpr uint32_t ROW_STEP = 0x9E3779B1;

    DEVICE_INLINE neighbourhood(const level_record &level, uint64_t key)
        : x(key_x(key)), y(key_y(key)), spacing(level.spacing),
          spacing_squared(level.spacing_squared)
    {
        const uint32_t half_column = x / spacing;
        const uint32_t half_row = y / spacing;
        own_cell = (half_column / 2 + 1) + (half_row / 2 + 1) * ROW_STEP;
        first_cell = (half_column + 1) / 2 + (half_row + 1) / 2 * ROW_STEP;
    }

    DEVICE_INLINE uint32_t cell(int index) const
    {
        return first_cell + index % 2 + index / 2 * ROW_STEP;
    }

    DEVICE_INLINE bool conflicts(uint64_t key) const
    {
        const int across = min(abs(key_x(key) - x), spacing);
        const int down = min(abs(key_y(key) - y), spacing);
        return across * across + down * down < spacing_squared;
    }
};

DEVICE_INLINE bool clear_of_chosen(const level_record &level, const neighbourhood &place)
{
    uint32_t next[4];
    UNROLL
    for (int i = 0; i < 4; i++)
        next[i] = level.buckets[place.cell(i) & level.bucket_mask];
    const uint64_t *chosen = level.chosen;
    const uint32_t *links = level.links;
    /* The four lists advance together, so that their loads overlap. */
    while (next[0] | next[1] | next[2] | next[3]) {
        bool conflict = false;
        UNROLL
        for (uint32_t &link : next) {
            const uint32_t index = link ? link - 1 : 0;
            conflict |= place.conflicts(chosen[index]);
            const uint32_t following = links[index];
            link = link ? following : 0;
        }
        if (conflict) return false;
    }
    return true;
}

DEVICE_INLINE void list_as_chosen(const level_record &level, const neighbourhood &place, int index)
{
    level.links[index] = atomicExch(&level.buckets[place.own_cell & level.bucket_mask], index + 1U);
}

enum fate : uint8_t {
    UNDECIDED,
    ACCEPTED,
    REJECTED
};

/* The stronger candidates that conflict with one, as far as they are not yet rejected. */
struct rivals {
    static constexpr int BITS = 10;
    static constexpr int REMEMBERED = 6;
    static_assert(RANKING_THREADS == 1 << BITS);

    uint64_t threads = 0;
    int count = REMEMBERED + 1; /* with more than are remembered, each round searches again */
    bool any_accepted = false;

    DEVICE_INLINE void meet(uint32_t thread, uint8_t its_fate)
    {
        any_accepted |= its_fate == ACCEPTED;
        if (its_fate != UNDECIDED) return;
        threads = threads << BITS | thread;
        count++;
    }

    DEVICE_INLINE void search(const uint32_t *buckets, const slice_memory &slice,
                              const uint64_t *keys, const neighbourhood &place)
    {
        uint32_t next[4];
        UNROLL
        for (int i = 0; i < 4; i++)
            next[i] = buckets[place.cell(i) % SLICE_BUCKETS];
        count = 0;
        while (next[0] | next[1] | next[2] | next[3]) {
            UNROLL
            for (uint32_t &link : next) {
                const uint32_t other = min(link - 1, threadIdx.x);
                const bool matters = (other < threadIdx.x) & place.conflicts(keys[other]);
                const uint8_t its_fate = slice.fates[link];
                meet(other, matters ? its_fate : uint8_t{REJECTED});
                link = slice.links[link];
            }
        }
    }

    DEVICE_INLINE void review(const slice_memory &slice)
    {
        uint64_t rest = threads;
        const int remembered = count;
        count = 0;
        for (int i = 0; i < remembered; i++, rest >>= BITS)
            meet(rest % RANKING_THREADS, slice.fates[rest % RANKING_THREADS + 1]);
    }

    DEVICE_INLINE fate task_report() const
    {
        if (any_accepted) return REJECTED;
        return count ? UNDECIDED : ACCEPTED;
    }
};

/* Whether this thread's candidate survives the stronger ones of its slice. Each round decides at
 * least the strongest that is undecided, and the result is the serial rule's. */
DEVICE_INLINE bool survives_slice(ranking_memory &memory, const uint64_t *keys,
                                  const neighbourhood &place, bool competes)
{
    __shared__ slice_memory slice;
    if (!__syncthreads_or(competes)) return false;
    clear_bins(memory);
    fate mine = competes ? UNDECIDED : REJECTED;
    const uint32_t own = threadIdx.x + 1;
    if (own == 1) slice.links[0] = 0;
    slice.fates[own] = mine;
    if (competes)
        slice.links[own] =
            static_cast<uint16_t>(atomicExch(&memory.bins[place.own_cell % SLICE_BUCKETS], own));
    rivals found;
    while (__syncthreads_or(mine == UNDECIDED)) {
        if (mine == UNDECIDED) {
            if (found.count > rivals::REMEMBERED)
                found.search(memory.bins, slice, keys, place);
            else
                found.review(slice);
            mine = found.task_report();
        }
        __syncthreads();
        slice.fates[own] = mine;
    }
    return mine == ACCEPTED;
}

/* Empties the lists of the chosen. A barrier must follow before they are used. */
DEVICE_INLINE void clear_chosen(const level_record &level)
{
    for (uint32_t i = threadIdx.x; level.spacing && i <= level.bucket_mask; i += RANKING_THREADS)
        level.buckets[i] = 0;
}

/* Adds what survives of a slice of `keys` to the `chosen` so far. Returns whether this thread's key
 * did, if that is `present`. */
DEVICE_INLINE bool choose_spaced(const level_record &level, ranking_memory &memory,
                                 const uint64_t *keys, bool present, int &chosen)
{
    const uint64_t key = present ? keys[thread_index()] : 0;
    const neighbourhood place(level, key);
    const bool competes = present && (!chosen || clear_of_chosen(level, place));
    const bool survives = survives_slice(memory, keys, place, competes);
    const prefix_sum<int> sum = block_prefix_sum<int>(survives);
    const int index = chosen + sum.before;
    if (survives && index < level.chosen_capacity) {
        level.chosen[index] = key;
        list_as_chosen(level, place, index);
    }
    __syncthreads();
    chosen += sum.total;
    return survives;
}
