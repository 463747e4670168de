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

DEVICE_INLINE int choose_from_chunk(const level_record &level, ranking_memory &memory, int count,
                                    int chosen, int capacity)
{
    if (level.spacing) {
        for (int first = 0; first < count && chosen < capacity; first += RANKING_THREADS)
            choose_spaced(level, memory, &memory.chunk[first], first + thread_index() < count,
                          chosen);
        return min(chosen, capacity);
    }
    count = min(count, capacity - chosen);
    for (int i = thread_index(); i < count; i += RANKING_THREADS)
        level.chosen[chosen + i] = memory.chunk[i];
    return chosen + count;
}

/* A grid chooses later among all of them, unless tracks have left nothing of the quota. */
DEVICE_INLINE int most_to_choose(const level_record &level)
{
    const int tracks = level.state->track_count;
    const bool is_cut = tracks && (!level.grid_columns || tracks >= level.quota);
    return is_cut ? min(level.chosen_capacity, level.quota - tracks) : level.chosen_capacity;
}

/* Applies the quality threshold, the ranking and the minimum distance. One block for each level. */
__global__ void __launch_bounds__(RANKING_THREADS, 1) select_kernel(tile_list list)
{
    __shared__ ranking_memory memory;
    const level_record &level = my_tile<level_record>(list).record;
    ranking ranked = {level.candidates, level.state->candidate_count, eligible_keys(level)};
    ranked.finished = ranked.unread.low > ranked.unread.high;
    clear_chosen(level);
    const int capacity = most_to_choose(level);

    int chosen = 0;
    while (!ranked.finished && chosen < capacity) {
        if (overflowed(level) || uint64_t{ranked.passes} * ranked.count > MAX_KEY_READS) {
            level.report->crowded = 1;
            return;
        }
        const int wanted = level.spacing ? CHUNK_KEYS : capacity - chosen;
        const int count = ranked.read(memory, min(wanted, CHUNK_KEYS));
        chosen = choose_from_chunk(level, memory, count, chosen, capacity);
        __syncthreads();
    }
    if (thread_index() == 0) level.state->chosen_count = chosen;
}

} // namespace

LAUNCHER launch_select(tile_list list)
{
    launch(select_kernel, list, RANKING_THREADS);
}
