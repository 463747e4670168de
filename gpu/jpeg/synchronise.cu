/* Finds where each piece's first block starts. A block of threads settles its group by itself. The
 * group's first entry comes from the warm-up pieces, and a second launch repairs the few groups
 * whose neighbour ends otherwise. */
#include "gpu/jpeg/group.cuh"

namespace
{

/* Periodic data may never resynchronise, and then each round settles only one more piece. */
constexpr int MAX_ROUNDS = 96;

struct survey_memory {
    group_memory group;
    handover entries[GROUP_THREADS];
    piece_result results[GROUP_THREADS];
    uint16_t queue[GROUP_THREADS];
    uint32_t queued[2];
};

/* Surveys the pieces that are `stale`, then those whose entry has changed, and so on. Each round
 * packs them into the first threads, so that few warps run. */
DEVICE_INLINE void settle(survey_memory &memory, const scan_shape shape, bool stale, bool follows)
{
    const int own = thread_index();
    for (int round = 0; round < MAX_ROUNDS; round++) {
        uint32_t &queued = memory.queued[round % 2];
        const uint32_t stale_lanes = __ballot_sync(ALL_LANES, stale);
        uint32_t first = 0;
        if (warp_lane() == 0 && stale_lanes) first = atomicAdd(&queued, __popc(stale_lanes) + 0U);
        first = __shfl_sync(ALL_LANES, first, 0);
        if (stale)
            memory.queue[first + __popc(stale_lanes & bits_below(warp_lane()))] =
                static_cast<uint16_t>(own);
        __syncthreads();
        const uint32_t count = queued;
        if (!count) return;
        if (own == 0) memory.queued[(round + 1) % 2] = 0;
        if (threadIdx.x < count) {
            const int index = memory.queue[own];
            const piece part = memory.group.piece_at(index, 0);
            memory.results[index] = survey_piece(&shape, &part, memory.entries[index]);
        }
        __syncthreads();
        stale = follows && memory.results[own - 1].exit != memory.entries[own];
        if (stale && round + 1 < MAX_ROUNDS) memory.entries[own] = memory.results[own - 1].exit;
    }
}

template <bool REPAIRS>
__global__ void jpeg_synchronise_kernel(tile_list list)
{
    auto &memory = *reinterpret_cast<survey_memory *>(launch_shared_memory);
    const auto [record, group, row] = my_tile<jpeg_record>(list);
    const uint32_t first_owned = group * GROUP_PIECES;
    const uint32_t end = min(first_owned + GROUP_PIECES, record.state->piece_count);
    if (first_owned >= end) return;
    const uint32_t first = REPAIRS || !group ? first_owned : first_owned - WARM_UP_PIECES;
    const uint32_t index = first + threadIdx.x;
    const bool present = index < end;

    stored_piece known = {};
    bool stale = present;
    if (REPAIRS) {
        if (present) known = record.pieces[index];
        /* The group before may be changing its exit. Indexing catches an entry read too soon. */
        const handover entry = threadIdx.x == 0 ? entry_of(record, index) : known.entry;
        stale = entry != known.entry;
        known.entry = entry;
        if (!__syncthreads_or(stale)) return;
    }
    memory.entries[threadIdx.x] = known.entry;
    memory.results[threadIdx.x] = known.result;
    if (threadIdx.x == 0) memory.queued[0] = 0;
    const bool follows = present && threadIdx.x > 0 && !starts_segment(record, index);
    memory.group.load(record, first, end);
    settle(memory, record.shape, stale, follows);
    if (present && index >= first_owned)
        record.pieces[index] = {memory.entries[threadIdx.x], memory.results[threadIdx.x]};
}

} // namespace

LAUNCHER launch_jpeg_synchronise(tile_list list)
{
    launch(jpeg_synchronise_kernel<false>, list, GROUP_THREADS, sizeof(survey_memory));
}

LAUNCHER launch_jpeg_repair(tile_list list)
{
    launch(jpeg_synchronise_kernel<true>, list, GROUP_THREADS, sizeof(survey_memory));
}
