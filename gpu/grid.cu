#include "gpu/candidates.cuh"

namespace
{

constexpr int THREADS = 1024;
constexpr int CELLS = MAX_GRID_SIDE * MAX_GRID_SIDE;
constexpr int FIRST_STEP = 1 << 16;
static_assert(2 * FIRST_STEP > MAX_CORNERS, "the bisection reaches any quota");

/* Replaces a slice's cells by each corner's rank within its cell. One warp walks it in order. */
DEVICE_INLINE void rank_slice(int *slice, int count, int *cell_sizes)
{
    for (int first = 0; first < count; first += WARP) {
        const int index = first + warp_lane();
        const int cell = index < count ? slice[index] : CELLS;
        const unsigned peers = __match_any_sync(ALL_LANES, cell);
        const int earlier = __popc(peers & ((1U << warp_lane()) - 1));
        const int size = cell_sizes[cell];
        __syncwarp();
        if (earlier == 0) cell_sizes[cell] = size + __popc(peers);
        slice[index] = size + earlier;
        __syncwarp();
    }
}

DEVICE_INLINE int cell_of(const level_record &level, int index)
{
    if (level.response == RESPONSE_SIFT) return static_cast<int>(level.links[index]);
    return grid_cell_of(level, level.chosen[index]);
}

/* Tracks have had their cell's first rounds. */
DEVICE_INLINE int tracks_in(const level_record &level, int cell)
{
    const bool has_any = level.tracks_in_cells && cell < level.grid_columns * level.grid_rows;
    return has_any ? level.tracks_in_cells[cell] : 0;
}

/* Leaves the ranks in level.links. */
DEVICE_INLINE void rank_in_cells(const level_record &level, int count, int *cell_sizes)
{
    __shared__ int slice[THREADS];
    for (int cell = thread_index(); cell <= CELLS; cell += THREADS)
        cell_sizes[cell] = tracks_in(level, cell);
    for (int first = 0; first < count; first += THREADS) {
        const int index = first + thread_index();
        if (index < count) slice[thread_index()] = cell_of(level, index);
        __syncthreads();
        if (warp_index() == 0) rank_slice(slice, min(count - first, THREADS), cell_sizes);
        __syncthreads();
        if (index < count) level.links[index] = slice[thread_index()];
    }
}

DEVICE_INLINE int taken_in_rounds(const level_record &level, const int *cell_sizes, int rounds)
{
    int taken = 0;
    for (int cell = thread_index(); cell < CELLS; cell += THREADS)
        taken += max(min(cell_sizes[cell], rounds) - tracks_in(level, cell), 0);
    return block_sum(taken);
}

/* Cuts a level's chosen corners down to its quota, round by round over the cells. Rounds that fit
 * whole are found by bisection, and the next gives its strongest. One block for each level. */
__global__ void __launch_bounds__(THREADS, 1) grid_kernel(tile_list list)
{
    __shared__ int cell_sizes[CELLS + 1];
    const level_record &level = my_tile<level_record>(list).record;
    const int count = level.state->chosen_count;
    const int quota = max(level.quota - level.state->track_count, 0);
    if (count <= quota) return;
    rank_in_cells(level, count, cell_sizes);

    int rounds = 0;
    for (int step = FIRST_STEP; step; step /= 2)
        if (step <= level.quota && taken_in_rounds(level, cell_sizes, rounds + step) <= quota)
            rounds += step;
    int spare = quota - taken_in_rounds(level, cell_sizes, rounds);

    for (int first = 0, kept = 0; kept < quota; first += THREADS) {
        const int index = first + thread_index();
        const int rank = index < count ? static_cast<int>(level.links[index]) : INT32_MAX;
        const uint64_t key = index < count ? level.chosen[index] : 0;
        const prefix_sum<int> last_round = block_prefix_sum<int>(rank == rounds);
        const bool keeps = rank < rounds || (rank == rounds && last_round.before < spare);
        const prefix_sum<int> place = block_prefix_sum<int>(keeps);
        if (keeps) level.chosen[kept + place.before] = key;
        spare -= last_round.total;
        kept += place.total;
    }
    if (thread_index() == 0) level.state->chosen_count = quota;
}

} // namespace

LAUNCHER launch_grid(tile_list list)
{
    launch(grid_kernel, list, THREADS);
}
