/* Builds the pyramids that points are tracked on. A block takes a tile, with the halo that its
 * coarsest level needs, through all the halvings in shared memory, so one launch makes five levels.
 * Integers only, hence byte-equal to cpu_flow_pyramid(). */
#include "gpu/flow.h"
#include "gpu/kernel.cuh"

namespace
{

constexpr int THREADS = 512;

/* A level's part in shared memory. The halo is as high as the next level needs, and as wide as the
 * whole words around that. Its outer columns may hold anything. */
template <int DEPTH>
struct level_tile {
    static constexpr int SIDE = PYRAMID_TILE_SIDE >> DEPTH;
    static constexpr int HALO_ROWS = (2 << (PYRAMID_HALVINGS - DEPTH)) - 2;
    static constexpr int HALO_COLUMNS = HALO_ROWS ? HALO_ROWS + 2 : 0;
    static constexpr int PITCH = SIDE + 2 * HALO_COLUMNS, ROWS = SIDE + 2 * HALO_ROWS;

    uint8_t *bytes;
    int left, top; /* of the halo, in the level */

    DEVICE_INLINE level_tile(uint4 *room, int column, int row)
        : bytes(reinterpret_cast<uint8_t *>(room + 1)), left(column * SIDE - HALO_COLUMNS),
          top(row * SIDE - HALO_ROWS)
    {
    }

    template <class T = uint8_t>
    DEVICE_INLINE T &at(int x, int y) const
    {
        return *reinterpret_cast<T *>(bytes + ((y - top) * PITCH + (x - left)));
    }
};

DEVICE_INLINE bool is_within(int index, int size)
{
    return static_cast<unsigned>(index) < static_cast<unsigned>(size);
}

DEVICE_INLINE void load(const level_tile<0> &tile, const image &from)
{
    constexpr int ACROSS = level_tile<0>::PITCH / 16, DOWN = THREADS / ACROSS;
    constexpr int TURNS = (level_tile<0>::ROWS + DOWN - 1) / DOWN;
    const int x = tile.left + thread_index() % ACROSS * 16, y = tile.top + thread_index() / ACROSS;
    if (thread_index() >= ACROSS * DOWN || !is_within(x, from.width)) return;
    uint4 pixels[TURNS];
    UNROLL
    for (int i = 0; i < TURNS; i++) {
        const uint8_t *row = image_row(&from, clamp_int(y + i * DOWN, 0, from.height - 1));
        pixels[i] = __ldg(reinterpret_cast<const uint4 *>(row + x));
    }
    UNROLL
    for (int i = 0; i < TURNS; i++)
        if (y + i * DOWN < tile.top + level_tile<0>::ROWS)
            tile.at<uint4>(x, y + i * DOWN) = pixels[i];
}

/* Repeats each row's end pixels over the two columns that smoothing reads beyond them. */
template <int DEPTH>
DEVICE_INLINE void extend_rows(const level_tile<DEPTH> &tile, int width)
{
    if (thread_index() >= level_tile<DEPTH>::ROWS) return;
    const int y = tile.top + thread_index();
    if (tile.left < 0) tile.at(-2, y) = tile.at(-1, y) = tile.at(0, y);
    for (int x = width; x < min(width + 2, tile.left + level_tile<DEPTH>::PITCH); x++)
        tile.at(x, y) = tile.at(width - 1, y);
}

/* A thread makes four pixels, each from two byte products in each of five rows. */
template <int DEPTH>
DEVICE_INLINE void halve(const level_tile<DEPTH + 1> &to, const image &size,
                         const level_tile<DEPTH> &from, int from_height)
{
    constexpr int WORDS = level_tile<DEPTH + 1>::PITCH / 4;
    for (int i = thread_index(); i < WORDS * level_tile<DEPTH + 1>::ROWS; i += THREADS) {
        const int x = to.left + i % WORDS * 4, y = to.top + i / WORDS;
        if (!is_within(x, size.width) || !is_within(y, size.height)) continue;
        uint32_t sums[4] = {128, 128, 128, 128};
        UNROLL
        for (int tap = -2; tap <= 2; tap++) {
            const uint32_t weight = tap == 0 ? 6 : tap % 2 ? 4 : 1;
            const uint32_t *words =
                &from.template at<uint32_t>(2 * x, clamp_int(2 * y + tap, 0, from_height - 1));
            UNROLL
            for (int k = 0; k < 2; k++) {
                uint32_t &even = sums[2 * k], &odd = sums[2 * k + 1];
                even = __dp4a(words[k - 1], weight * 0x04010000, even);
                even = __dp4a(words[k], weight * 0x00010406, even);
                odd = __dp4a(words[k], weight * 0x04060401, odd);
                odd = __dp4a(words[k + 1], weight, odd);
            }
        }
        to.template at<uint32_t>(x, y) = __byte_perm(__byte_perm(sums[0], sums[1], 0x51),
                                                     __byte_perm(sums[2], sums[3], 0x51), 0x5410);
    }
}

/* The four pixels from `x`, a multiple of 4, with the row's ends repeated. */
template <int DEPTH>
DEVICE_INLINE uint32_t extended_word(const level_tile<DEPTH> &tile, int x, int y, int width)
{
    const int held = clamp_int(x, 0, (width - 1) & -4);
    const uint32_t word = tile.template at<uint32_t>(held, y);
    if (x >= 0 && x + 4 <= width) return word;
    uint32_t selector = 0;
    UNROLL
    for (int i = 0; i < 4; i++)
        selector |= static_cast<uint32_t>(clamp_int(x + i, 0, width - 1) - held) << (4 * i);
    return __byte_perm(word, 0, selector);
}

/* Writes the tile without its halo. One at an edge also writes the margin beside it. */
template <int DEPTH>
DEVICE_INLINE void store(const image &level, int margin, const level_tile<DEPTH> &tile)
{
    using shape = level_tile<DEPTH>;
    constexpr int ACROSS = DEPTH ? 8 : 16;
    const int left = tile.left + shape::HALO_COLUMNS, top = tile.top + shape::HALO_ROWS;
    const int right = left + shape::SIDE < level.width ? left + shape::SIDE : level.width + margin;
    const int bottom = top + shape::SIDE < level.height ? top + shape::SIDE : level.height + margin;
    for (int y = (top ? top : -margin) + thread_index() / ACROSS; y < bottom;
         y += THREADS / ACROSS) {
        const int row = clamp_int(y, 0, level.height - 1);
        for (int x = (left ? left : -margin) + thread_index() % ACROSS * 8; x < right;
             x += ACROSS * 8)
            *reinterpret_cast<uint2 *>(image_row(&level, y) + x) =
                make_uint2(extended_word(tile, x, row, level.width),
                           extended_word(tile, x + 4, row, level.width));
    }
}

/* Levels take turns in two buffers. */
template <int DEPTH>
DEVICE_INLINE void descend(const tile<pyramid_record> &mine, uint4 *held, uint4 *spare)
{
    const pyramid_record &record = mine.record;
    const level_tile<DEPTH> here(held, mine.column, mine.row);
    const image level = record.levels[DEPTH];
    __syncthreads();
    if constexpr (DEPTH < PYRAMID_HALVINGS) {
        extend_rows(here, level.width);
        __syncthreads();
    }
    if (level.pixels) store(level, record.margin, here);
    if constexpr (DEPTH < PYRAMID_HALVINGS) {
        if (DEPTH == record.halvings) return;
        const image next = record.levels[DEPTH + 1];
        halve(level_tile<DEPTH + 1>(spare, mine.column, mine.row), next, here, level.height);
        descend<DEPTH + 1>(mine, spare, held);
    }
}

__global__ void __launch_bounds__(THREADS, 2) flow_pyramid_kernel(tile_list list)
{
    /* Each has a vector to spare at both ends. */
    __shared__ uint4 even_levels[level_tile<0>::PITCH * level_tile<0>::ROWS / 16 + 2];
    __shared__ uint4 odd_levels[level_tile<1>::PITCH * level_tile<1>::ROWS / 16 + 2];
    const auto mine = my_tile<pyramid_record>(list);
    const image from = mine.record.from;
    load(level_tile<0>(even_levels, mine.column, mine.row), from);
    descend<0>(mine, even_levels, odd_levels);
}

} // namespace

LAUNCHER launch_flow_pyramid(tile_list list)
{
    launch(flow_pyramid_kernel, list, THREADS);
}
