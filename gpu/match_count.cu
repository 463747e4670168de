/* Counts matches between previews. A block matches one pair of them, wholly in shared memory. */
#include "gpu/hamming_search.cuh"
#include "gpu/l2_search.cuh"

namespace
{

constexpr int HAMMING_THREADS = PREVIEW_CORNERS / HAMMING_EACH;
static_assert(HAMMING_THREADS == MATCH_TILE_SIDE && PREVIEW_CORNERS % MATCH_TILE_SIDE == 0);

DEVICE_INLINE void store_count(const count_record &record, int column, int row, int mine)
{
    const int count = block_sum(mine);
    if (thread_index() == 0) record.counts[row * record.columns + column] = count;
}

template <int WORDS>
DEVICE_INLINE device_features preview_of(const device_features &set, int preview)
{
    const int first = preview * PREVIEW_CORNERS;
    return {set.count, set.corners + first, set.descriptors + first * WORDS};
}

template <int WORDS>
DEVICE_INLINE int count_hamming(const count_record &record, int column, int row, hamming_tile &tile,
                                uint32_t *nearest_back)
{
    hamming_seeker<WORDS> seekers[HAMMING_EACH];
    UNROLL
    for (int k = 0; k < HAMMING_EACH; k++) {
        const int index = k * HAMMING_THREADS + thread_index();
        seekers[k].load(preview_of<WORDS>(record.a.found, row), index);
        nearest_back[index] = NO_NEIGHBOUR;
    }
    for (int first = 0; first < PREVIEW_CORNERS; first += MATCH_TILE_SIDE) {
        tile.load<WORDS>(thread_index(), preview_of<WORDS>(record.b.found, column),
                         first + thread_index());
        __syncthreads();
        hamming_search(seekers, tile, MATCH_TILE_SIDE, nearest_back + first);
        __syncthreads();
    }
    int count = 0;
    UNROLL
    for (int k = 0; k < HAMMING_EACH; k++) {
        const hamming_seeker<WORDS> &mine = seekers[k];
        if (mine.tag == NO_NEIGHBOUR) continue;
        const match found = judge_match(static_cast<int>(mine.tag), mine.nearest, mine.second,
                                        nearest_back, record.ratio, record.cross_check);
        count += found.partner >= 0;
    }
    return count;
}

__global__ void count_hamming_kernel(tile_list list)
{
    __shared__ hamming_tile tile;
    __shared__ uint32_t nearest_back[PREVIEW_CORNERS];
    const auto [record, column, row] = my_tile<count_record>(list);
    const int bytes = record.descriptor_bytes;
    int count = 0;
    if (bytes == 16) count = count_hamming<4>(record, column, row, tile, nearest_back);
    if (bytes == 32) count = count_hamming<8>(record, column, row, tile, nearest_back);
    if (bytes == 64) count = count_hamming<16>(record, column, row, tile, nearest_back);
    store_count(record, column, row, count);
}

struct l2_previews {
    best_two found[2][PREVIEW_CORNERS]; /* forwards, and for the partners in reverse */
    int is_partner[PREVIEW_CORNERS], partners[PREVIEW_CORNERS], partner_count;
};

/* The whole block makes the call. */
DEVICE_INLINE void list_partners(l2_previews &state, double ratio)
{
    for (int i = thread_index(); i < PREVIEW_CORNERS; i += SEARCH_THREADS) {
        const int partner = l2_judge(state.found[0][i], ratio).partner;
        if (partner >= 0 && !atomicExch(&state.is_partner[partner], 1))
            state.partners[atomicAdd(&state.partner_count, 1)] = partner;
    }
    __syncthreads();
}

/* Most previews share nothing, and have few partners or none to search from. The loop around the
 * search takes registers, so that is unrolled less. */
__global__ void __launch_bounds__(SEARCH_THREADS, SEARCHES_PER_PROCESSOR)
    count_l2_kernel(tile_list list)
{
    __shared__ l2_previews state;
    const auto [record, column, row] = my_tile<count_record>(list);
    for (int i = thread_index(); i < PREVIEW_CORNERS; i += SEARCH_THREADS)
        state.is_partner[i] = 0;
    if (thread_index() == 0) state.partner_count = 0;

    for (int first = 0; first < 2 * PREVIEW_CORNERS; first += MATCH_TILE_SIDE) {
        if (first == PREVIEW_CORNERS && record.cross_check) list_partners(state, record.ratio);
        const bool is_reverse = first >= PREVIEW_CORNERS;
        const l2_rows a = rows_of(record.a, row * PREVIEW_CORNERS);
        const l2_rows b = rows_of(record.b, column * PREVIEW_CORNERS);
        const seeker_list listed = is_reverse ? seeker_list{b, state.partners, state.partner_count}
                                              : seeker_list{a, nullptr, PREVIEW_CORNERS};
        if (first % PREVIEW_CORNERS >= listed.count) break;
        l2_search<2>({listed, first % PREVIEW_CORNERS, state.found[is_reverse]}, is_reverse ? a : b,
                     0, PREVIEW_CORNERS);
        __syncthreads();
    }

    int count = 0;
    for (int i = thread_index(); i < PREVIEW_CORNERS; i += SEARCH_THREADS) {
        match found = l2_judge(state.found[0][i], record.ratio);
        if (found.partner >= 0 && record.cross_check)
            found = l2_cross_check(i, found, state.found[1][found.partner], record.ratio);
        count += found.partner >= 0;
    }
    store_count(record, column, row, count);
}

} // namespace

LAUNCHER launch_previews_hamming(tile_list list)
{
    launch(count_hamming_kernel, list, HAMMING_THREADS);
}

LAUNCHER launch_previews_l2(tile_list list)
{
    launch(count_l2_kernel, list, SEARCH_THREADS);
}
