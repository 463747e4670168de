#include "gpu/candidates.cuh"

namespace
{

constexpr int THREADS = 256;
constexpr int WARPS = THREADS / WARP;
constexpr int SCORED = ANY_BLOCK_TILE_SIDE + 2;
constexpr int READ = SCORED + MAX_BLOCK_SIZE - 1;
static_assert(SCORED == WARP, "a lane takes a column");

DEVICE_INLINE tensor products_at(const image &pixels, bool mirrors, int x, int y)
{
    if (mirrors) return gradient_products(&pixels, x, y);
    const uint8_t *at = image_row(&pixels, y) + x;
    const gradient slope = sobel(at - pixels.stride, at, at + pixels.stride, -1, 0, 1);
    return {slope.x * slope.x, slope.x * slope.y, slope.y * slope.y};
}

/* Scores a tile whose first score is at (left, top). Each warp sums a row of products across, and
 * the block then sums those down. */
DEVICE_INLINE void score_tile(const level_record &level, int left, int top, float (*scores)[SCORED])
{
    __shared__ tensor products[WARPS][READ];
    __shared__ tensor across[READ][SCORED];
    const image pixels = level.pixels;
    const int size = level.block_size;
    const int side = SCORED + size - 1;
    const rect read = {left - size / 2, top - size / 2, left - size / 2 + side,
                       top - size / 2 + side};
    const bool mirrors = nears_edge(&pixels, &read);
    tensor *row = products[warp_index()];
    for (int y = warp_index(); y < side; y += WARPS) {
        for (int x = warp_lane(); x < side; x += WARP)
            row[x] = products_at(pixels, mirrors, read.left + x, read.top + y);
        __syncwarp();
        tensor sum = {};
        for (int i = 0; i < size; i++)
            sum = tensor_sum(sum, row[warp_lane() + i]);
        across[y][warp_lane()] = sum;
        __syncwarp();
    }
    __syncthreads();
    for (int y = warp_index(); y < SCORED; y += WARPS) {
        tensor sum = {};
        for (int i = 0; i < size; i++)
            sum = tensor_sum(sum, across[y + i][warp_lane()]);
        scores[y][warp_lane()] = level.response == RESPONSE_HARRIS
                                     ? harris_score(sum, level.harris_k)
                                     : shi_tomasi_score(sum);
    }
    __syncthreads();
}

DEVICE_INLINE bool is_peak(const float (*scores)[SCORED], int x, int y)
{
    bool peak = true;
    UNROLL
    for (int i = 0; i < 9; i++)
        peak &= scores[y][x] >= scores[y - 1 + i / 3][x - 1 + i % 3];
    return peak;
}

/* Shi-Tomasi and Harris candidates for any block size, by the plain C's own arithmetic. */
__global__ void score_any_block_kernel(tile_list list)
{
    __shared__ float scores[SCORED][SCORED];
    const auto [level, column, row] = my_tile<level_record>(list);
    const int left = tile_origin_x(level) + column * ANY_BLOCK_TILE_SIDE - 1;
    const int top = level.allowed.bounds.top + row * ANY_BLOCK_TILE_SIDE - 1;
    score_tile(level, left, top, scores);

    const int x = warp_lane();
    int strongest = 0;
    uint32_t peak_rows = 0;
    for (int y = 1 + warp_index(); y < SCORED - 1; y += WARPS) {
        if (x < 1 || x >= SCORED - 1 || !region_allows(&level.allowed, left + x, top + y)) continue;
        strongest = max(strongest, __float_as_int(scores[y][x]));
        if (has_neighbours(level.pixels, left + x, top + y) && is_peak(scores, x, y))
            peak_rows |= 1U << y;
    }
    const int threshold = raise_threshold(level, strongest);
    for (int y = 1 + warp_index(); y < SCORED - 1; y += WARPS)
        if (__float_as_int(scores[y][x]) <= threshold) peak_rows &= ~(1U << y);

    uint64_t *out = reserve_candidates(level, __popc(peak_rows));
    for (; out && peak_rows; peak_rows &= peak_rows - 1) {
        const int y = __ffs(static_cast<int>(peak_rows)) - 1;
        *out++ = rank_key(scores[y][x], pack_position(left + x, top + y));
    }
}

} // namespace

LAUNCHER launch_score_any_block(tile_list list)
{
    launch(score_any_block_kernel, list, THREADS);
}
