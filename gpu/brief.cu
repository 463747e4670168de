/* BRIEF at corners, a warp for each. The warp sums its patch down, nine rows at a time and two
 * columns to a word. Each lane then finishes the box sums of one test, and a vote packs 32 bits. */
#include "core/patterns.h"
#include "gpu/collective.cuh"
#include "gpu/describe.h"

namespace
{

#define PAIR(px, py, qx, qy) {px, py, qx, qy},
__device__ const sample_pair PAIRS[BRIEF_PAIRS] = {
#include "core/brief_pairs.inc"
};
#undef PAIR

constexpr int HALF_WARP = WARP / 2;
constexpr int HALF_ROWS = BRIEF_SAMPLE_RADIUS + 1; /* each half of a warp sums this many */
constexpr int PITCH = WARP + 2; /* in words; the extra spreads rows over the banks */

using column_sums = uint32_t[2 * HALF_ROWS][PITCH];

/* Row r of `sums` is centred on row top + r + BRIEF_BOX_RADIUS. `left` is a multiple of 4. */
DEVICE_INLINE void sum_down(const image &pixels, int left, int top, column_sums &sums)
{
    constexpr int LOADS = HALF_ROWS + BRIEF_BOX - 1;
    const int first = warp_lane() / HALF_WARP * HALF_ROWS;
    const int quad = warp_lane() % HALF_WARP;
    const auto stride = static_cast<int>(pixels.stride);
    const uint8_t *start = image_row(&pixels, top + first) + left + 4 * quad;
    const int last = pixels.height - 1 - top - first;
    uint32_t words[LOADS];
    UNROLL
    for (int i = 0; i < LOADS; i++)
        words[i] = __ldg(reinterpret_cast<const uint32_t *>(
            start + (i < LOADS - 2 ? i : min(i, last)) * stride));

    const auto low = [](uint32_t word) { return __byte_perm(word, 0, 0x4140); };
    const auto high = [](uint32_t word) { return __byte_perm(word, 0, 0x4342); };
    uint2 total = {};
    UNROLL
    for (int i = 0; i < LOADS; i++) {
        const uint32_t leaving = i >= BRIEF_BOX ? words[i - BRIEF_BOX] : 0;
        total.x += low(words[i]) - low(leaving);
        total.y += high(words[i]) - high(leaving);
        if (i >= BRIEF_BOX - 1)
            *reinterpret_cast<uint2 *>(&sums[first + i - (BRIEF_BOX - 1)][2 * quad]) = total;
    }
}

/* Nine columns from `column`: five words, less the half word that sticks out. */
DEVICE_INLINE uint32_t box_sum(const column_sums &sums, int column, int row)
{
    const uint32_t *words = &sums[row][column / 2];
    const uint32_t both = words[0] + words[1] + words[2] + words[3] + words[4];
    return (both & 0xFFFF) + (both >> 16) - (column % 2 ? words[0] & 0xFFFF : words[4] >> 16);
}

/* Eight blocks on a multiprocessor leave a thread 64 registers, and sm_120 needs more. Its shared
 * memory holds only three blocks in any case. */
#if __CUDA_ARCH__ >= 1200
constexpr int RESIDENT_BLOCKS = 3;
#else
[[maybe_unused]] constexpr int RESIDENT_BLOCKS = 8; /* the emulator has no bounds */
#endif

__global__ void __launch_bounds__(CORNER_WARPS *WARP, RESIDENT_BLOCKS) brief_kernel(tile_list list)
{
    __shared__ __align__(8) column_sums all_sums[CORNER_WARPS];
    const auto [record, column, row] = my_tile<describe_record>(list);
    const int index = column * CORNER_WARPS + warp_index();
    const image pixels = record.levels[0].pixels;
    if (index >= *record.count) return;
    const site centre = record.sites[index];
    if (centre.level < 0) return;
    column_sums &sums = all_sums[warp_index()];
    const int skew = (centre.x - BRIEF_BORDER) & 3;
    sum_down(pixels, centre.x - BRIEF_BORDER - skew, centre.y - BRIEF_BORDER, sums);
    __syncwarp();

    const int most_x = pixels.width - 1 - BRIEF_BOX_RADIUS - centre.x;
    const int most_y = pixels.height - 1 - BRIEF_BOX_RADIUS - centre.y;
    const auto sample = [&](int x, int y) {
        return box_sum(sums, min(x, most_x) + BRIEF_SAMPLE_RADIUS + skew,
                       min(y, most_y) + BRIEF_SAMPLE_RADIUS);
    };
    const int words = record.descriptor_bytes / 4;
    uint32_t mine = 0;
    for (int first = 0; first < words; first += 4) {
        UNROLL
        for (int i = 0; i < 4; i++) {
            /* A byte's first test is its highest bit. */
            const sample_pair pair = PAIRS[(first + i) * WARP + (warp_lane() ^ 7)];
            const uint32_t bits =
                __ballot_sync(ALL_LANES, sample(pair.px, pair.py) < sample(pair.qx, pair.qy));
            if (warp_lane() == first + i) mine = bits;
        }
    }
    if (warp_lane() < words) record.descriptors[index * words + warp_lane()] = mine;
}

} // namespace

LAUNCHER launch_brief(tile_list list)
{
    launch(brief_kernel, list, CORNER_WARPS * WARP);
}
