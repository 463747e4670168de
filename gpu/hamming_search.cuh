/* Hamming distances between every two corners of two tiles. Each is computed once and serves both
 * directions. Neighbour keys are distinct and are merged by minimum, so order does not matter. */
#pragma once

#include "gpu/collective.cuh"
#include "gpu/match.h"

template <int WORDS>
DEVICE_INLINE void load_descriptor(const device_features &set, int index, uint32_t *descriptor)
{
    UNROLL
    for (int i = 0; i < WORDS; i += 4) {
        const uint4 words =
            __ldg(reinterpret_cast<const uint4 *>(set.descriptors + index * WORDS + i));
        descriptor[i] = words.x;
        descriptor[i + 1] = words.y;
        descriptor[i + 2] = words.z;
        descriptor[i + 3] = words.w;
    }
}

/* Counting bits is slow, so a full adder first turns three words into two. */
template <int WORDS>
DEVICE_INLINE int hamming(const uint32_t *a, const uint32_t *b)
{
    int distance = 0;
    UNROLL
    for (int i = 0; i < WORDS; i += 4) {
        const uint32_t p = a[i] ^ b[i];
        const uint32_t q = a[i + 1] ^ b[i + 1];
        const uint32_t r = a[i + 2] ^ b[i + 2];
        distance +=
            __popc(p ^ q ^ r) + 2 * __popc((p & q) | (r & (p | q))) + __popc(a[i + 3] ^ b[i + 3]);
    }
    return distance;
}

/* Returns a tag: the corner's index, or all ones if it takes no part, so that an OR spoils keys. */
template <int WORDS>
DEVICE_INLINE uint32_t load_tagged(const device_features &set, int index, uint32_t *descriptor)
{
    const int row = min(index, *set.count - 1);
    load_descriptor<WORDS>(set, row, descriptor);
    return row != index || set.corners[row].undescribed ? NO_NEIGHBOUR : index;
}

struct hamming_tile {
    alignas(16) uint32_t descriptors[MATCH_TILE_SIDE * MAX_HAMMING_BYTES / 4];
    /* Side by side, tags would be loaded four at a time, and the search be 5% slower. */
    uint32_t tags[MATCH_TILE_SIDE][3];

    template <int WORDS>
    DEVICE_INLINE void load(int slot, const device_features &set, int index)
    {
        tags[slot][0] = load_tagged<WORDS>(set, index, &descriptors[slot * WORDS]);
    }
};

constexpr int HAMMING_EACH = 2; /* corners of a, for each thread */

template <int WORDS>
struct hamming_seeker {
    uint32_t descriptor[WORDS];
    uint32_t tag, nearest = NO_NEIGHBOUR, second = NO_NEIGHBOUR;

    DEVICE_INLINE void load(const device_features &set, int index)
    {
        tag = load_tagged<WORDS>(set, index, descriptor);
    }

    DEVICE_INLINE void offer(uint32_t key)
    {
        second = min(second, max(nearest, key));
        nearest = min(nearest, key);
    }
};

/* A thread keeps its seekers in registers, and the tile's first `count` pass by in shared memory.
 * `nearest_back` has an entry for each of those. */
template <int WORDS>
DEVICE_INLINE void hamming_search(hamming_seeker<WORDS> (&seekers)[HAMMING_EACH],
                                  const hamming_tile &tile, int count, uint32_t *nearest_back)
{
    for (int group = 0; group < count; group += WARP) {
        uint32_t lane_back = NO_NEIGHBOUR;
        UNROLL
        for (int i = 0; i < WARP; i++) {
            const uint32_t *other = &tile.descriptors[(group + i) * WORDS];
            uint32_t back = NO_NEIGHBOUR;
            UNROLL
            for (int k = 0; k < HAMMING_EACH; k++) {
                const uint32_t key = neighbour_key(hamming<WORDS>(seekers[k].descriptor, other), 0);
                seekers[k].offer(key | tile.tags[group + i][0]);
                back = min(back, key | seekers[k].tag);
            }
            back = warp_min(back);
            if (i == warp_lane()) lane_back = back;
        }
        if (group + warp_lane() < count) atomicMin(&nearest_back[group + warp_lane()], lane_back);
    }
}
