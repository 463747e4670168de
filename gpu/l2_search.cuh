/* A block's search by squared distance, from exact dot products on the integer tensor cores. For a
 * seeker s and a candidate c, |s|^2 - distance = 2 s.c - |c|^2, which fits 25 bits. A key holds
 * that above the candidate's place in its tile, so the greatest key is the nearest, lowest index
 * first. */
#pragma once

#include "gpu/collective.cuh"
#include "gpu/match.h"
#include "gpu/match_instructions.cuh"

constexpr int SEARCH_THREADS = 128;
constexpr int QUAD = 4;            /* lanes that share a descriptor, with a quarter each */
constexpr int QUADS = WARP / QUAD; /* also the side of a matrix product */
constexpr int WARP_SEEKERS = MATCH_TILE_SIDE / (SEARCH_THREADS / WARP);
constexpr int QUAD_SEEKERS = WARP_SEEKERS / QUADS;
constexpr int L2_VECTORS = L2_BYTES / sizeof(uint4);
constexpr int CANDIDATES = 64; /* in a tile */

/* On sm_90 the search just fits the registers of three blocks. For other devices, the compiler
 * spills unless it has more registers and less of the loop to reorder. */
#if __CUDA_ARCH__ == 900
constexpr int SEARCHES_PER_PROCESSOR = 3, MOST_UNROLLED = CANDIDATES / QUADS;
#else
constexpr int SEARCHES_PER_PROCESSOR = 2, MOST_UNROLLED = 2;
#endif

constexpr int PLACE_BITS = 7;
constexpr int EARLIER_TILE = (1 << PLACE_BITS) - 1; /* a place that wins every tie */
constexpr int NO_KEY = INT32_MIN;
static_assert(CANDIDATES <= EARLIER_TILE && MATCH_TILE_SIDE % CANDIDATES == 0);

/* It also reverses itself. */
DEVICE_INLINE int place_in_key(int column)
{
    return CANDIDATES - 1 - column;
}

DEVICE_INLINE l2_terms terms_of_nothing()
{
    return {0, NO_KEY};
}

DEVICE_INLINE l2_terms terms_at(int index, int squared_length)
{
    return {2 << PLACE_BITS, place_in_key(index % CANDIDATES) - (squared_length << PLACE_BITS)};
}

DEVICE_INLINE int squared_length_of(l2_terms terms)
{
    return -(terms.bias >> PLACE_BITS);
}

/* Descriptors and their terms. The first begins a tile. */
struct l2_rows {
    const uint4 *descriptors;
    const l2_terms *terms;
};

DEVICE_INLINE l2_rows rows_of(const l2_set &set, int first = 0)
{
    return {reinterpret_cast<const uint4 *>(set.found.descriptors) + first * L2_VECTORS,
            set.terms + first};
}

struct candidate_tile {
    uint4 descriptors[CANDIDATES][L2_VECTORS + 1]; /* the padding avoids bank conflicts */
    alignas(16) l2_terms terms[CANDIDATES];
};

/* Past the end of the set it repeats the last descriptor, which the terms there cancel. */
DEVICE_INLINE void start_loading(candidate_tile &tile, l2_rows from, int first, int count)
{
    const int vector = thread_index() % L2_VECTORS;
    UNROLL
    for (int step = 0; step < CANDIDATES; step += SEARCH_THREADS / L2_VECTORS) {
        const int row = step + thread_index() / L2_VECTORS;
        start_copy(&tile.descriptors[row][vector],
                   from.descriptors + (min(first + row, count - 1) * L2_VECTORS + vector));
    }
    const int term = 2 * thread_index();
    if (term < CANDIDATES) start_copy(&tile.terms[term], from.terms + first + term);
}

/* A lane's quarter of a descriptor. Any split gives the same products if both sides use it. */
struct quarter {
    uint2 pieces[4];
};

DEVICE_INLINE quarter load_quarter(const uint4 *descriptor)
{
    const uint4 *mine = descriptor + 2 * (warp_lane() % QUAD);
    const uint4 low = mine[0];
    const uint4 high = mine[1];
    return {{{low.x, low.y}, {low.z, low.w}, {high.x, high.y}, {high.z, high.w}}};
}

/* A lane sees two of every eight candidates, and keeps the two greatest of their keys. */
struct seeker {
    quarter descriptor;
    int nearest, second;
    int *index; /* in shared memory, since it is seldom used and registers are scarce */

    DEVICE_INLINE void offer(int key, int other_key)
    {
        const int greater = max(key, other_key);
        second = __vimax3_s32(second, min(key, other_key), min(nearest, greater));
        nearest = max(nearest, greater);
    }

    DEVICE_INLINE void finish_tile(int first)
    {
        const int place = nearest & EARLIER_TILE;
        if (place != EARLIER_TILE) *index = first + place_in_key(place);
        nearest |= EARLIER_TILE;
    }
};

DEVICE_INLINE void search_columns(seeker (&seekers)[QUAD_SEEKERS], const candidate_tile &tile,
                                  int first)
{
    const quarter candidate = load_quarter(tile.descriptors[first + warp_lane() / QUAD]);
    const l2_terms left = tile.terms[first + 2 * (warp_lane() % QUAD)];
    const l2_terms right = tile.terms[first + 2 * (warp_lane() % QUAD) + 1];
    int2 products[QUAD_SEEKERS / 2][2] = {};
    UNROLL
    for (int piece = 0; piece < 4; piece++) {
        UNROLL
        for (int k = 0; k < QUAD_SEEKERS; k += 2)
            mma_m16n8k32(products[k / 2], seekers[k].descriptor.pieces[piece],
                         seekers[k + 1].descriptor.pieces[piece], candidate.pieces[piece]);
    }
    UNROLL
    for (int k = 0; k < QUAD_SEEKERS; k++)
        seekers[k].offer(left.scale * products[k / 2][k % 2].x + left.bias,
                         right.scale * products[k / 2][k % 2].y + right.bias);
}

/* A warp keeps its seekers in registers, while tiles of candidates pass by in shared memory. */
template <int UNROLLED>
DEVICE_INLINE void search_tiles(seeker (&seekers)[QUAD_SEEKERS], bool is_idle, l2_rows among,
                                int first, int end)
{
    __shared__ candidate_tile tiles[2];
    if (first < end) start_loading(tiles[0], among, first, end);
    for (int turn = 0; first < end; first += CANDIDATES, turn ^= 1) {
        finish_copies(); /* Every warp has now also left the other tile. */
        if (first + CANDIDATES < end)
            start_loading(tiles[turn ^ 1], among, first + CANDIDATES, end);
        if (is_idle) continue;
#ifdef __CUDA_ARCH__
#pragma unroll UNROLLED
#endif
        for (int column = 0; column < CANDIDATES; column += QUADS)
            search_columns(seekers, tiles[turn], column);
        UNROLL
        for (int k = 0; k < QUAD_SEEKERS; k++)
            seekers[k].finish_tile(first);
    }
}

DEVICE_INLINE int distance_of(int key, l2_terms from)
{
    const bool exists = from.scale && key > (NO_KEY | EARLIER_TILE);
    return exists ? squared_length_of(from) - (key >> PLACE_BITS) : NO_DISTANCE;
}

/* Joins what the lanes of a quad have found. */
DEVICE_INLINE best_two neighbours_of(const seeker &from, l2_terms terms)
{
    best_two found = {*from.index, distance_of(from.nearest, terms),
                      distance_of(from.second, terms)};
    UNROLL
    for (int apart = 1; apart < QUAD; apart *= 2)
        found = best_two_merge(found, {__shfl_xor_sync(ALL_LANES, found.index, apart),
                                       __shfl_xor_sync(ALL_LANES, found.nearest, apart),
                                       __shfl_xor_sync(ALL_LANES, found.second, apart)});
    return found;
}

/* Which rows seek: the first `count` of `indices`, or without those of all. */
struct seeker_list {
    l2_rows rows;
    const int *indices;
    int count;

    /* Past the end, the last is repeated. */
    DEVICE_INLINE int index_at(int place) const
    {
        const int within = min(place, count - 1);
        return indices ? indices[within] : within;
    }
};

/* The block takes MATCH_TILE_SIDE seekers from `first_place` on, and leaves what they find in
 * `results`, at their indices. */
struct search_share {
    seeker_list listed;
    int first_place;
    best_two *results;

    DEVICE_INLINE int warp_place() const
    {
        return first_place + warp_index() * WARP_SEEKERS;
    }

    DEVICE_INLINE int quad_place(int k) const
    {
        return warp_place() + k * QUADS + warp_lane() / QUAD;
    }
};

DEVICE_INLINE void store_results(const search_share &share, const seeker (&seekers)[QUAD_SEEKERS])
{
    UNROLL
    for (int k = 0; k < QUAD_SEEKERS; k++) {
        const int index = share.listed.index_at(share.quad_place(k));
        const best_two found = neighbours_of(seekers[k], share.listed.rows.terms[index]);
        if (share.quad_place(k) < share.listed.count && warp_lane() % QUAD == 0)
            share.results[index] = found;
    }
}

/* Searches the rows from `first` up to `end`. A barrier must come between two searches. */
template <int UNROLLED = MOST_UNROLLED>
DEVICE_INLINE void l2_search(const search_share &share, l2_rows among, int first, int end)
{
    __shared__ int nearest_indices[QUAD_SEEKERS][SEARCH_THREADS];
    __shared__ search_share set_aside; /* to free its registers */
    if (thread_index() == 0) set_aside = share;
    __syncthreads();
    seeker seekers[QUAD_SEEKERS];
    UNROLL
    for (int k = 0; k < QUAD_SEEKERS; k++) {
        const int index = share.listed.index_at(share.quad_place(k));
        seekers[k] = {load_quarter(share.listed.rows.descriptors + index * L2_VECTORS),
                      NO_KEY | EARLIER_TILE, NO_KEY, &nearest_indices[k][thread_index()]};
        *seekers[k].index = NO_DISTANCE;
    }
    const bool is_idle = share.warp_place() >= share.listed.count;
    search_tiles<UNROLLED>(seekers, is_idle, among, first, end);
    if (!is_idle) store_results(search_share(set_aside), seekers);
}
