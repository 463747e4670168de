#include "gpu/spacing.cuh"

namespace
{

/* Past this many key reads, a level would hold up its lane: the CPU takes the task instead. */
constexpr uint64_t MAX_KEY_READS = 1ULL << 29;

DEVICE_INLINE key_range eligible_keys(const level_record &level)
{
    if (level.rescores || level.response == RESPONSE_SIFT) return {0, UINT64_MAX};
    if (level.response == RESPONSE_FAST) return {0, fast_key(UINT8_MAX, UINT32_MAX)};
    const float strongest = __int_as_float(level.state->strongest);
    return {rank_key(quality_threshold(strongest, level.quality), UINT32_MAX) + 1,
            rank_key(strongest, UINT32_MAX)};
}

/* Adds what survives of a slice to the `chosen` so far, and returns their new number. */
DEVICE_INLINE int choose_spaced(const level_record &level, ranking_memory &memory, int first,
                                int count, int chosen)
{
    const bool present = first + thread_index() < count;
    const uint64_t key = present ? memory.chunk[first + thread_index()] : 0;
    const neighbourhood place(level, key);
    const bool competes = present && (!chosen || clear_of_chosen(level, place));
    const bool survives = survives_slice(memory, &memory.chunk[first], place, competes);
    const prefix_sum<int> sum = block_prefix_sum<int>(survives);
    const int index = chosen + sum.before;
    if (survives && index < level.chosen_capacity) {
        level.chosen[index] = key;
        list_as_chosen(level, place, index);
    }
    __syncthreads();
    return chosen + sum.total;
}

DEVICE_INLINE int choose_from_chunk(const level_record &level, ranking_memory &memory, int count,
                                    int chosen)
{
    const int capacity = level.chosen_capacity;
    if (level.spacing) {
        for (int first = 0; first < count && chosen < capacity; first += RANKING_THREADS)
            chosen = choose_spaced(level, memory, first, count, chosen);
        return min(chosen, capacity);
    }
    count = min(count, capacity - chosen);
    for (int i = thread_index(); i < count; i += RANKING_THREADS)
        level.chosen[chosen + i] = memory.chunk[i];
    return chosen + count;
}

/* Applies the quality threshold, the ranking and the minimum distance. One block for each level. */
__global__ void __launch_bounds__(RANKING_THREADS, 1) select_kernel(tile_list list)
{
    __shared__ ranking_memory memory;
    const level_record &level = my_tile<level_record>(list).record;
    ranking ranked = {level.candidates, level.state->candidate_count, eligible_keys(level)};
    ranked.finished = ranked.unread.low > ranked.unread.high;
    for (uint32_t i = threadIdx.x; level.spacing && i <= level.bucket_mask; i += RANKING_THREADS)
        level.buckets[i] = 0;

    int chosen = 0;
    while (!ranked.finished && chosen < level.chosen_capacity) {
        if (overflowed(level) || uint64_t{ranked.passes} * ranked.count > MAX_KEY_READS) {
            level.report->crowded = 1;
            return;
        }
        const int wanted = level.spacing ? CHUNK_KEYS : level.chosen_capacity - chosen;
        const int count = ranked.read(memory, min(wanted, CHUNK_KEYS));
        chosen = choose_from_chunk(level, memory, count, chosen);
        __syncthreads();
    }
    if (thread_index() == 0) level.state->chosen_count = chosen;
}

} // namespace

LAUNCHER launch_select(tile_list list)
{
    launch(select_kernel, list, RANKING_THREADS);
}
