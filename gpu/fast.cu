/* FAST-9 candidates. Every pixel gets its full score, with no branch, two at a time: each word
 * holds a pixel of the tile's upper half and the one HALF rows below it. A thread takes one column
 * of ROWS such words. */
#include "gpu/candidates.cuh"

namespace
{

constexpr int RADIUS = 3;
constexpr int WIDTH = 128;                       /* scored columns */
constexpr int MARGIN = 4;                        /* pixels left of the first candidate */
constexpr int PITCH = WIDTH + 2 * MARGIN;        /* loaded columns */
constexpr int HALF = (FAST_TILE_HEIGHT + 2) / 2; /* scored rows in each half */
constexpr int ROWS = 8;
constexpr int THREADS = WIDTH * HALF / ROWS;
constexpr uint32_t BOTH = 0x00010001;

using pixel_tile = uint32_t[HALF + 2 * RADIUS][PITCH];
using contrast_tile = uint32_t[HALF + 2][WIDTH + 2];

DEVICE_INLINE void load_tile(const image pixels, int left, int top, pixel_tile &tile)
{
    constexpr int WORDS = PITCH / 4;
    constexpr int ITEMS = (HALF + 2 * RADIUS) * WORDS;
    UNROLL
    for (int first = 0; first < ITEMS; first += THREADS) {
        const int item = first + thread_index();
        if (item >= ITEMS) break;
        const int row = item / WORDS;
        const int column = item % WORDS * 4;
        const int x = clamp_int(left + column, 0, (pixels.width - 1) & ~3);
        const uint32_t upper = load_word(pixels, x, clamp_int(top + row, 0, pixels.height - 1));
        const uint32_t lower = load_word(pixels, x, min(top + row + HALF, pixels.height - 1));
        const uint32_t even = __byte_perm(upper, lower, 0x6420);
        const uint32_t odd = __byte_perm(upper, lower, 0x7531);
        *reinterpret_cast<uint4 *>(&tile[row][column]) =
            make_uint4(even & 0x00FF00FF, odd & 0x00FF00FF, __byte_perm(even, 0, 0x4341),
                       __byte_perm(odd, 0, 0x4341));
    }
}

template <bool LEAST>
DEVICE_INLINE uint32_t extreme(uint32_t a, uint32_t b)
{
    return LEAST ? __vminu2(a, b) : __vmaxu2(a, b);
}

template <bool LEAST>
DEVICE_INLINE uint32_t extreme(uint32_t a, uint32_t b, uint32_t c)
{
    return LEAST ? __vimin3_u16x2(a, b, c) : __vimax3_u16x2(a, b, c);
}

/* The level that the best arc of nine reaches throughout, or the centre if none passes it. Two
 * neighbouring arcs share eight pixels, so only the better of their two ends matters. */
template <bool BRIGHT>
DEVICE_INLINE uint32_t best_arc(const uint32_t *ring, uint32_t centre)
{
    constexpr int PAIRS = FAST_RING / 2;
    uint32_t twos[PAIRS];
    uint32_t fours[PAIRS];
    uint32_t nines[PAIRS];
    UNROLL
    for (int i = 0; i < PAIRS; i++)
        twos[i] = extreme<BRIGHT>(ring[2 * i + 1], ring[(2 * i + 2) % FAST_RING]);
    UNROLL
    for (int i = 0; i < PAIRS; i++)
        fours[i] = extreme<BRIGHT>(twos[i], twos[(i + 1) % PAIRS]);
    UNROLL
    for (int i = 0; i < PAIRS; i++)
        nines[i] = extreme<BRIGHT>(fours[i], fours[(i + 2) % PAIRS],
                                   extreme<!BRIGHT>(ring[2 * i], ring[(2 * i + 9) % FAST_RING]));
    UNROLL
    for (int i = 0; i < PAIRS; i += 2)
        centre = extreme<!BRIGHT>(centre, nines[i], nines[i + 1]);
    return centre;
}

/* One more than FAST's score, or 0. */
DEVICE_INLINE uint32_t contrast_at(const uint32_t *centre)
{
    uint32_t ring[FAST_RING];
    UNROLL
    for (int i = 0; i < FAST_RING; i++)
        ring[i] = centre[fast_ring_y(i) * PITCH + fast_ring_x(i)];
    return __vmaxu2(best_arc<true>(ring, *centre) - *centre,
                    *centre - best_arc<false>(ring, *centre));
}

/* Bit i stands for row top + i of a column. These are the rows from `first` up to `end`. */
DEVICE_INLINE uint32_t rows_between(int top, int first, int end)
{
    const auto below = [top](int y) { return __funnelshift_lc(0xFFFFFFFF, 0, max(y - top, 0)); };
    return below(end) & ~below(first);
}

/* Row 0 and the last row of `contrasts` repeat the other half's nearest row. */
DEVICE_INLINE void score_column(const pixel_tile &tile, uint32_t scored_rows, int column,
                                int first_row, contrast_tile &contrasts)
{
    uint32_t values[ROWS];
    UNROLL
    for (int i = 0; i < ROWS; i++)
        values[i] = contrast_at(&tile[first_row + i + RADIUS][column + MARGIN - 1]);
    if (scored_rows != 0xFFFFFFFF) {
        UNROLL
        for (int i = 0; i < ROWS; i++)
            values[i] &= (scored_rows >> (first_row + i) & BOTH) * 0xFFFF;
    }
    UNROLL
    for (int i = 0; i < ROWS; i++)
        contrasts[first_row + i + 1][column + 1] = values[i];
    if (first_row == 0) contrasts[HALF + 1][column + 1] = values[0] >> 16;
    if (first_row + ROWS == HALF) contrasts[0][column + 1] = values[ROWS - 1] << 16;
}

/* The rows whose contrast is above the threshold and all eight neighbours. */
DEVICE_INLINE uint32_t find_peaks(const contrast_tile &contrasts, int threshold, int column,
                                  int first_row)
{
    const uint32_t least = max(threshold, 1) * BOTH; /* a score of 0 beats no neighbour */
    uint32_t centre[ROWS + 2];
    uint32_t sides[ROWS + 2];
    uint32_t across[ROWS + 2];
    UNROLL
    for (int i = 0; i < ROWS + 2; i++) {
        const uint32_t *row = &contrasts[first_row + i][column];
        centre[i] = row[1];
        sides[i] = __vimax3_u16x2(row[0], row[2], least);
        across[i] = __vmaxu2(sides[i], centre[i]);
    }
    uint32_t peaks = 0;
    UNROLL
    for (int i = 0; i < ROWS; i++) {
        const uint32_t rival = __vimax3_u16x2(across[i], sides[i + 1], across[i + 2]);
        /* Contrasts are below 256, so bit 8 + i of each half says which is larger. */
        peaks |= (centre[i + 1] + ((256U << i) - 1) * BOTH - rival) & (256U << i) * BOTH;
    }
    return peaks >> 8 << first_row;
}

__global__ void fast_kernel(tile_list list)
{
    static_assert(HALF == 16 && ROWS == 8, "a column's rows are the bits of one word");
    __shared__ __align__(16) pixel_tile tile;
    __shared__ contrast_tile contrasts;
    const auto [level, tile_column, tile_row] = my_tile<level_record>(list);
    const image pixels = level.pixels;
    const rect bounds = level.allowed.bounds;
    const int left = tile_origin_x(level) + tile_column * FAST_TILE_WIDTH;
    const int top = bounds.top + tile_row * FAST_TILE_HEIGHT - 1;
    load_tile(pixels, left - MARGIN, top - RADIUS, tile);
    __syncthreads();

    const int column = thread_index() % WIDTH;
    const int first_row = thread_index() / WIDTH * ROWS;
    const int x = left - 1 + column;
    const bool has_ring = x >= RADIUS && x < pixels.width - RADIUS;
    if (x <= bounds.right)
        score_column(tile, has_ring ? rows_between(top, RADIUS, pixels.height - RADIUS) : 0, column,
                     first_row, contrasts);
    __syncthreads();

    uint32_t peaks = 0;
    if (x >= max(left, bounds.left) && x < min(left + FAST_TILE_WIDTH, bounds.right))
        peaks = find_peaks(contrasts, level.fast_threshold, column, first_row) &
                rows_between(top, top + 1, min(top + 1 + FAST_TILE_HEIGHT, bounds.bottom));
    if (level.allowed.mask || level.allowed.fill.clearance) {
        for (uint32_t rest = peaks; rest; rest &= rest - 1) {
            const int row = __ffs(static_cast<int>(rest)) - 1;
            if (!region_allows(&level.allowed, x, top + row)) peaks &= ~(1U << row);
        }
    }
    uint64_t *out = reserve_candidates(level, __popc(peaks));
    for (; out && peaks; peaks &= peaks - 1) {
        const int row = __ffs(static_cast<int>(peaks)) - 1;
        const uint32_t contrast = contrasts[row % HALF + 1][column + 1] >> (row & HALF) & 0xFFFF;
        *out++ = fast_key(contrast - 1, pack_position(x, top + row));
    }
}

} // namespace

LAUNCHER launch_fast(tile_list list)
{
    launch(fast_kernel, list, THREADS);
}
