#include <algorithm>

#include "gpu/collective.cuh"
#include "gpu/sift_blur.cuh"

namespace
{

constexpr int WARP_ROWS = 8;
/* The last warp only filters: with it, the passes share out evenly. */
constexpr int THREADS = (SIFT_EXTREMA_TILE_HEIGHT / WARP_ROWS + 1) * WARP;
static_assert(SIFT_EXTREMA_TILE_HEIGHT % WARP_ROWS == 0);
static_assert(SIFT_TILE_WIDTH == 4 * (WARP - 2), "the outer lanes only supply neighbours");

/* Elsewhere, there is shared memory for one block, or a search in halves takes more registers. */
#if __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000
#define RESIDENT_BLOCKS 2
#else
#define RESIDENT_BLOCKS 1
#endif

constexpr uint32_t BOTH_HALVES = 0x00010001;
constexpr uint32_t NO_DIFFERENCE = 0x8000 * BOTH_HALVES;

/* Has the tile's lower levels on their way while the upper ones are made. */
DEVICE_INLINE void prefetch_lower_levels(const sift_planes &planes, int left, int top)
{
    constexpr int PIECES = THREADS / SIFT_EXTREMA_TILE_HEIGHT; /* of a row, of 64 bytes each */
    const int x = left + thread_index() % PIECES * 32;
    const int y = top + thread_index() / PIECES;
    if (x >= planes.width || y >= min(planes.height, top + SIFT_EXTREMA_TILE_HEIGHT)) return;
    UNROLL
    for (int level = 0; level < SIFT_STORED_LEVELS - 1; level++)
        prefetch(stored_pixel(planes, level, x, y));
}

/* The two levels that are not stored, for a tile and at least a pixel around it. */
template <bool DOUBLED>
struct upper_levels {
    using fourth_filter = gaussian<DOUBLED, 4>;
    using fifth_filter = gaussian<DOUBLED, 5>;
    static constexpr int THIRD_MARGIN =
        4 * whole_parts(fourth_filter::HALO + fifth_filter::HALO + 1, 4);
    static constexpr int FOURTH_MARGIN = THIRD_MARGIN - fourth_filter::HALO;
    static constexpr int FIFTH_MARGIN = FOURTH_MARGIN - fifth_filter::HALO;

    template <int MARGIN>
    using plane = shared_plane<SIFT_EXTREMA_TILE_HEIGHT + 2 * MARGIN, SIFT_TILE_WIDTH + 2 * MARGIN>;
    static constexpr int WORDS =
        plane<FOURTH_MARGIN>::WORDS +
        std::max(filtered_run<THREADS, fifth_filter, plane<FOURTH_MARGIN>>::result::WORDS,
                 plane<FIFTH_MARGIN>::WORDS);

    plane<FOURTH_MARGIN> fourth = {shared_words()};
    plane<FIFTH_MARGIN> fifth = {shared_words() + plane<FOURTH_MARGIN>::WORDS};

    DEVICE_INLINE void make(const sift_planes &planes, int left, int top) const
    {
        const plane<THIRD_MARGIN> third = {shared_words()};
        load_tile<THREADS>(third, planes, SIFT_STORED_LEVELS - 1, left - THIRD_MARGIN,
                           top - THIRD_MARGIN);
        mirror_edges<THREADS>(third, left - THIRD_MARGIN, top - THIRD_MARGIN, planes.width,
                              planes.height);
        prefetch_lower_levels(planes, left, top);
        filter_lines<THREADS, fourth_filter>(
            filter_lines<THREADS, fourth_filter>(third, third.words), fourth.words);
        filter_lines<THREADS, fifth_filter>(
            filter_lines<THREADS, fifth_filter>(fourth, fifth.words), fifth.words);
    }
};

constexpr size_t SHARED_BYTES =
    std::max(upper_levels<true>::WORDS, upper_levels<false>::WORDS) * sizeof(uint32_t);

/* Three rows of differences, by row, word and level. They are biased, and two share a word. */
using difference_window = uint32_t[3][2][SIFT_LEVELS - 1];

struct stored_row {
    uint2 levels[SIFT_STORED_LEVELS];
};

/* Moves the window down to a row, of which a lane has four pixels at each level. */
DEVICE_INLINE void slide(difference_window &window, const stored_row &stored,
                         const uint32_t *fourth, const uint32_t *fifth)
{
    UNROLL
    for (int word = 0; word < 2; word++) {
        uint32_t levels[SIFT_LEVELS] = {0, 0, 0, 0, fourth[word], fifth[word]};
        UNROLL
        for (int level = 0; level < SIFT_STORED_LEVELS; level++)
            levels[level] = word ? stored.levels[level].y : stored.levels[level].x;
        UNROLL
        for (int level = 0; level < SIFT_LEVELS - 1; level++) {
            window[0][word][level] = window[1][word][level];
            window[1][word][level] = window[2][word][level];
            window[2][word][level] = levels[level + 1] + NO_DIFFERENCE - levels[level];
        }
    }
}

/* The highest, or the lowest, of the threshold and the 27 differences about each of a lane's four
 * pixels in the window's middle row. */
template <bool HIGHEST>
DEVICE_INLINE uint2 extremes_at(const difference_window &window, int scale)
{
    const auto of = [](uint32_t a, uint32_t b, uint32_t c) {
        return HIGHEST ? __vimax3_u16x2(a, b, c) : __vimin3_u16x2(a, b, c);
    };
    /* The compiler shares these among the scales, all of which have level 2. */
    const auto down = [&](int word, int level) {
        constexpr uint32_t PEAK = SIFT_LEAST_PEAK * BOTH_HALVES;
        const uint32_t extreme =
            of(window[0][word][level], window[1][word][level], window[2][word][level]);
        if (level != 2) return extreme;
        return HIGHEST ? __vmaxu2(extreme, NO_DIFFERENCE + PEAK)
                       : __vminu2(extreme, NO_DIFFERENCE - PEAK);
    };
    const uint32_t first = of(down(0, scale), down(0, scale + 1), down(0, scale + 2));
    const uint32_t second = of(down(1, scale), down(1, scale + 1), down(1, scale + 2));
    const uint32_t before = __byte_perm(from_left_lane(second), first, 0x5432);
    const uint32_t between = __byte_perm(first, second, 0x5432);
    const uint32_t after = __byte_perm(second, from_right_lane(first), 0x5432);
    return make_uint2(of(before, first, between), of(between, second, after));
}

/* Appends to each half of `bits` whether a neighbour beats its pixel, for a lane's two words. */
DEVICE_INLINE uint32_t append_beaten(uint32_t bits, const difference_window &window, int scale)
{
    const uint2 high = extremes_at<true>(window, scale);
    const uint2 low = extremes_at<false>(window, scale);
    const uint32_t first = window[1][0][scale + 1];
    const uint32_t second = window[1][1][scale + 1];
    bits = 2 * bits + __vimin3_u16x2(high.x ^ first, low.x ^ first, BOTH_HALVES);
    return 2 * bits + __vimin3_u16x2(high.y ^ second, low.y ^ second, BOTH_HALVES);
}

/* For each scale, the pixels of a lane that no neighbour beats. The even columns are in the low
 * half. Within a half, bits go from the last row's second word up to the first row's first. */
struct peak_bits {
    uint32_t scales[SIFT_SCALES] = {};
};

/* A warp goes down WARP_ROWS rows of the tile, four pixels to a lane. */
template <class Upper>
DEVICE_INLINE peak_bits find_peaks(const Upper &upper, const sift_planes &planes, int left, int top)
{
    const int column = 4 * warp_lane() - 4;
    const int first_row = warp_index() * WARP_ROWS;
    peak_bits peaks;
    if (first_row >= min(int{SIFT_EXTREMA_TILE_HEIGHT}, planes.height - SIFT_BORDER - top))
        return peaks;

    uint16_t *stored =
        stored_pixel(planes, 0, clamp_int(left + column, 0, planes.width - 1) & ~3, 0);
    const decltype(upper.fourth) fourth = {upper.fourth.words +
                                           (column + Upper::FOURTH_MARGIN) / 2};
    const decltype(upper.fifth) fifth = {upper.fifth.words + (column + Upper::FIFTH_MARGIN) / 2};
    const auto read = [&](int row) {
        const int y = clamp_int(top + row, 0, planes.height - 1);
        uint16_t *from = advanced(stored, y, planes.stride);
        stored_row pixels;
        UNROLL
        for (int level = 0; level < SIFT_STORED_LEVELS; level++)
            pixels.levels[level] = load_four(advanced(from, level * planes.height, planes.stride));
        return pixels;
    };
    difference_window window = {};
    const auto push = [&](const stored_row &pixels, int row) {
        slide(window, pixels, fourth.line(row + Upper::FOURTH_MARGIN),
              fifth.line(row + Upper::FIFTH_MARGIN));
    };
    push(read(first_row - 1), first_row - 1);
    push(read(first_row), first_row);
    stored_row next = read(first_row + 1);
    /* Unrolled further, this would read every row ahead, and run out of registers. */
    UNROLL_TWICE
    for (int row = first_row + 1; row <= first_row + WARP_ROWS; row++) {
        push(next, row);
        if (row < first_row + WARP_ROWS) next = read(row + 1);
        UNROLL
        for (int scale = 0; scale < SIFT_SCALES; scale++)
            peaks.scales[scale] = append_beaten(peaks.scales[scale], window, scale);
    }
    const bool counts = column >= 0 && column < min(SIFT_TILE_WIDTH, planes.width - left);
    UNROLL
    for (uint32_t &bits : peaks.scales)
        bits = counts ? ~bits : 0;
    return peaks;
}

/* A block's peaks are few and scattered, so they are lined up, one to a thread, to be fitted. */
struct peak_queue {
    struct entry {
        uint8_t column, row, level;
    } entries[THREADS];
    int offered;

    /* Takes as many as there is room for, and clears their bits. */
    DEVICE_INLINE void take(peak_bits &peaks)
    {
        const int count =
            __popc(peaks.scales[0]) + __popc(peaks.scales[1]) + __popc(peaks.scales[2]);
        if (!count) return;
        int slot = atomicAdd(&offered, count);
        UNROLL
        for (int scale = 0; scale < SIFT_SCALES; scale++)
            for (uint32_t &bits = peaks.scales[scale]; bits && slot < THREADS; bits &= bits - 1) {
                const int bit = __ffs(static_cast<int>(bits)) - 1;
                const int word = 2 * WARP_ROWS - 1 - (bit & 15);
                entries[slot++] = {
                    static_cast<uint8_t>(4 * warp_lane() - 4 + 2 * (word & 1) + (bit >> 4)),
                    static_cast<uint8_t>(warp_index() * WARP_ROWS + (word >> 1)),
                    static_cast<uint8_t>(scale + 1)};
            }
    }
};

template <class Upper>
DEVICE_INLINE void examine(const Upper &upper, const octave_record &octave, int left, int top,
                           peak_queue::entry peak)
{
    const sift_planes planes = octave.planes;
    const int x = left + peak.column;
    const int y = top + peak.row;
    const rect inside = rect_inside_border(planes.width, planes.height, SIFT_BORDER);
    if (!rect_holds(&inside, x, y)) return;

    const auto centre_of = [&](int level, int down) -> const uint16_t * {
        const int row = peak.row + down;
        if (level == 5)
            return &upper.fifth.pixel(peak.column + Upper::FIFTH_MARGIN, row + Upper::FIFTH_MARGIN);
        if (level == 4)
            return &upper.fourth.pixel(peak.column + Upper::FOURTH_MARGIN,
                                       row + Upper::FOURTH_MARGIN);
        return stored_pixel(planes, level, x, y + down);
    };
    const int lowest = clamp_int(peak.level - 1, 0, SIFT_SCALES - 1);
    int cube[SIFT_CUBE];
    UNROLL
    for (int row = 0; row < 3; row++) {
        const uint16_t *below = centre_of(lowest, row - 1);
        UNROLL
        for (int step = 0; step < 3; step++) {
            const uint16_t *above = centre_of(lowest + step + 1, row - 1);
            UNROLL
            for (int right = -1; right <= 1; right++)
                cube[9 * step + 3 * row + 1 + right] = above[right] - below[right];
            below = above;
        }
    }
    const sift_record &whole = *octave.whole;
    sift_point point;
    if (!sift_is_extremum(cube) ||
        !sift_fit(cube, sift_place(octave.index, peak.level, x, y), whole.layout.base_sigma,
                  &point) ||
        !sift_allows(&whole.layout, &whole.mask, &point))
        return;
    const uint32_t index = atomicAdd(&whole.selection.state->candidate_count, 1U);
    if (index >= whole.selection.candidate_capacity) return;
    whole.selection.candidates[index] = point.key;
    whole.candidates[index] = point;
}

template <bool DOUBLED>
DEVICE_INLINE void search_tile(const octave_record &octave, int left, int top, peak_queue &queue)
{
    const sift_planes planes = octave.planes;
    const upper_levels<DOUBLED> upper = {};
    if (thread_index() == 0) queue.offered = 0;
    upper.make(planes, left, top);
    peak_bits peaks = find_peaks(upper, planes, left, top);
    for (;;) {
        queue.take(peaks);
        __syncthreads();
        const int offered = queue.offered;
        if (thread_index() < offered)
            examine(upper, octave, left, top, queue.entries[thread_index()]);
        if (offered <= THREADS) return;
        __syncthreads();
        if (thread_index() == 0) queue.offered = 0;
        __syncthreads();
    }
}

/* Makes a tile's last two levels and its differences on the chip, and lists its points in any
 * order. A quick search lets ties through; the shared definition then judges each peak. */
__global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS) sift_extrema_kernel(tile_list list)
{
    __shared__ peak_queue queue;
    const auto [octave, column, row] = my_tile<octave_record>(list);
    const int left = column * SIFT_TILE_WIDTH;
    const int top = row * SIFT_EXTREMA_TILE_HEIGHT;
    if (octave.is_doubled)
        search_tile<true>(octave, left, top, queue);
    else
        search_tile<false>(octave, left, top, queue);
}

} // namespace

LAUNCHER launch_sift_extrema(tile_list list)
{
    launch(sift_extrema_kernel, list, THREADS, SHARED_BYTES);
}
