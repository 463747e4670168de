/* SIFT's Gaussian filters on a tile in shared memory. A pass filters along lines and writes its
 * result transposed, so the same code does rows and then columns, two taps to an instruction.
 * Mirroring commutes with the filters, so a tile with mirrored edges equals the whole plane. */
#pragma once

#include "gpu/sift_planes.cuh"

#ifdef __CUDACC__
#define CONSTEXPR_INLINE __host__ __device__ constexpr
#else
#define CONSTEXPR_INLINE constexpr
#endif

CONSTEXPR_INLINE int whole_parts(int value, int size)
{
    return (value + size - 1) / size;
}

/* LINES lines of PIXELS 16-bit pixels, two to a word. Two lines take an odd number of 8-byte
 * vectors, so threads that read down the tile meet in no bank. */
template <int LINE_COUNT, int PIXEL_COUNT>
struct shared_plane {
    static constexpr int LINES = LINE_COUNT;
    static constexpr int PIXELS = PIXEL_COUNT;
    static constexpr int LINE_WORDS = 2 * whole_parts(PIXELS, 4);
    static constexpr int PAIR_WORDS = 2 * LINE_WORDS + 2;
    /* The last run of a pass reads past its line, for outputs that it drops. */
    static constexpr int WORDS = LINES / 2 * PAIR_WORDS + 16;
    static_assert(LINES % 2 == 0 && PIXELS % 2 == 0);

    uint32_t *words;

    DEVICE_INLINE uint32_t *line(int index) const
    {
        return words + (index >> 1) * PAIR_WORDS + (index & 1) * LINE_WORDS;
    }

    DEVICE_INLINE uint16_t &pixel(int x, int y) const
    {
        return reinterpret_cast<uint16_t *>(line(y))[x];
    }
};

DEVICE_INLINE uint32_t *shared_words()
{
    return reinterpret_cast<uint32_t *>(launch_shared_memory);
}

constexpr sift_filter FILTERS[2][SIFT_LEVELS] = SIFT_FILTERS;

constexpr uint32_t tap_of(const sift_filter &filter, int offset)
{
    const int distance = offset < 0 ? -offset : offset;
    return distance > SIFT_MAX_RADIUS ? 0 : filter.taps[distance];
}

/* The taps of two neighbouring pixels, a byte each. */
template <bool DOUBLED, int LEVEL, int OFFSET>
constexpr uint32_t TAP_PAIR = tap_of(FILTERS[DOUBLED][LEVEL], OFFSET) |
                              tap_of(FILTERS[DOUBLED][LEVEL], OFFSET + 1) << 8;

/* The filter that makes LEVEL, in the scale space of a doubled image or in that of any other. */
template <bool DOUBLED, int LEVEL>
struct gaussian {
    /* The radius, rounded up to whole words. */
    static constexpr int HALO = 2 * whole_parts(FILTERS[DOUBLED][LEVEL].radius, 2);
    static constexpr int SHIFT = FILTERS[DOUBLED][LEVEL].shift;

    /* The output for the pixel that lies HALO + ODD past the first of `words`. */
    template <int ODD, int WORD = 0>
    static DEVICE_INLINE uint32_t apply(const uint32_t *words, uint32_t sum = 1U << (SHIFT - 1))
    {
        if constexpr (WORD > HALO) {
            return sum >> SHIFT;
        } else {
            constexpr uint32_t TAPS = TAP_PAIR<DOUBLED, LEVEL, 2 * WORD - HALO - ODD>;
            return apply<ODD, WORD + 1>(words, TAPS ? __dp2a_lo(words[WORD], TAPS, sum) : sum);
        }
    }
};

/* A thread's share of a pass: a run of outputs along a pair of lines. They wait in registers
 * until all threads have read, so a pass may write over its own input. */
template <int THREADS, class Filter, class From>
struct filtered_run {
    using result = shared_plane<From::PIXELS - 2 * Filter::HALO, From::LINES>;
    static constexpr int PAIRS = From::LINES / 2;
    static constexpr int LENGTH = 4 * whole_parts(result::LINES, 4 * (THREADS / PAIRS));
    static constexpr int RUNS = whole_parts(result::LINES, LENGTH);

    int pair = thread_index() % PAIRS;
    int first = thread_index() / PAIRS * LENGTH;
    bool exists = thread_index() < PAIRS * RUNS;
    uint32_t outputs[LENGTH]; /* the first line's in the low half */

    DEVICE_INLINE void compute(From from)
    {
        constexpr int WORDS = LENGTH / 2 + Filter::HALO;
        const uint32_t *start = from.line(2 * pair) + first / 2;
        uint32_t lines[2][WORDS];
        const auto load = [&](int word) {
            UNROLL
            for (int i = 0; i < 2; i++) {
                const uint2 both =
                    *reinterpret_cast<const uint2 *>(start + i * From::LINE_WORDS + word);
                lines[i][word] = both.x;
                lines[i][word + 1] = both.y;
            }
        };
        UNROLL
        for (int word = 0; word < Filter::HALO; word += 2)
            load(word);
        UNROLL
        for (int word = 0; word < LENGTH / 2; word++) {
            if (word % 2 == 0) load(word + Filter::HALO);
            outputs[2 * word] = __byte_perm(Filter::template apply<0>(&lines[0][word]),
                                            Filter::template apply<0>(&lines[1][word]), 0x5410);
            outputs[2 * word + 1] = __byte_perm(Filter::template apply<1>(&lines[0][word]),
                                                Filter::template apply<1>(&lines[1][word]), 0x5410);
        }
    }

    DEVICE_INLINE void write(result to) const
    {
        const result mine = {to.line(first) + pair};
        UNROLL
        for (int i = 0; i < LENGTH; i++)
            if ((RUNS - 1) * LENGTH + i < result::LINES || first + i < result::LINES)
                *mine.line(i) = outputs[i];
    }
};

struct ignore_run {
    template <class Run>
    DEVICE_INLINE void operator()(const Run & /*run*/) const
    {
    }
};

/* One pass into `to`, which may overlap `from`. It shows each run to `use`, and ends in a barrier.
 */
template <int THREADS, class Filter, class From, class Use = ignore_run>
DEVICE_INLINE auto filter_lines(From from, uint32_t *to, Use use = {})
{
    filtered_run<THREADS, Filter, From> run;
    const typename decltype(run)::result result = {to};
    if (run.exists) {
        run.compute(from);
        use(run);
    }
    __syncthreads();
    if (run.exists) run.write(result);
    __syncthreads();
    return result;
}

/* Fills the margin that a tile at (left, top) has beyond the edges of an image, from what it has
 * within. It begins and ends with a barrier. */
template <int THREADS, class Plane>
DEVICE_INLINE void mirror_edges(Plane tile, int left, int top, int width, int height)
{
    constexpr int TILE_MARGIN = (Plane::PIXELS - SIFT_TILE_WIDTH) / 2;
    const auto beyond = [](int index, int size) {
        return index < TILE_MARGIN ? -1 - index : size + index - TILE_MARGIN;
    };
    __syncthreads();
    if (left < 0 || left + Plane::PIXELS > width) {
        constexpr int STEP = THREADS / (2 * TILE_MARGIN);
        const int x = beyond(thread_index() / STEP, width);
        if (thread_index() < 2 * TILE_MARGIN * STEP && x >= left && x < left + Plane::PIXELS) {
            const int from = mirror_index(x, width) - left;
            for (int y = thread_index() % STEP; y < Plane::LINES; y += STEP)
                tile.pixel(x - left, y) = tile.pixel(from, y);
        }
        __syncthreads();
    }
    if (top < 0 || top + Plane::LINES > height) {
        for (int index = warp_index(); index < 2 * TILE_MARGIN; index += THREADS / WARP) {
            const int y = beyond(index, height);
            if (y < top || y >= top + Plane::LINES) continue;
            const uint32_t *from = tile.line(mirror_index(y, height) - top);
            for (int word = warp_lane(); word < Plane::LINE_WORDS; word += WARP)
                tile.line(y - top)[word] = from[word];
        }
        __syncthreads();
    }
}

/* Reads the tile at (left, top) of a stored level, four pixels to a thread and row. */
template <int THREADS, class Plane>
DEVICE_INLINE void load_tile(Plane tile, const sift_planes &planes, int level, int left, int top)
{
    constexpr int COLUMNS = Plane::PIXELS / 4;
    constexpr int STEP = THREADS / COLUMNS / 2 * 2;
    constexpr int TURNS = whole_parts(Plane::LINES, STEP);
    static_assert(Plane::PIXELS % 8 == 0, "the margin is whole vectors");
    const int column = thread_index() % COLUMNS;
    const int first = thread_index() / COLUMNS;
    const int x = left + 4 * column;
    if (first < STEP && x >= 0 && x < planes.width) {
        uint16_t *from = stored_pixel(planes, level, x, 0);
        uint2 loaded[TURNS];
        UNROLL
        for (int i = 0; i < TURNS; i++) {
            const int y =
                clamp_int(top + min(first + i * STEP, Plane::LINES - 1), 0, planes.height - 1);
            loaded[i] = load_four(advanced(from, y, planes.stride));
        }
        const Plane mine = {tile.line(first) + 2 * column};
        UNROLL
        for (int i = 0; i < TURNS; i++)
            if ((i + 1) * STEP <= Plane::LINES || first + i * STEP < Plane::LINES)
                *reinterpret_cast<uint2 *>(mine.line(i * STEP)) = loaded[i];
    }
}
