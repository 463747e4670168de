#include "gpu/collective.cuh"
#include "gpu/sample_groups.cuh"

namespace
{

constexpr int VECTOR_PIXELS = sizeof(uint4);
constexpr int LOADS_IN_FLIGHT = 4;

/* Each lane has counters of its own, in its own bank of shared memory. So no two lanes of a warp
 * ever collide, and a dark or flat frame takes as long as any other. */
using lane_counters = uint32_t[GREY_LEVELS][WARP];

/* Counts the part of `band` that is within the image's width, by aligned vectors. */
DEVICE_INLINE void count_inside(const image &from, rect band, lane_counters &counters)
{
    band.right = min(band.right, from.width);
    if (band.left >= band.right) return;
    const int first = band.left / VECTOR_PIXELS;
    const auto across = static_cast<unsigned>(divide_up(band.right, VECTOR_PIXELS) - first);
    const unsigned vectors = across * (band.bottom - band.top);
    for (unsigned start = threadIdx.x; start < vectors;
         start += LOADS_IN_FLIGHT * CONTRAST_THREADS) {
        uint4 loaded[LOADS_IN_FLIGHT];
        uint32_t wanted[LOADS_IN_FLIGHT]; /* a bit for each pixel */
        UNROLL
        for (int k = 0; k < LOADS_IN_FLIGHT; k++) {
            const unsigned index = start + k * CONTRAST_THREADS;
            const unsigned held = min(index, vectors - 1);
            const int x = (first + static_cast<int>(held % across)) * VECTOR_PIXELS;
            const int y = mirror_index(band.top + static_cast<int>(held / across), from.height);
            loaded[k] = __ldg(reinterpret_cast<const uint4 *>(image_row(&from, y) + x));
            const uint32_t before_right = (1U << min(band.right - x, VECTOR_PIXELS)) - 1;
            wanted[k] = index < vectors ? before_right & ~0U << max(band.left - x, 0) : 0;
        }
        UNROLL
        for (int k = 0; k < LOADS_IN_FLIGHT; k++) {
            if (!wanted[k]) break;
            const uint32_t words[] = {loaded[k].x, loaded[k].y, loaded[k].z, loaded[k].w};
            UNROLL
            for (int i = 0; i < VECTOR_PIXELS; i++)
                atomicAdd(&counters[byte_of(words, i)][warp_lane()], wanted[k] >> i & 1);
        }
    }
}

DEVICE_INLINE void count_mirrored(const image &from, rect band, lane_counters &counters)
{
    const int left = max(band.left, from.width);
    const int across = band.right - left;
    for (int i = thread_index(); i < across * (band.bottom - band.top); i += CONTRAST_THREADS) {
        const uint8_t *pixels = image_row(&from, mirror_index(band.top + i / across, from.height));
        atomicAdd(&counters[pixels[mirror_index(left + i % across, from.width)]][warp_lane()], 1U);
    }
}

/* The histogram of one band of one tile. The grid has a row for each band. */
__global__ void __launch_bounds__(CONTRAST_THREADS, 4) histogram_kernel(tile_list list)
{
    constexpr int LEVEL_VECTORS = WARP / 4;
    __shared__ __align__(16) lane_counters counters;
    auto *vectors = reinterpret_cast<uint4 *>(counters);
    UNROLL
    for (int i = 0; i < LEVEL_VECTORS; i++)
        vectors[i * CONTRAST_THREADS + thread_index()] = make_uint4(0, 0, 0, 0);

    const auto [record, column, row] = my_tile<equalize_record>(list);
    const image from = record.from;
    const tiling tiles = record.tiles;
    const int tile_row = row / record.bands;
    const int band_index = row % record.bands;
    const int top = tile_row * tiles.tile_height + band_index * record.band_height;
    const rect band = {column * tiles.tile_width, top, (column + 1) * tiles.tile_width,
                       min(top + record.band_height, (tile_row + 1) * tiles.tile_height)};
    __syncthreads();
    count_inside(from, band, counters);
    count_mirrored(from, band, counters);
    __syncthreads();

    /* Neighbouring levels start at different banks. */
    const int level = thread_index();
    uint32_t count = 0;
    UNROLL
    for (int i = 0; i < LEVEL_VECTORS; i++) {
        const uint4 four = vectors[level * LEVEL_VECTORS + (level + i) % LEVEL_VECTORS];
        count += four.x + four.y + four.z + four.w;
    }
    const int tile_index = tile_row * tiles.columns + column;
    record.counts[(tile_index * record.bands + band_index) * GREY_LEVELS + level] = count;
}

/* Turns a tile's histogram into its curve, with a thread for each level. */
__global__ void __launch_bounds__(CONTRAST_THREADS, 4) curves_kernel(tile_list list)
{
    const auto [record, column, row] = my_tile<equalize_record>(list);
    const tiling tiles = record.tiles;
    const int level = thread_index();
    const int bands = record.bands;
    const int first = (row * tiles.columns + column) * bands * GREY_LEVELS + level;
    const uint32_t *counts = record.counts + first;
    uint32_t count = 0;
    for (int band = 0; band < bands; band++)
        count += __ldg(counts + static_cast<ptrdiff_t>(band) * GREY_LEVELS);

    if (!record.is_adaptive) {
        const uint32_t before = block_prefix_sum(count).before;
        const uint32_t darkest = block_max(before ? 0 : count);
        record.cells[level] = equalized_level(level, before + count, darkest, tiles.area);
        return;
    }
    const uint32_t excess = clipped_off(count, tiles.clip);
    count += redistributed(level, block_sum(excess)) - excess;
    const uint32_t up_to = block_prefix_sum(count).before + count;
    store_in_cells(record.cells, &tiles, column, row, level, scaled_share(up_to, tiles.area));
}

/* Puts every pixel through the image's one curve. */
__global__ void __launch_bounds__(CONTRAST_THREADS, 4) equalize_kernel(tile_list list)
{
    __shared__ uint8_t curve[GREY_LEVELS];
    const auto [record, column, row] = my_tile<equalize_record>(list);
    const image to = record.to;
    sample_groups<1> mine(column, row);
    const bool has_pixels = mine.x < to.width;
    if (has_pixels) mine.load(record.from);
    curve[thread_index()] = static_cast<uint8_t>(__ldg(record.cells + thread_index()));
    __syncthreads();
    if (!has_pixels) return;
    UNROLL
    for (int k = 0; k < GROUP_ROWS; k++)
        mine.store(to, k, [&](int i) { return curve[mine.sample(k, i)]; });
}

/* A byte of `word` times `weight`, rounded once. The bias is a power of two, so its product is
 * exact and cancels. */
DEVICE_INLINE float weighted_byte(uint32_t word, int index, float weight)
{
    return fmaf(biased_pixel(word, index), weight, -PIXEL_BIAS * weight);
}

DEVICE_INLINE float blend_bytes(uint32_t word, int first, float weight)
{
    return weighted_byte(word, first, 1 - weight) + weighted_byte(word, first + 1, weight);
}

/* blend_cell() for every pixel. Cells are read through the cache, so any tiling takes this path. */
__global__ void __launch_bounds__(CONTRAST_THREADS, 2) clahe_kernel(tile_list list)
{
    const auto [record, column, row] = my_tile<equalize_record>(list);
    const image to = record.to;
    const tiling tiles = record.tiles;
    const uint32_t *cells = record.cells;
    sample_groups<1> mine(column, row);
    if (mine.x >= to.width) return;
    mine.load(record.from);
    cell_place across[GROUP_SAMPLES];
    UNROLL
    for (int i = 0; i < GROUP_SAMPLES; i++)
        across[i] = cell_place_of(min(mine.x + i, to.width - 1), tiles.tile_width);
    UNROLL
    for (int k = 0; k < GROUP_ROWS; k++) {
        const cell_place down = cell_place_of(min(mine.y_of(k), to.height - 1), tiles.tile_height);
        const int row_start = down.cell * cell_row_words(&tiles);
        mine.store(to, k, [&](int i) {
            const int word = row_start + across[i].cell * GREY_LEVELS + mine.sample(k, i);
            const uint32_t corners = __ldg(cells + word);
            const float upper = blend_bytes(corners, 0, across[i].weight);
            const float lower = blend_bytes(corners, 2, across[i].weight);
            /* Adding the bias rounds as rintf() does, into the low byte. */
            return float_bits(blend_levels(upper, lower, down.weight) + PIXEL_BIAS);
        });
    }
}

/* Neighbouring threads take neighbouring pixels. */
__global__ void relight_kernel(tile_list list)
{
    const auto [record, column, row] = my_tile<relight_record>(list);
    const auto [colours, greys, to] = record;
    const int right = min((column + 1) * CONTRAST_TILE_WIDTH, to.width);
    const int bottom = min((row + 1) * CONTRAST_TILE_HEIGHT, to.height);
    for (int y = row * CONTRAST_TILE_HEIGHT + warp_index(); y < bottom; y += CONTRAST_WARPS)
        for (ptrdiff_t x = column * CONTRAST_TILE_WIDTH + warp_lane(); x < right; x += WARP)
            relight_pixel(image_row(&colours, y) + 3 * x, image_row(&greys, y)[x],
                          image_row(&to, y) + 3 * x);
}

} // namespace

LAUNCHER launch_histogram(tile_list list)
{
    launch(histogram_kernel, list, CONTRAST_THREADS);
}

LAUNCHER launch_curves(tile_list list)
{
    launch(curves_kernel, list, CONTRAST_THREADS);
}

LAUNCHER launch_equalize(tile_list list)
{
    launch(equalize_kernel, list, CONTRAST_THREADS);
}

LAUNCHER launch_clahe(tile_list list)
{
    launch(clahe_kernel, list, CONTRAST_THREADS);
}

LAUNCHER launch_relight(tile_list list)
{
    launch(relight_kernel, list, CONTRAST_THREADS);
}
