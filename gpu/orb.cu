/* ORB's angle and descriptor, a warp for each corner. No level is blurred whole: the warp blurs its
 * patch across, and each sample finishes the blur down. */
#include "core/orb_math.h"
#include "core/patterns.h"
#include "gpu/collective.cuh"
#include "gpu/describe.h"

namespace
{

#define PAIR(px, py, qx, qy) {px, py, qx, qy},
__device__ const sample_pair PAIRS[ORB_PAIRS] = {
#include "core/orb_pairs.inc"
};
#undef PAIR

constexpr int TAPS = 2 * ORB_BLUR_RADIUS + 1;
constexpr int PATCH_RADIUS = ORB_SAMPLE_RADIUS + ORB_BLUR_RADIUS;
constexpr int ROWS = 2 * PATCH_RADIUS + 1;
constexpr int RUN = 8; /* samples that a lane blurs at once */
constexpr int RUNS = (2 * ORB_SAMPLE_RADIUS + RUN) / RUN;

using half_blurred = float[ROWS][RUNS * RUN];

/* A lane takes one column of the disc. */
DEVICE_INLINE float measure_angle(const uint8_t *centre, int stride)
{
    const int u = warp_lane() - ORB_DISC_RADIUS;
    int total = 0;
    int moment_y = 0;
    UNROLL
    for (int v = -ORB_DISC_RADIUS; v <= ORB_DISC_RADIUS; v++) {
        const int pixel = __ldg(centre + v * stride + u);
        const int inside = abs(u) <= orb_disc_extent(v < 0 ? -v : v) ? pixel : 0;
        total += inside;
        moment_y += v * inside;
    }
    return orb_angle(warp_sum(u * total), warp_sum(moment_y));
}

DEVICE_INLINE void blur_across(const uint8_t *centre, int stride, half_blurred &patch)
{
    UNROLL
    for (int first = 0; first < ROWS * RUNS; first += WARP) {
        const int item = first + warp_lane();
        if (item >= ROWS * RUNS) break;
        const int row = item / RUNS;
        const int column = item % RUNS * RUN;
        uint32_t words[4];
        load_unaligned(centre + (row - PATCH_RADIUS) * stride + column - PATCH_RADIUS, words);
        float pixels[RUN + TAPS - 1];
        UNROLL
        for (int i = 0; i < RUN + TAPS - 1; i++)
            pixels[i] = biased_pixel(words[i / 4], i % 4) - PIXEL_BIAS;
        UNROLL
        for (int i = 0; i < RUN; i += 4)
            *reinterpret_cast<float4 *>(&patch[row][column + i]) =
                make_float4(orb_blur_across(pixels + i), orb_blur_across(pixels + i + 1),
                            orb_blur_across(pixels + i + 2), orb_blur_across(pixels + i + 3));
    }
}

/* Adding the bias rounds to a whole number, as rint() does. */
DEVICE_INLINE float biased_sample(const half_blurred &patch, steering turn, int u, int v)
{
    const int column = steered_x(turn, u, v) + ORB_SAMPLE_RADIUS;
    const int row = steered_y(turn, u, v) + ORB_SAMPLE_RADIUS;
    float samples[TAPS];
    UNROLL
    for (int i = 0; i < TAPS; i++)
        samples[i] = patch[row + i][column];
    return orb_blur_down(samples) + PIXEL_BIAS;
}

__global__ void __launch_bounds__(CORNER_WARPS *WARP, 8) orb_kernel(tile_list list)
{
    constexpr int WORDS = ORB_BYTES / 4;
    __shared__ __align__(16) half_blurred patches[CORNER_WARPS];
    const auto [record, column, row] = my_tile<describe_record>(list);
    const int index = column * CORNER_WARPS + warp_index();
    if (index >= *record.count) return;
    const site place = record.sites[index];
    if (place.level < 0) return;
    const image pixels = record.levels[place.level].pixels;
    const uint8_t *centre = image_row(&pixels, place.y) + place.x;
    const auto stride = static_cast<int>(pixels.stride);

    float angle = record.corners[index].angle;
    if (isnan(angle)) angle = measure_angle(centre, stride);
    const bool describes = record.descriptor == DESCRIPTOR_ORB;
    half_blurred &patch = patches[warp_index()];
    if (describes) blur_across(centre, stride, patch);
    __syncwarp();
    if (warp_lane() == 0) record.corners[index].angle = angle;
    if (!describes) return;

    const steering turn = orb_steering(angle);
    uint32_t mine = 0;
    UNROLL
    for (int word = 0; word < WORDS; word++) {
        const sample_pair pair = PAIRS[word * WARP + warp_lane()];
        const uint32_t bits =
            __ballot_sync(ALL_LANES, biased_sample(patch, turn, pair.px, pair.py) <
                                         biased_sample(patch, turn, pair.qx, pair.qy));
        if (warp_lane() == word) mine = bits;
    }
    if (warp_lane() < WORDS) record.descriptors[index * WORDS + warp_lane()] = mine;
}

} // namespace

LAUNCHER launch_orb(tile_list list)
{
    launch(orb_kernel, list, CORNER_WARPS * WARP);
}
