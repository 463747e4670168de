#include "core/refill_math.h"
#include "gpu/refill.h"
#include "gpu/spacing.cuh"

namespace
{

/* It lies above the range of keys that selection reads. */
constexpr uint64_t STRUCK_OUT = UINT64_MAX;

DEVICE_INLINE uint64_t key_of(const tracked_point &track, const image &frame)
{
    if (track.lost) return 0;
    return pack_position(nearest_pixel(track.x, frame.width), nearest_pixel(track.y, frame.height));
}

/* The minimum-distance rule, with the order of the rows for a ranking. One block for each list. */
__global__ void __launch_bounds__(RANKING_THREADS, 1) thin_kernel(tile_list list)
{
    __shared__ ranking_memory memory;
    const thin_record &record = my_tile<thin_record>(list).record;
    const int count = *record.from.count;
    clear_chosen(record.kept);
    for (int first = 0, kept = 0; first < count; first += RANKING_THREADS) {
        const int index = first + thread_index();
        const bool is_alive = index < count && !record.from.points[index].lost;
        const uint64_t key = is_alive ? key_of(record.from.points[index], record.kept.pixels) : 0;
        memory.chunk[thread_index()] = key;
        const bool survives = choose_spaced(record.kept, memory, memory.chunk, is_alive, kept);
        if (index < count)
            record.to[index] = is_alive && !survives ? crowded_out() : record.from.points[index];
    }
}

/* Lists the tracks that are not lost by place, and counts them: in all, and in each cell of a grid.
 * One block for each level. */
__global__ void __launch_bounds__(RANKING_THREADS, 1) list_tracks_kernel(tile_list list)
{
    const avoid_record &record = my_tile<avoid_record>(list).record;
    const level_record &level = *record.level;
    for (uint32_t i = threadIdx.x; i <= record.bucket_mask; i += RANKING_THREADS)
        record.buckets[i] = 0;
    for (int i = thread_index(); i < level.grid_columns * level.grid_rows; i += RANKING_THREADS)
        level.tracks_in_cells[i] = 0;
    __syncthreads();

    int mine = 0;
    for (int i = thread_index(); i < *record.tracks.count; i += RANKING_THREADS) {
        const tracked_point track = record.tracks.points[i];
        if (track.lost) continue;
        const uint64_t key = key_of(track, level.pixels);
        const uint32_t bucket = neighbourhood(level, key).own_cell & record.bucket_mask;
        record.links[i] = atomicExch(&record.buckets[bucket], i + 1U);
        if (level.grid_columns) atomicAdd(&level.tracks_in_cells[grid_cell_of(level, key)], 1);
        mine++;
    }
    const int total = block_sum(mine);
    if (thread_index() == 0) level.state->track_count = total;
}

/* A track within that radius of a pixel rounds to within the spacing of it, and so is in these
 * cells. */
DEVICE_INLINE bool nears_a_track(const avoid_record &record, const neighbourhood &place)
{
    uint32_t next[4];
    UNROLL
    for (int i = 0; i < 4; i++)
        next[i] = record.buckets[place.cell(i) & record.bucket_mask];
    bool is_near = false;
    while (!is_near && (next[0] | next[1] | next[2] | next[3])) {
        UNROLL
        for (uint32_t &link : next) {
            if (!link) continue;
            const tracked_point &track = record.tracks.points[link - 1];
            is_near |= is_near_track(track.x, track.y, place.x, place.y, record.radius_squared);
            link = record.links[link - 1];
        }
    }
    return is_near;
}

/* Strikes out the candidates near a track. Those are most of them, and here the whole device looks
 * at them, where selection has one block. */
__global__ void avoid_tracks_kernel(tile_list list)
{
    const auto [record, column, row] = my_tile<avoid_record>(list);
    const level_record &level = *record.level;
    if (overflowed(level)) return;
    const uint32_t count = level.state->candidate_count;
    const uint32_t step = record.blocks * AVOID_THREADS;
    for (uint32_t i = column * AVOID_THREADS + threadIdx.x; i < count; i += step)
        if (nears_a_track(record, neighbourhood(level, level.candidates[i])))
            level.candidates[i] = STRUCK_OUT;
}

} // namespace

LAUNCHER launch_thin(tile_list list)
{
    launch(thin_kernel, list, RANKING_THREADS);
}

LAUNCHER launch_list_tracks(tile_list list)
{
    launch(list_tracks_kernel, list, RANKING_THREADS);
}

LAUNCHER launch_avoid_tracks(tile_list list)
{
    launch(avoid_tracks_kernel, list, AVOID_THREADS);
}
