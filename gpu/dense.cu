#include <cuda_fp16.h>

#include "core/patterns.h"
#include "gpu/dense.h"
#include "gpu/kernel.cuh"

namespace
{

constexpr int BOX_WARPS = 4;
constexpr int BOX_ROWS = BOX_TILE_HEIGHT / BOX_WARPS;

/* Nine pixels across for each of the four columns from `x`, as two words of two. */
DEVICE_INLINE uint2 sum_across(const image &pixels, int x, int y)
{
    y = clamp_int(y, 0, pixels.height - 1);
    const uint32_t before = load_word(pixels, max(x - 4, 0), y);
    const uint32_t after = load_word(pixels, x + 4, y);
    const uint32_t own = __dp4a(load_word(pixels, x, y), 0x01010101U, 0U);
    uint32_t sums[4];
    UNROLL
    for (int i = 0; i < 4; i++)
        sums[i] =
            __dp4a(before, 0x01010101U << 8 * i, __dp4a(after, 0x01010101U >> 8 * (3 - i), own));
    return make_uint2(sums[0] + (sums[1] << 16), sums[2] + (sums[3] << 16));
}

/* A thread slides four columns' sums down BOX_ROWS rows. */
__global__ void box_sums_kernel(tile_list list)
{
    const auto [record, column, row] = my_tile<dense_record>(list);
    const image pixels = record.pixels;
    const image sums = record.sums;
    const int x = column * BOX_TILE_WIDTH + 4 * warp_lane();
    const int top = row * BOX_TILE_HEIGHT + warp_index() * BOX_ROWS;
    if (x >= pixels.width) return;
    uint2 rows[BOX_ROWS + BRIEF_BOX - 1];
    UNROLL
    for (int i = 0; i < BOX_ROWS + BRIEF_BOX - 1; i++)
        rows[i] = sum_across(pixels, x, top + i - BRIEF_BOX_RADIUS);
    UNROLL
    for (int i = 0; i < BOX_ROWS; i++) {
        uint2 total = {};
        UNROLL
        for (int j = 0; j < BRIEF_BOX; j++)
            total = make_uint2(total.x + rows[i + j].x, total.y + rows[i + j].y);
        if (top + i < pixels.height)
            *reinterpret_cast<uint2 *>(image_row(&sums, top + i) + 2 * x) = total;
    }
}

constexpr int THREADS = 256;
constexpr int HALF = DENSE_TILE_HEIGHT / 2;
constexpr int PITCH = DENSE_TILE_WIDTH + 2 * BRIEF_SAMPLE_RADIUS;

/* Each word holds a box sum of the tile's upper half, and the one HALF rows below it. */
using sum_tile = uint32_t[HALF + 2 * BRIEF_SAMPLE_RADIUS][PITCH];

DEVICE_INLINE void load_tile(const image sums, int left, int top, sum_tile &tile)
{
    constexpr int QUADS = PITCH / 4;
    constexpr int ITEMS = (HALF + 2 * BRIEF_SAMPLE_RADIUS) * QUADS;
    UNROLL
    for (int first = 0; first < ITEMS; first += THREADS) {
        const int item = first + thread_index();
        if (item >= ITEMS) break;
        const int row = item / QUADS;
        const int column = item % QUADS * 4;
        const auto load = [&](int y) {
            const uint8_t *from = image_row(&sums, clamp_int(y, 0, sums.height - 1));
            return __ldg(reinterpret_cast<const uint2 *>(from) +
                         clamp_int(left + column, 0, sums.width - 1) / 4);
        };
        const uint2 upper = load(top + row);
        const uint2 lower = load(top + row + HALF);
        *reinterpret_cast<uint4 *>(&tile[row][column]) = make_uint4(
            __byte_perm(upper.x, lower.x, 0x5410), __byte_perm(upper.x, lower.x, 0x7632),
            __byte_perm(upper.y, lower.y, 0x5410), __byte_perm(upper.y, lower.y, 0x7632));
    }
}

/* All ones in each half where p is less. Sums stay below 0x7C00, so they order as the half floats
 * with their bits do, and those compare on otherwise idle units. */
DEVICE_INLINE uint32_t less_in_halves(uint32_t p, uint32_t q)
{
    return __hlt2_mask(reinterpret_cast<const __half2 &>(p), reinterpret_cast<const __half2 &>(q));
}

constexpr int GROUP_BYTES = 32;

/* Tests FIRST on, 16 to each half of a word. Offsets are constants, so each sum is loaded once. */
template <int FIRST, int BYTES>
DEVICE_INLINE void run_tests(const uint32_t *centre, uint32_t *bits)
{
#define PAIR(px, py, qx, qy) {px, py, qx, qy},
    static constexpr sample_pair PAIRS[] = {
#include "core/brief_pairs.inc"
    };
#undef PAIR
    UNROLL
    for (int i = 0; i < 8 * BYTES; i++) {
        const sample_pair pair = PAIRS[FIRST + i];
        bits[i / 16] |=
            less_in_halves(centre[pair.py * PITCH + pair.px], centre[pair.qy * PITCH + pair.qx]) &
            0x00010001U << (i % 16 ^ 7);
    }
}

struct pixel_output {
    uint4 *to; /* or NULL */
    bool described;
};

template <int FIRST_BYTE, int BYTES>
DEVICE_INLINE void describe_pair(const uint32_t *centre, const pixel_output (&outputs)[2])
{
    uint32_t bits[BYTES / 2] = {};
    if (outputs[0].described || outputs[1].described)
        run_tests<8 * FIRST_BYTE, BYTES>(centre, bits);
    UNROLL
    for (int half = 0; half < 2; half++) {
        if (!outputs[half].to) continue;
        const auto word = [&](int i) {
            const uint32_t joined =
                __byte_perm(bits[2 * i], bits[2 * i + 1], half ? 0x7632 : 0x5410);
            return outputs[half].described ? joined : 0;
        };
        UNROLL
        for (int i = 0; i < BYTES / 4; i += 4)
            outputs[half].to[FIRST_BYTE / 16 + i / 4] =
                make_uint4(word(i), word(i + 1), word(i + 2), word(i + 3));
    }
}

DEVICE_INLINE pixel_output output_at(const dense_record &record, int x, int y)
{
    const int stride = record.stride;
    int columns = record.pixels.width;
    int column = x;
    int row = y;
    if (stride > 1) {
        columns = divide_up(columns, stride);
        column /= stride;
        row /= stride;
    }
    if (x >= record.pixels.width || y >= record.pixels.height || column * stride != x ||
        row * stride != y)
        return {nullptr, false};
    const size_t offset = (static_cast<size_t>(row) * columns + column) * record.descriptor_bytes;
    return {reinterpret_cast<uint4 *>(record.descriptors + offset),
            region_allows(&record.allowed, x, y)};
}

/* A thread describes two pixels at a time, HALF rows apart. */
__global__ void dense_kernel(tile_list list)
{
    __shared__ __align__(16) sum_tile tile;
    const auto [record, tile_column, tile_row] = my_tile<dense_record>(list);
    const int left = tile_column * DENSE_TILE_WIDTH;
    const int top = tile_row * DENSE_TILE_HEIGHT;
    load_tile(record.sums, left - BRIEF_SAMPLE_RADIUS, top - BRIEF_SAMPLE_RADIUS, tile);
    __syncthreads();

    const int column = thread_index() % DENSE_TILE_WIDTH;
    for (int row = thread_index() / DENSE_TILE_WIDTH; row < HALF;
         row += THREADS / DENSE_TILE_WIDTH) {
        const pixel_output outputs[] = {output_at(record, left + column, top + row),
                                        output_at(record, left + column, top + row + HALF)};
        const uint32_t *centre = &tile[row + BRIEF_SAMPLE_RADIUS][column + BRIEF_SAMPLE_RADIUS];
        if (record.descriptor_bytes < GROUP_BYTES) {
            describe_pair<0, GROUP_BYTES / 2>(centre, outputs);
            continue;
        }
        describe_pair<0, GROUP_BYTES>(centre, outputs);
        if (record.descriptor_bytes > GROUP_BYTES)
            describe_pair<GROUP_BYTES, GROUP_BYTES>(centre, outputs);
    }
}

} // namespace

LAUNCHER launch_box_sums(tile_list list)
{
    launch(box_sums_kernel, list, BOX_WARPS * WARP);
}

LAUNCHER launch_dense(tile_list list)
{
    launch(dense_kernel, list, THREADS);
}
