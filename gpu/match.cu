/* Matching of every pair by Hamming distance. */
#include "gpu/hamming_search.cuh"

namespace
{

constexpr int THREADS = MATCH_TILE_SIDE / HAMMING_EACH;

template <int WORDS>
DEVICE_INLINE void match_tile(const match_record &record, int first_a, int first_b,
                              hamming_tile &tile)
{
    hamming_seeker<WORDS> seekers[HAMMING_EACH];
    UNROLL
    for (int k = 0; k < HAMMING_EACH; k++) {
        const int slot = k * THREADS + thread_index();
        tile.load<WORDS>(slot, record.b, first_b + slot);
        seekers[k].load(record.a, first_a + slot);
    }
    __syncthreads();

    hamming_search(seekers, tile, min(*record.b.count - first_b, MATCH_TILE_SIDE + 0),
                   record.nearest_back + first_b);
    UNROLL
    for (int k = 0; k < HAMMING_EACH; k++) {
        const hamming_seeker<WORDS> &mine = seekers[k];
        if (mine.tag == NO_NEIGHBOUR) continue;
        const uint32_t displaced = atomicMin(&record.nearest[mine.tag], mine.nearest);
        atomicMin(&record.second[mine.tag], min(mine.second, max(displaced, mine.nearest)));
    }
}

__global__ void match_kernel(tile_list list)
{
    __shared__ hamming_tile tile;
    const auto [record, column, row] = my_tile<match_record>(list);
    const int first_a = column * MATCH_TILE_SIDE;
    const int first_b = row * MATCH_TILE_SIDE;
    if (first_a >= *record.a.count || first_b >= *record.b.count) return;
    if (record.descriptor_bytes == 16) match_tile<4>(record, first_a, first_b, tile);
    if (record.descriptor_bytes == 32) match_tile<8>(record, first_a, first_b, tile);
    if (record.descriptor_bytes == 64) match_tile<16>(record, first_a, first_b, tile);
}

__global__ void match_clear_kernel(tile_list list)
{
    const auto [record, column, row] = my_tile<match_record>(list);
    const int index = column * MATCH_TILE_SIDE + thread_index();
    if (index < *record.a.count) record.nearest[index] = record.second[index] = NO_NEIGHBOUR;
    if (index < *record.b.count) record.nearest_back[index] = NO_NEIGHBOUR;
}

__global__ void match_judge_kernel(tile_list list)
{
    const auto [record, column, row] = my_tile<match_record>(list);
    const int index = column * MATCH_TILE_SIDE + thread_index();
    if (index < *record.a.count)
        record.matches[index] = judge_match(index, record.nearest[index], record.second[index],
                                            record.nearest_back, record.ratio, record.cross_check);
}

} // namespace

LAUNCHER launch_match_clear(tile_list list)
{
    launch(match_clear_kernel, list, MATCH_TILE_SIDE);
}

LAUNCHER launch_match(tile_list list)
{
    launch(match_kernel, list, THREADS);
}

LAUNCHER launch_match_judge(tile_list list)
{
    launch(match_judge_kernel, list, MATCH_TILE_SIDE);
}
