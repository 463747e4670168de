#include "gpu/sift_blur.cuh"

namespace
{

constexpr int THREADS = 480;
constexpr int LAST_LEVEL = SIFT_STORED_LEVELS - 1;

/* What the filters from LEVEL on use up on each side. */
template <bool DOUBLED, int LEVEL>
constexpr int MARGIN = gaussian<DOUBLED, LEVEL>::HALO + MARGIN<DOUBLED, LEVEL + 1>;
template <bool DOUBLED>
constexpr int MARGIN<DOUBLED, SIFT_STORED_LEVELS> = 0;

template <bool DOUBLED, int LEVEL>
constexpr int INPUT_SIDE = SIFT_TILE_WIDTH + 8 * whole_parts(MARGIN<DOUBLED, LEVEL>, 4);

template <bool DOUBLED, int LEVEL>
using input_tile = shared_plane<INPUT_SIDE<DOUBLED, LEVEL>, INPUT_SIDE<DOUBLED, LEVEL>>;

constexpr size_t SHARED_BYTES = input_tile<true, 0>::WORDS * sizeof(uint32_t);
static_assert(INPUT_SIDE<false, 0> <= INPUT_SIDE<true, 0>);

/* After the second pass a thread holds two columns, and its warp whole rows. */
template <int LEVEL, class Run>
DEVICE_INLINE void store_run(const Run &run, const octave_record &octave, int left, int top)
{
    constexpr int SPARE = (Run::result::PIXELS - SIFT_TILE_WIDTH) / 2;
    const sift_planes planes = octave.planes;
    const int column = 2 * run.pair - SPARE;
    const int row = run.first - SPARE;
    if (column < 0 || column >= min(SIFT_TILE_WIDTH, planes.width - left)) return;

    /* A bit for each output that lies in the tile, and in an image of that height. */
    const auto rows_within = [&](int height) {
        const int end = clamp_int(min(int{SIFT_TILE_WIDTH}, height - top) - row, 0, Run::LENGTH);
        return ((1U << end) - 1) >> max(-row, 0) << max(-row, 0);
    };
    static_assert(Run::LENGTH < 32 && SPARE < 32);
    uint32_t rows = rows_within(planes.height);
    uint16_t *to = stored_pixel(planes, LEVEL, left + column, top + row);
    UNROLL
    for (int i = 0; i < Run::LENGTH; i++, to = advanced(to, 1, planes.stride))
        if (rows & 1U << i) *reinterpret_cast<uint32_t *>(to) = run.outputs[i];
    if (LEVEL != LAST_LEVEL) return;

    const sift_planes next = octave.next;
    if ((left + column) / 2 >= next.width) return;
    rows = rows_within(2 * next.height);
    to = stored_pixel(next, 0, (left + column) / 2, (top + row) / 2);
    UNROLL
    for (int i = 0; i < Run::LENGTH; i += 2, to = advanced(to, 1, next.stride))
        if (rows & 1U << i) *to = static_cast<uint16_t>(run.outputs[i]);
}

/* Makes and stores LEVEL and those above it, each in the place of the one before. */
template <bool DOUBLED, int LEVEL, class Plane>
DEVICE_INLINE void make_levels(Plane below, const octave_record &octave, int left, int top)
{
    using filter = gaussian<DOUBLED, LEVEL>;
    const auto store = [&](const auto &run) { store_run<LEVEL>(run, octave, left, top); };
    auto across = filter_lines<THREADS, filter>(below, below.words);
    if constexpr (LEVEL < LAST_LEVEL) {
        make_levels<DOUBLED, LEVEL + 1>(filter_lines<THREADS, filter>(across, below.words, store),
                                        octave, left, top);
    } else {
        filtered_run<THREADS, filter, decltype(across)> run;
        if (!run.exists) return;
        run.compute(across);
        store(run);
    }
}

/* Four pixels of the doubled image's row `2 y`, halved, from column `2 x` on. */
DEVICE_INLINE uint2 widen_row(const image &source, int x, int y)
{
    const uint8_t *row = image_row(&source, clamp_int(y, 0, source.height - 1));
    const uint32_t first = __ldg(row + x);
    const uint32_t second = __ldg(row + min(x + 1, source.width - 1));
    const uint32_t third = __ldg(row + min(x + 2, source.width - 1));
    constexpr uint32_t OWN = 64 + (32 << 16);
    constexpr uint32_t NEXT = 32 << 16;
    return make_uint2(first * OWN + second * NEXT, second * OWN + third * NEXT);
}

/* Reads the tile at (left, top) of the doubled image. A thread goes down four columns. */
template <class Plane>
DEVICE_INLINE void load_doubled(Plane tile, const image source, int left, int top)
{
    constexpr int COLUMNS = Plane::PIXELS / 4;
    constexpr int PAIRS = whole_parts(Plane::LINES / 2, THREADS / COLUMNS);
    const int column = thread_index() % COLUMNS;
    const int first = thread_index() / COLUMNS * PAIRS;
    const int x = left / 2 + 2 * column;
    if (x < 0 || x >= source.width) return;
    uint2 rows[PAIRS + 1];
    UNROLL
    for (int i = 0; i <= PAIRS; i++)
        rows[i] = widen_row(source, x, top / 2 + first + i);
    const Plane mine = {tile.line(2 * first) + 2 * column};
    UNROLL
    for (int i = 0; i < PAIRS; i++) {
        if (first + i >= Plane::LINES / 2) continue;
        *reinterpret_cast<uint2 *>(mine.line(2 * i)) = make_uint2(2 * rows[i].x, 2 * rows[i].y);
        *reinterpret_cast<uint2 *>(mine.line(2 * i + 1)) =
            make_uint2(rows[i].x + rows[i + 1].x, rows[i].y + rows[i + 1].y);
    }
}

/* Likewise, of the image as it is. */
template <class Plane>
DEVICE_INLINE void load_plain(Plane tile, const image source, int left, int top)
{
    constexpr int COLUMNS = Plane::PIXELS / 4;
    constexpr int STEP = THREADS / COLUMNS;
    constexpr int TURNS = whole_parts(Plane::LINES, STEP);
    const int column = thread_index() % COLUMNS;
    const int first = thread_index() / COLUMNS;
    const int x = left + 4 * column;
    if (first >= STEP || x < 0 || x >= source.width) return;
    uint32_t loaded[TURNS];
    UNROLL
    for (int i = 0; i < TURNS; i++)
        loaded[i] = load_word(source, x, clamp_int(top + first + i * STEP, 0, source.height - 1));
    UNROLL
    for (int i = 0; i < TURNS; i++)
        if (first + i * STEP < Plane::LINES)
            *reinterpret_cast<uint2 *>(tile.line(first + i * STEP) + 2 * column) = make_uint2(
                __byte_perm(loaded[i], 0, 0x4140) << 7, __byte_perm(loaded[i], 0, 0x4342) << 7);
}

/* Likewise, of a first octave that is smaller than the image. */
template <class Plane>
DEVICE_INLINE void load_shrunk(Plane tile, const sift_record &whole, int left, int top)
{
    const image source = whole.source;
    const int first_octave = max(whole.layout.first_octave, 1);
    const rect all = {0, 0, whole.layout.first_width, whole.layout.first_height};
    for (int i = thread_index(); i < Plane::LINES * Plane::PIXELS; i += THREADS) {
        const int column = i % Plane::PIXELS;
        const int row = i / Plane::PIXELS;
        if (rect_holds(&all, left + column, top + row))
            tile.pixel(column, row) = static_cast<uint16_t>(
                sift_source_pixel(&source, first_octave, left + column, top + row));
    }
}

template <bool DOUBLED, int FIRST_LEVEL>
DEVICE_INLINE void make_tile(const octave_record &octave, int left, int top)
{
    const input_tile<DOUBLED, FIRST_LEVEL> tile = {shared_words()};
    constexpr int TILE_MARGIN = (INPUT_SIDE<DOUBLED, FIRST_LEVEL> - SIFT_TILE_WIDTH) / 2;
    if constexpr (FIRST_LEVEL)
        load_tile<THREADS>(tile, octave.planes, 0, left - TILE_MARGIN, top - TILE_MARGIN);
    else if constexpr (DOUBLED)
        load_doubled(tile, octave.whole->source, left - TILE_MARGIN, top - TILE_MARGIN);
    else if (octave.whole->layout.first_octave)
        load_shrunk(tile, *octave.whole, left - TILE_MARGIN, top - TILE_MARGIN);
    else
        load_plain(tile, octave.whole->source, left - TILE_MARGIN, top - TILE_MARGIN);
    mirror_edges<THREADS>(tile, left - TILE_MARGIN, top - TILE_MARGIN, octave.planes.width,
                          octave.planes.height);
    make_levels<DOUBLED, FIRST_LEVEL>(tile, octave, left, top);
}

/* Makes a square tile of an octave's stored levels from FIRST_LEVEL on, and of the next octave's
 * level 0. Level 0 of the first octave comes from the image. */
template <int FIRST_LEVEL>
__global__ void __launch_bounds__(THREADS, 2) sift_octave_kernel(tile_list list)
{
    const auto [octave, column, row] = my_tile<octave_record>(list);
    if (octave.is_doubled)
        make_tile<true, FIRST_LEVEL>(octave, column * SIFT_TILE_WIDTH, row * SIFT_TILE_WIDTH);
    else
        make_tile<false, FIRST_LEVEL>(octave, column * SIFT_TILE_WIDTH, row * SIFT_TILE_WIDTH);
}

} // namespace

LAUNCHER launch_sift_first_octave(tile_list list)
{
    launch(sift_octave_kernel<0>, list, THREADS, SHARED_BYTES);
}

LAUNCHER launch_sift_octave(tile_list list)
{
    launch(sift_octave_kernel<1>, list, THREADS, SHARED_BYTES);
}
