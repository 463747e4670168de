/* ORB's second look at FAST's candidates: a shortlist, and Harris scores to rank it by. */
#include "gpu/candidates.cuh"

namespace
{

constexpr int SHORTLIST_THREADS = 1024;
constexpr int SCORES = 256;

/* The score of the `wanted`-th best candidate, or 0 if there are fewer. */
DEVICE_INLINE int shortlist_cut(const uint64_t *keys, uint32_t count, uint32_t wanted)
{
    __shared__ uint32_t histogram[SCORES];
    if (thread_index() < SCORES) histogram[thread_index()] = 0;
    __syncthreads();
    for_each_key(keys, count,
                 [&](uint64_t key) { atomicAdd(&histogram[fast_key_score(key)], 1U); });
    __syncthreads();
    const int score = SCORES - 1 - thread_index();
    const uint32_t better = block_prefix_sum(score >= 0 ? histogram[score] : 0).before;
    return SCORES - __syncthreads_count(score >= 0 && better < wanted);
}

/* Keeps the best 2 * quota of a level, with all that tie. One block packs the list in place: it
 * never writes past what it has read. */
__global__ void __launch_bounds__(SHORTLIST_THREADS, 1) shortlist_kernel(tile_list list)
{
    constexpr int AHEAD = 8;
    __shared__ uint32_t kept;
    const level_record &level = my_tile<level_record>(list).record;
    if (overflowed(level)) return;
    uint64_t *keys = level.candidates;
    const uint32_t count = level.state->candidate_count;
    if (thread_index() == 0) kept = 0;
    const int cut = shortlist_cut(keys, count, 2 * level.quota);

    for (uint32_t first = 0; first < count; first += AHEAD * SHORTLIST_THREADS) {
        uint64_t loaded[AHEAD];
        UNROLL
        for (int i = 0; i < AHEAD; i++) {
            const uint32_t index = first + i * SHORTLIST_THREADS + threadIdx.x;
            loaded[i] = index < count ? keys[index] : 0;
        }
        __syncthreads();
        UNROLL
        for (const uint64_t key : loaded)
            if (key && fast_key_score(key) >= cut) keys[atomicAdd(&kept, 1U)] = key;
    }
    __syncthreads();
    if (thread_index() == 0) level.state->candidate_count = kept;
}

/* tensor_at() for a window that lies well inside the level, reading each pixel once. */
DEVICE_INLINE tensor inner_tensor(const image &pixels, int x, int y)
{
    constexpr int SIDE = ORB_HARRIS_BLOCK + 2;
    uint32_t rows[SIDE][3];
    UNROLL
    for (int row = 0; row < SIDE; row++)
        load_unaligned(image_row(&pixels, y - SIDE / 2 + row) + x - SIDE / 2, rows[row]);

    tensor sum = {};
    UNROLL
    for (int row = 0; row < ORB_HARRIS_BLOCK; row++) {
        int smooth[SIDE];
        int rise[SIDE];
        UNROLL
        for (int i = 0; i < SIDE; i++) {
            const int above = byte_of(rows[row], i);
            const int below = byte_of(rows[row + 2], i);
            smooth[i] = above + 2 * byte_of(rows[row + 1], i) + below;
            rise[i] = below - above;
        }
        UNROLL
        for (int i = 0; i < ORB_HARRIS_BLOCK; i++) {
            const int gx = smooth[i + 2] - smooth[i];
            const int gy = rise[i] + 2 * rise[i + 1] + rise[i + 2];
            sum = tensor_sum(sum, {gx * gx, gx * gy, gy * gy});
        }
    }
    return sum;
}

/* Replaces each candidate's FAST score by its Harris score. One thread for each. */
__global__ void rescore_kernel(tile_list list)
{
    const auto [level, column, row] = my_tile<level_record>(list);
    if (overflowed(level)) return;
    const image pixels = level.pixels;
    const uint32_t count = level.state->candidate_count;
    const uint32_t step = level.rescore_blocks * RESCORE_THREADS;
    for (uint32_t i = column * RESCORE_THREADS + threadIdx.x; i < count; i += step) {
        const uint64_t key = level.candidates[i];
        const float score = orb_harris_score(inner_tensor(pixels, key_x(key), key_y(key)));
        level.candidates[i] = rank_key(score, static_cast<uint32_t>(key));
    }
}

} // namespace

LAUNCHER launch_shortlist(tile_list list)
{
    launch(shortlist_kernel, list, SHORTLIST_THREADS);
}

LAUNCHER launch_rescore(tile_list list)
{
    launch(rescore_kernel, list, RESCORE_THREADS);
}
