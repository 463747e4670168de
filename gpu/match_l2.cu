/* Matching by squared distance, from exact dot products on the integer tensor cores. For a seeker s
 * and a candidate c, |s|^2 - distance = 2 s.c - |c|^2, which fits 25 bits. A key holds that above
 * the candidate's place in its tile, so the greatest key is the nearest, lowest index first.
 * The reverse search is made only for the corners that the forward search chose. */
#include "gpu/collective.cuh"
#include "gpu/match.h"
#include "gpu/match_instructions.cuh"

namespace
{

constexpr int THREADS = 128;
constexpr int QUAD = 4;            /* lanes that share a descriptor, with a quarter each */
constexpr int QUADS = WARP / QUAD; /* also the side of a matrix product */
constexpr int WARP_SEEKERS = MATCH_TILE_SIDE / (THREADS / WARP);
constexpr int EACH = WARP_SEEKERS / QUADS; /* seekers, for each quad */
constexpr int VECTORS = L2_BYTES / sizeof(uint4);
constexpr int CANDIDATES = 64; /* in a tile */

/* On sm_90 the search just fits the registers of three blocks. For other devices, the compiler
 * spills unless it has more registers and less of the loop to reorder. */
#if __CUDA_ARCH__ == 900
#define BLOCKS_PER_PROCESSOR 3
#define UNROLL_SEARCH UNROLL
#elif defined(__CUDA_ARCH__)
#define BLOCKS_PER_PROCESSOR 2
#define UNROLL_SEARCH _Pragma("unroll 2")
#else
#define BLOCKS_PER_PROCESSOR 1
#define UNROLL_SEARCH
#endif

constexpr int PLACE_BITS = 7;
constexpr int EARLIER_TILE = (1 << PLACE_BITS) - 1; /* a place that wins every tie */
constexpr int NO_KEY = INT32_MIN;
static_assert(CANDIDATES <= EARLIER_TILE && MATCH_TILE_SIDE % CANDIDATES == 0);

DEVICE_INLINE const uint4 *descriptor_of(const device_features &set, int index)
{
    return reinterpret_cast<const uint4 *>(set.descriptors) + index * VECTORS;
}

/* It also reverses itself. */
DEVICE_INLINE int place_in_key(int column)
{
    return CANDIDATES - 1 - column;
}

/* A tile's row is the side. */
__global__ void l2_terms_kernel(tile_list list)
{
    const auto [record, column, side] = my_tile<l2_record>(list);
    const device_features &set = record.sides[side].set;
    const int index = column * MATCH_TILE_SIDE + thread_index();
    const int count = *set.count;
    if (side == 1 && index == 0) *record.partner_count = 0;
    if (side == 1 && index < count) record.is_partner[index] = 0;
    if (column * MATCH_TILE_SIDE >= count) return;

    l2_terms terms = {0, NO_KEY, 0, 0};
    if (index < count && !set.corners[index].undescribed) {
        uint32_t squared_length = 0;
        UNROLL
        for (int i = 0; i < VECTORS; i++) {
            const uint4 bytes = __ldg(descriptor_of(set, index) + i);
            squared_length = __dp4a(bytes.x, bytes.x, __dp4a(bytes.y, bytes.y, squared_length));
            squared_length = __dp4a(bytes.z, bytes.z, __dp4a(bytes.w, bytes.w, squared_length));
        }
        const keypoint &corner = set.corners[index];
        terms = {2 << PLACE_BITS,
                 place_in_key(index % CANDIDATES) - static_cast<int>(squared_length << PLACE_BITS),
                 side == 0 ? -corner.x : corner.x, corner.y};
    }
    record.sides[side].terms[index] = terms;
}

struct candidate_tile {
    uint4 descriptors[CANDIDATES][VECTORS + 1]; /* the padding avoids bank conflicts */
    l2_terms terms[CANDIDATES];
};

/* Past the end of the set it repeats the last descriptor, which the terms there cancel. */
DEVICE_INLINE void start_loading(candidate_tile &tile, const uint4 *descriptors,
                                 const l2_terms *terms, int first, int count)
{
    const int vector = thread_index() % VECTORS;
    UNROLL
    for (int step = 0; step < CANDIDATES; step += THREADS / VECTORS) {
        const int row = step + thread_index() / VECTORS;
        start_copy(&tile.descriptors[row][vector],
                   descriptors + (min(first + row, count - 1) * VECTORS + vector));
    }
    if (thread_index() < CANDIDATES)
        start_copy(&tile.terms[thread_index()], terms + first + thread_index());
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
    float x, y;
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

struct band_limits {
    float band, min_disparity;
};

template <bool BANDED>
DEVICE_INLINE int key_of(int product, const seeker &from, const l2_terms &to, band_limits limits)
{
    const bool allowed = !BANDED || pair_is_allowed(fabsf(limits.band), limits.min_disparity,
                                                    from.x, from.y, to.x, to.y);
    return allowed ? to.scale * product + to.bias : NO_KEY;
}

template <bool BANDED>
DEVICE_INLINE void search_columns(seeker (&seekers)[EACH], const candidate_tile &tile, int first,
                                  band_limits limits)
{
    const quarter candidate = load_quarter(tile.descriptors[first + warp_lane() / QUAD]);
    const l2_terms left = tile.terms[first + 2 * (warp_lane() % QUAD)];
    const l2_terms right = tile.terms[first + 2 * (warp_lane() % QUAD) + 1];
    int2 products[EACH / 2][2] = {};
    UNROLL
    for (int piece = 0; piece < 4; piece++) {
        UNROLL
        for (int k = 0; k < EACH; k += 2)
            mma_m16n8k32(products[k / 2], seekers[k].descriptor.pieces[piece],
                         seekers[k + 1].descriptor.pieces[piece], candidate.pieces[piece]);
    }
    UNROLL
    for (int k = 0; k < EACH; k++)
        seekers[k].offer(key_of<BANDED>(products[k / 2][k % 2].x, seekers[k], left, limits),
                         key_of<BANDED>(products[k / 2][k % 2].y, seekers[k], right, limits));
}

DEVICE_INLINE int distance_of(int key, const l2_terms &from)
{
    const bool exists = from.scale && key > (NO_KEY | EARLIER_TILE);
    return exists ? -(from.bias >> PLACE_BITS) - (key >> PLACE_BITS) : NO_L2_NEIGHBOUR;
}

/* Joins what the lanes of a quad have found. */
DEVICE_INLINE l2_neighbours neighbours_of(const seeker &from, const l2_terms &terms)
{
    l2_neighbours found = {*from.index, distance_of(from.nearest, terms),
                           distance_of(from.second, terms)};
    UNROLL
    for (int apart = 1; apart < QUAD; apart *= 2)
        found = l2_merge(found, {__shfl_xor_sync(ALL_LANES, found.index, apart),
                                 __shfl_xor_sync(ALL_LANES, found.nearest, apart),
                                 __shfl_xor_sync(ALL_LANES, found.second, apart)});
    return found;
}

/* Which corners seek: the first `count` of `indices`, or without those of the whole set. */
struct seeker_list {
    const int *indices;
    int count;

    /* Past the end, the last is repeated. */
    DEVICE_INLINE int index_at(int place) const
    {
        const int within = min(place, count - 1);
        return indices ? indices[within] : within;
    }
};

/* A warp keeps its seekers in registers, while tiles of candidates pass by in shared memory. */
template <bool BANDED>
DEVICE_INLINE void search_part(seeker (&seekers)[EACH], bool is_idle, const l2_side &among,
                               int first, int end, band_limits limits, candidate_tile (&tiles)[2])
{
    const uint4 *descriptors = descriptor_of(among.set, 0);
    const l2_terms *terms = among.terms;
    if (first < end) start_loading(tiles[0], descriptors, terms, first, end);
    for (int turn = 0; first < end; first += CANDIDATES, turn ^= 1) {
        finish_copies(); /* Every warp has now also left the other tile. */
        if (first + CANDIDATES < end)
            start_loading(tiles[turn ^ 1], descriptors, terms, first + CANDIDATES, end);
        if (is_idle) continue;
        UNROLL_SEARCH
        for (int column = 0; column < CANDIDATES; column += QUADS)
            search_columns<BANDED>(seekers, tiles[turn], column, limits);
        UNROLL
        for (int k = 0; k < EACH; k++)
            seekers[k].finish_tile(first);
    }
}

template <int SIDE, bool BANDED>
__global__ void __launch_bounds__(THREADS, BANDED ? 2 : BLOCKS_PER_PROCESSOR)
    l2_search_kernel(tile_list list)
{
    __shared__ candidate_tile tiles[2];
    __shared__ int nearest_indices[EACH][THREADS];
    const auto [record, column, part] = my_tile<l2_record>(list);
    const l2_side &from = record.sides[SIDE];
    const l2_side &among = record.sides[1 - SIDE];
    const seeker_list listed = SIDE == 0 ? seeker_list{nullptr, *from.set.count}
                                         : seeker_list{record.partners, *record.partner_count};
    if (column * MATCH_TILE_SIDE >= listed.count) return;

    const int warp_place = column * MATCH_TILE_SIDE + warp_index() * WARP_SEEKERS;
    const int quad_place = warp_place + warp_lane() / QUAD;
    seeker seekers[EACH];
    UNROLL
    for (int k = 0; k < EACH; k++) {
        const int index = listed.index_at(quad_place + k * QUADS);
        seekers[k] = {load_quarter(descriptor_of(from.set, index)),
                      -from.terms[index].x,
                      from.terms[index].y,
                      NO_KEY | EARLIER_TILE,
                      NO_KEY,
                      &nearest_indices[k][thread_index()]};
        *seekers[k].index = NO_L2_NEIGHBOUR;
    }

    const int count = *among.set.count;
    const int length = divide_up(count, from.parts * CANDIDATES) * CANDIDATES;
    const int first = part * length;
    const int end = min(first + length, count);
    const bool is_idle = warp_place >= listed.count;
    const band_limits limits = {record.rule.band, record.rule.min_disparity};
    search_part<BANDED>(seekers, is_idle, among, first, end, limits, tiles);

    l2_neighbours *results = from.found + part * from.capacity;
    UNROLL
    for (int k = 0; k < EACH; k++) {
        const int place = quad_place + k * QUADS;
        const int index = listed.index_at(place);
        const l2_neighbours found = neighbours_of(seekers[k], from.terms[index]);
        if (place < listed.count && warp_lane() % QUAD == 0) results[index] = found;
    }
}

DEVICE_INLINE l2_neighbours merge_parts(const l2_side &side, int index)
{
    l2_neighbours found = l2_no_neighbours();
    for (int part = 0; part < side.parts; part++)
        found = l2_merge(found, side.found[part * side.capacity + index]);
    return found;
}

/* Partners are listed in any order, since each is then searched for alone. */
__global__ void l2_judge_kernel(tile_list list)
{
    const auto [record, column, row] = my_tile<l2_record>(list);
    const int index = column * MATCH_TILE_SIDE + thread_index();
    if (index >= *record.sides[0].set.count) return;
    const match forward = l2_judge(merge_parts(record.sides[0], index), record.rule.ratio);
    record.matches[index] = forward;
    if (forward.partner >= 0 && !atomicExch(&record.is_partner[forward.partner], 1))
        record.partners[atomicAdd(record.partner_count, 1)] = forward.partner;
}

__global__ void l2_cross_check_kernel(tile_list list)
{
    const auto [record, column, row] = my_tile<l2_record>(list);
    const int index = column * MATCH_TILE_SIDE + thread_index();
    if (index >= *record.sides[0].set.count) return;
    const match forward = record.matches[index];
    if (forward.partner >= 0)
        record.matches[index] = l2_cross_check(
            index, forward, merge_parts(record.sides[1], forward.partner), record.rule.ratio);
}

} // namespace

LAUNCHER launch_l2_terms(tile_list list)
{
    launch(l2_terms_kernel, list, MATCH_TILE_SIDE);
}

LAUNCHER launch_l2_forward(tile_list list)
{
    launch(l2_search_kernel<0, false>, list, THREADS);
}

LAUNCHER launch_l2_forward_banded(tile_list list)
{
    launch(l2_search_kernel<0, true>, list, THREADS);
}

LAUNCHER launch_l2_judge(tile_list list)
{
    launch(l2_judge_kernel, list, MATCH_TILE_SIDE);
}

LAUNCHER launch_l2_reverse(tile_list list)
{
    launch(l2_search_kernel<1, false>, list, THREADS);
}

LAUNCHER launch_l2_reverse_banded(tile_list list)
{
    launch(l2_search_kernel<1, true>, list, THREADS);
}

LAUNCHER launch_l2_cross_check(tile_list list)
{
    launch(l2_cross_check_kernel, list, MATCH_TILE_SIDE);
}
