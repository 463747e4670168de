/* From dense stereo's winners to its values: the left-right check, the median, the speckle filter
 * and filling. Regions are found by union-find, first within tiles. Nearly all pixels lie in one
 * that is large already, so only a few small ones are then joined across the tiles' edges. */
#include "gpu/collective.cuh"
#include "gpu/disparity.h"

namespace
{

constexpr int THREADS = 256;
constexpr int WARP_ROWS = REGION_TILE * WARP / THREADS;
constexpr int TILE_PIXELS = REGION_TILE * REGION_TILE;
constexpr int EDGE_THREADS = 2 * REGION_TILE;
constexpr uint16_t LARGE_LABEL = 0xFFFF; /* unknown pixels have it too */
constexpr int LARGE_REGION = -1;         /* the root of all that touch a large one */

/* A node's parent is never above it, and a root is its own. Whatever link this displaces, it then
 * unites in turn, so threads may race. */
DEVICE_INLINE void unite(int *parents, int a, int b)
{
    while (a != b) {
        const int higher = max(a, b);
        b = min(a, b);
        a = atomicMin(parents + higher, b);
        if (a == higher) return;
    }
}

DEVICE_INLINE int root_of(const int *parents, int node)
{
    while (node != LARGE_REGION && parents[node] != node)
        node = parents[node];
    return node;
}

DEVICE_INLINE size_t index_of(const disparity_record &record, int x, int y)
{
    return static_cast<size_t>(y) * record.width + x;
}

DEVICE_INLINE int middle_of(int a, int b, int c)
{
    return clamp_int(c, min(a, b), max(a, b));
}

using checked_tile = disparity_level[REGION_TILE + 2][REGION_TILE + 2];

DEVICE_INLINE void check_winners(const disparity_record &record, int left, int top,
                                 checked_tile &out)
{
    constexpr int SIDE = REGION_TILE + 2;
    UNROLL
    for (int first = 0; first < SIDE * SIDE; first += THREADS) {
        const int i = first + thread_index();
        const int x = clamp_int(left - 1 + i % SIDE, 0, record.width - 1);
        const int y = clamp_int(top - 1 + i / SIDE, 0, record.height - 1);
        const disparity_level level = __ldg(record.winners + index_of(record, x, y));
        const int d = whole_disparity(level);
        const uint32_t claim = __ldg(record.claims->words + right_word_index(&record, x - d, y));
        if (i < SIDE * SIDE) out[i / SIDE][i % SIDE] = claim_allows(claim, d) ? level : 0;
    }
}

/* Of this lane's column, in WARP_ROWS rows from `top`. */
DEVICE_INLINE void take_medians(const checked_tile &checked, int top, int (&out)[WARP_ROWS])
{
    int lows[WARP_ROWS + 2];
    int middles[WARP_ROWS + 2];
    int highs[WARP_ROWS + 2];
    UNROLL
    for (int j = 0; j < WARP_ROWS + 2; j++) {
        const disparity_level *three = checked[top + j] + warp_lane();
        lows[j] = min_int(min_int(three[0], three[1]), three[2]);
        highs[j] = max_int(max_int(three[0], three[1]), three[2]);
        middles[j] = three[0] + three[1] + three[2] - lows[j] - highs[j];
    }
    UNROLL
    for (int j = 0; j < WARP_ROWS; j++)
        out[j] = middle_of(max(max(lows[j], lows[j + 1]), lows[j + 2]),
                           min(min(highs[j], highs[j + 1]), highs[j + 2]),
                           middle_of(middles[j], middles[j + 1], middles[j + 2]));
}

/* The nearest lane at or before this one whose bit is set, or -1. */
DEVICE_INLINE int last_lane_among(unsigned lanes)
{
    return 63 - __clzll(lanes & (ALL_LANES >> (WARP - 1 - warp_lane())));
}

struct tile_regions {
    disparity_level levels[REGION_TILE][REGION_TILE];
    unsigned run_starts[REGION_TILE]; /* a bit for each column */
    int parents[TILE_PIXELS];         /* the nodes are the first pixels of runs */
    int sizes[TILE_PIXELS];

    [[nodiscard]] DEVICE_INLINE int run_at(int row) const
    {
        return row * REGION_TILE + last_lane_among(run_starts[row]);
    }

    /* A warp calls these for a row, and the block meets between one and the next. */
    DEVICE_INLINE void find_runs(int row, int level)
    {
        const int before = __shfl_up_sync(ALL_LANES, level, 1);
        const unsigned starts =
            __ballot_sync(ALL_LANES, warp_lane() == 0 || !levels_join(before, level));
        if (warp_lane() == 0) run_starts[row] = starts;
        const int node = row * REGION_TILE + warp_lane();
        levels[row][warp_lane()] = static_cast<disparity_level>(level);
        parents[node] = node;
        sizes[node] = 0;
    }

    DEVICE_INLINE void join_upwards(int row, int level)
    {
        if (row == 0) return;
        const unsigned links =
            __ballot_sync(ALL_LANES, levels_join(level, levels[row - 1][warp_lane()]));
        const unsigned repeats = links << 1 & ~run_starts[row] & ~run_starts[row - 1];
        if ((links & ~repeats) >> warp_lane() & 1) unite(parents, run_at(row), run_at(row - 1));
    }

    /* Returns the pixel's root. A run's last pixel counts it. */
    DEVICE_INLINE int count_run(int row, int level)
    {
        const int run = run_at(row);
        const int root = root_of(parents, run);
        const bool is_last = warp_lane() == WARP - 1 || run_starts[row] >> (warp_lane() + 1) & 1;
        if (level && is_last) atomicAdd(sizes + root, row * REGION_TILE + warp_lane() + 1 - run);
        return root;
    }
};

DEVICE_INLINE int first_node(const disparity_record &record, int tile_column, int tile_row)
{
    return (tile_row * divide_up(record.width, REGION_TILE) + tile_column) * TILE_PIXELS;
}

DEVICE_INLINE int node_at(const disparity_record &record, int x, int y)
{
    const int label = __ldg(record.labels + index_of(record, x, y));
    if (label == LARGE_LABEL) return LARGE_REGION;
    return first_node(record, x / REGION_TILE, y / REGION_TILE) + label;
}

__global__ void __launch_bounds__(THREADS, 4) regions_kernel(tile_list list)
{
    __shared__ checked_tile checked;
    __shared__ tile_regions regions;
    const auto [in_table, column, row] = my_tile<disparity_record>(list);
    const disparity_record record = in_table;
    check_winners(record, column * REGION_TILE, row * REGION_TILE, checked);
    __syncthreads();
    const int top = warp_index() * WARP_ROWS;
    const int x = column * REGION_TILE + warp_lane();
    const int rows = x < record.width ? record.height - row * REGION_TILE - top : 0;
    int levels[WARP_ROWS];
    take_medians(checked, top, levels);
    UNROLL
    for (int j = 0; j < WARP_ROWS; j++) {
        if (j >= rows) levels[j] = 0;
        regions.find_runs(top + j, levels[j]);
    }
    __syncthreads();
    UNROLL
    for (int j = 0; j < WARP_ROWS; j++)
        regions.join_upwards(top + j, levels[j]);
    __syncthreads();
    int roots[WARP_ROWS];
    UNROLL
    for (int j = 0; j < WARP_ROWS; j++)
        roots[j] = regions.count_run(top + j, levels[j]);
    __syncthreads();
    UNROLL
    for (int j = 0; j < WARP_ROWS; j++) {
        if (j >= rows) return;
        const size_t at = index_of(record, x, row * REGION_TILE + top + j);
        const int size = regions.sizes[roots[j]];
        const bool is_small = levels[j] && size < SPECKLE_PIXELS;
        record.levels[at] = static_cast<disparity_level>(levels[j]);
        record.labels[at] = is_small ? static_cast<uint16_t>(roots[j]) : LARGE_LABEL;
        if (!is_small || roots[j] != (top + j) * REGION_TILE + warp_lane()) continue;
        const int node = first_node(record, column, row) + roots[j];
        record.parents[node] = node;
        record.sizes[node] = size;
    }
}

/* A warp for the tile's top edge and one for its left edge. Calls use() with the nodes on its two
 * sides, where they join. */
template <class Use>
DEVICE_INLINE void across_edges(const tile<disparity_record> &mine, Use use)
{
    const disparity_record &record = mine.record;
    const bool is_top = warp_index() == 0;
    const int x = mine.column * REGION_TILE + (is_top ? warp_lane() : 0);
    const int y = mine.row * REGION_TILE + (is_top ? 0 : warp_lane());
    const int other_x = is_top ? x : x - 1;
    const int other_y = is_top ? y - 1 : y;
    if (x >= record.width || y >= record.height || other_x < 0 || other_y < 0) return;
    const int own = node_at(record, x, y);
    const int other = node_at(record, other_x, other_y);
    if (levels_join(__ldg(record.levels + index_of(record, x, y)),
                    __ldg(record.levels + index_of(record, other_x, other_y))))
        use(own, other);
}

__global__ void join_regions_kernel(tile_list list)
{
    const tile<disparity_record> mine = my_tile<disparity_record>(list);
    across_edges(mine, [&](int own, int other) { unite(mine.record.parents, own, other); });
}

/* Moves each joined node's size to its root, once, and links it there directly. */
__global__ void count_regions_kernel(tile_list list)
{
    const tile<disparity_record> mine = my_tile<disparity_record>(list);
    int *const parents = mine.record.parents;
    int *const sizes = mine.record.sizes;
    across_edges(mine, [&](int own, int other) {
        const int root = root_of(parents, min(own, other));
        UNROLL
        for (int side = 0; side < 2; side++) {
            const int node = side ? other : own;
            if (node == root) continue;
            parents[node] = root;
            if (root != LARGE_REGION) atomicAdd(sizes + root, atomicExch(sizes + node, 0));
        }
    });
}

DEVICE_INLINE size_t value_index(const disparity_record &record, int x, int y)
{
    return picture_index(record.search.is_vertical, record.pictures[0].width, x, y);
}

/* Erases speckles. If holes are to be filled, the values are left to that kernel. */
__global__ void __launch_bounds__(THREADS, 4) values_kernel(tile_list list)
{
    constexpr int ROUNDS = VALUE_TILE_WIDTH / WARP;
    const auto [in_table, column, row] = my_tile<disparity_record>(list);
    const disparity_record record = in_table;
    const int y = row * VALUE_TILE_HEIGHT + warp_index();
    const int left = column * VALUE_TILE_WIDTH + warp_lane();
    if (y >= record.height) return;
    int levels[ROUNDS];
    int nodes[ROUNDS];
    UNROLL
    for (int i = 0; i < ROUNDS; i++) {
        const int x = min(left + i * WARP, record.width - 1);
        levels[i] = __ldg(record.levels + index_of(record, x, y));
        nodes[i] = node_at(record, x, y);
    }
    UNROLL
    for (int i = 0; i < ROUNDS; i++)
        if (nodes[i] != LARGE_REGION) nodes[i] = __ldg(record.parents + nodes[i]);
    UNROLL
    for (int i = 0; i < ROUNDS; i++)
        if (nodes[i] != LARGE_REGION && __ldg(record.sizes + nodes[i]) < SPECKLE_PIXELS)
            levels[i] = 0;
    UNROLL
    for (int i = 0; i < ROUNDS; i++) {
        const int x = left + i * WARP;
        if (x >= record.width) return;
        if (record.search.fills_holes)
            record.winners[index_of(record, x, y)] = static_cast<disparity_level>(levels[i]);
        else
            record.values[value_index(record, x, y)] = value_of_level(&record.search, levels[i]);
    }
}

/* A warp goes along its row and back, and each time carries the last known level into holes. */
__global__ void __launch_bounds__(THREADS, 4) fill_holes_kernel(tile_list list)
{
    const auto [in_table, column, row] = my_tile<disparity_record>(list);
    const disparity_record record = in_table;
    const int y = row * VALUE_TILE_HEIGHT + warp_index();
    if (y >= record.height) return;
    const disparity_level *known = record.winners + index_of(record, 0, y);
    disparity_level *before = record.levels + index_of(record, 0, y);
    int carried = 0;
    const auto last_known = [&](int level) {
        const int lane = last_lane_among(__ballot_sync(ALL_LANES, level != 0));
        const int nearest = __shfl_sync(ALL_LANES, level, max(lane, 0));
        level = lane < 0 ? carried : nearest;
        carried = __shfl_sync(ALL_LANES, level, WARP - 1);
        return level;
    };
    for (int x = warp_lane(); x - warp_lane() < record.width; x += WARP) {
        const int level = last_known(x < record.width ? __ldg(known + x) : 0);
        if (x < record.width) before[x] = static_cast<disparity_level>(level);
    }
    __syncwarp();
    carried = 0;
    for (int x = record.width - 1 - warp_lane(); x + warp_lane() >= 0; x -= WARP) {
        const int own = x >= 0 ? __ldg(known + x) : 0;
        const int after = last_known(own);
        if (x < 0) continue;
        const size_t at = value_index(record, x, y);
        const bool is_empty = record.clearances[0] && !__ldg(record.clearances[0] + at);
        record.values[at] =
            value_of_level(&record.search, is_empty ? own : background_level(before[x], after));
    }
}

} // namespace

LAUNCHER launch_regions(tile_list list)
{
    launch(regions_kernel, list, THREADS);
}

LAUNCHER launch_join_regions(tile_list list)
{
    launch(join_regions_kernel, list, EDGE_THREADS);
}

LAUNCHER launch_count_regions(tile_list list)
{
    launch(count_regions_kernel, list, EDGE_THREADS);
}

LAUNCHER launch_disparity_values(tile_list list)
{
    launch(values_kernel, list, THREADS);
}

LAUNCHER launch_fill_holes(tile_list list)
{
    launch(fill_holes_kernel, list, THREADS);
}
