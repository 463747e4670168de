/* Prepares both pictures for the paths of dense stereo. A thread makes a quad at a time, with its
 * two columns in the halves of a word. */
#include "gpu/disparity.h"
#include "gpu/kernel.cuh"

namespace
{

constexpr int THREADS = 256;
constexpr int WARPS = THREADS / WARP;
constexpr int STAGED_WIDTH = CENSUS_TILE_WIDTH + 2 * CENSUS_RADIUS;
constexpr int STAGED_HEIGHT = CENSUS_TILE_HEIGHT + 2 * CENSUS_RADIUS;
constexpr int SIDE = 2 * CENSUS_RADIUS + 1;
constexpr uint32_t BOTH = 0x10001;

using staged_tile = uint16_t[STAGED_HEIGHT][STAGED_WIDTH];
/* [j][i] has the quad's top two pixels, moved by i and j less CENSUS_RADIUS. */
using quad_window = uint32_t[SIDE + 1][SIDE];

DEVICE_INLINE void stage_pixels(const disparity_record &record, int side, int left, int top,
                                staged_tile &staged)
{
    const image picture = record.pictures[side];
    const int last_x = record.width - 1;
    const int last_y = record.height - 1;
    const bool is_vertical = record.search.is_vertical;
    constexpr int ROUNDS = (STAGED_WIDTH * STAGED_HEIGHT + THREADS - 1) / THREADS;
    UNROLL
    for (int round = 0; round < ROUNDS; round++) {
        const int i = round * THREADS + thread_index();
        const int x = clamp_int(left - CENSUS_RADIUS + i % STAGED_WIDTH, 0, last_x);
        const int y = clamp_int(top - CENSUS_RADIUS + i / STAGED_WIDTH, 0, last_y);
        const uint8_t pixel =
            __ldg(image_row(&picture, is_vertical ? x : y) + (is_vertical ? y : x));
        if (i < STAGED_WIDTH * STAGED_HEIGHT) staged[i / STAGED_WIDTH][i % STAGED_WIDTH] = pixel;
    }
}

DEVICE_INLINE void read_window(const staged_tile &staged, int quad_row, quad_window &window)
{
    UNROLL
    for (int j = 0; j <= SIDE; j++) {
        const auto *words = reinterpret_cast<const uint32_t *>(staged[2 * quad_row + j]);
        UNROLL
        for (int i = 0; i < SIDE; i += 2)
            window[j][i] = words[warp_lane() + i / 2];
        UNROLL
        for (int i = 1; i < SIDE; i += 2)
            window[j][i] = __byte_perm(window[j][i - 1], window[j][i + 1], 0x5432);
    }
}

/* centre + 2^n - 1 - sample has bit n set just if the sample is darker, for n from 8 to 15. */
DEVICE_INLINE void census_of_row(const quad_window &window, int row, word_quad &out)
{
    uint32_t bytes[4] = {};
    int bit = 0;
    UNROLL
    for (int j = 0; j < SIDE; j++) {
        UNROLL
        for (int i = 0; i < SIDE; i++) {
            if (!census_samples(i - CENSUS_RADIUS, j - CENSUS_RADIUS)) continue;
            const uint32_t place = BOTH << (8 + bit % 8);
            bytes[bit / 8] |=
                (window[row + CENSUS_RADIUS][CENSUS_RADIUS] + (place - BOTH) - window[row + j][i]) &
                place;
            bit++;
        }
    }
    const uint32_t low = __byte_perm(bytes[0], bytes[1], 0x7351);
    const uint32_t high = __byte_perm(bytes[2], bytes[3], 0x7351);
    out.words[row] = __byte_perm(low, high, 0x5410);
    out.words[2 + row] = __byte_perm(low, high, 0x7632);
}

DEVICE_INLINE bool is_blind(const disparity_record &record, int side, int x, int y)
{
    if (x < 0 || x >= record.width || y >= record.height) return true;
    const uint16_t *clearance = record.clearances[side];
    return clearance &&
           __ldg(clearance + picture_index(record.search.is_vertical, record.pictures[0].width, x,
                                           y)) <= CENSUS_RADIUS;
}

/* The three paths' words of a left_quad at column `x`. The leftward path sets out in the padding,
 * so it restarts at the picture's last pixel. */
DEVICE_INLINE uint4 penalties_of(const quad_window &window, const uint8_t *table, int x, int width)
{
    const auto penalty = [&](int pixel, int dx, int dy) -> uint32_t {
        const int row = CENSUS_RADIUS + pixel % 2;
        const int shift = pixel / 2 * 16;
        const auto own = static_cast<int>(window[row][CENSUS_RADIUS] >> shift & 0xFFFF);
        const auto other = static_cast<int>(window[row + dy][CENSUS_RADIUS + dx] >> shift & 0xFFFF);
        return static_cast<uint32_t>(table[abs(own - other)]) << 8 * pixel;
    };
    uint4 words = {};
    UNROLL
    for (int pixel = 0; pixel < 4; pixel++) {
        words.x += penalty(pixel, 0, -1);
        words.y += penalty(pixel, -1, 0);
        words.z += x + pixel / 2 + 1 < width ? penalty(pixel, 1, 0) : 0;
    }
    return words;
}

DEVICE_INLINE void store_quad(void *to, const word_quad &quad)
{
    *static_cast<uint4 *>(to) =
        make_uint4(quad.words[0], quad.words[1], quad.words[2], quad.words[3]);
}

/* A row of tiles covers the left picture, and then the right one with its margin. */
__global__ void __launch_bounds__(THREADS, 4) census_kernel(tile_list list)
{
    __shared__ __align__(4) staged_tile staged;
    __shared__ uint8_t jump_penalties[THREADS];
    const auto [record, column, row] = my_tile<disparity_record>(list);
    const int side = column >= left_census_tiles(&record);
    const int first_quad = (column - side * left_census_tiles(&record)) * WARP;
    const int left =
        2 * first_quad - side * (2 * record.margin_quads + record.search.min_disparity);
    const int quad_columns = side ? right_quad_columns(&record) : record.quad_columns;
    stage_pixels(record, side, left, row * CENSUS_TILE_HEIGHT, staged);
    jump_penalties[thread_index()] = static_cast<uint8_t>(jump_penalty(thread_index()));
    __syncthreads();
    if (first_quad + warp_lane() >= quad_columns) return;
    const int x = left + 2 * warp_lane();
    for (int in_tile = warp_index(); in_tile < CENSUS_TILE_HEIGHT / 2; in_tile += WARPS) {
        const int quad_row = row * CENSUS_TILE_HEIGHT / 2 + in_tile;
        if (quad_row >= record.quad_rows) return;
        quad_window window;
        read_window(staged, in_tile, window);
        word_quad census;
        census_of_row(window, 0, census);
        census_of_row(window, 1, census);
        UNROLL
        for (int pixel = 0; pixel < 4; pixel++)
            if (is_blind(record, side, x + pixel / 2, 2 * quad_row + pixel % 2))
                census.words[pixel] =
                    side ? BLIND_RIGHT_CENSUS : census.words[pixel] | CENSUS_BLIND;
        const size_t at = static_cast<size_t>(quad_row) * quad_columns + first_quad + warp_lane();
        if (side) {
            store_quad(record.right + at, census);
            store_quad(record.claims + at, {{UNCLAIMED, UNCLAIMED, UNCLAIMED, UNCLAIMED}});
            continue;
        }
        store_quad(&record.left[at].census, census);
        *reinterpret_cast<uint4 *>(&record.left[at].downward) =
            penalties_of(window, jump_penalties, x, record.width);
    }
}

} // namespace

LAUNCHER launch_census(tile_list list)
{
    launch(census_kernel, list, THREADS);
}
