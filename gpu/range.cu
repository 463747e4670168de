#include "gpu/collective.cuh"
#include "gpu/sample_groups.cuh"

namespace
{

template <int SAMPLE_BYTES>
DEVICE_INLINE running_extent measure(const range_record &record, int column, int row)
{
    sample_groups<SAMPLE_BYTES> mine(column, row);
    const int left = static_cast<int>(image_row_bytes(&record.to)) - mine.x;
    if (left <= 0) return {};
    mine.load(record.from);
    int least = UINT16_MAX;
    int greatest = 0;
    UNROLL
    for (int i = 0; i < GROUP_SAMPLES; i++) {
        if (i >= left || (i % 4 == 3 && record.to.channels == 4)) continue;
        UNROLL
        for (int k = 0; k < GROUP_ROWS; k++) {
            least = min(least, mine.sample(k, i));
            greatest = max(greatest, mine.sample(k, i));
        }
    }
    return {UINT16_MAX - least, greatest};
}

/* Finds the least and the greatest sample, apart from alpha. */
__global__ void __launch_bounds__(CONTRAST_THREADS, 2) extent_kernel(tile_list list)
{
    const auto [record, column, row] = my_tile<range_record>(list);
    const running_extent mine = record.sample_bytes == 2 ? measure<2>(record, column, row)
                                                         : measure<1>(record, column, row);
    const int below_top = block_max(mine.below_top);
    const int greatest = block_max(mine.greatest);
    if (thread_index() != 0) return;
    atomicMax(&record.running->below_top, below_top);
    atomicMax(&record.running->greatest, greatest);
}

template <int SAMPLE_BYTES, class Map>
DEVICE_INLINE void map_samples(const range_record &record, int column, int row, Map map)
{
    const image to = record.to;
    sample_groups<SAMPLE_BYTES> mine(column, row);
    if (mine.x >= static_cast<int>(image_row_bytes(&to))) return;
    mine.load(record.from);
    UNROLL
    for (int k = 0; k < GROUP_ROWS; k++)
        mine.store(to, k, [&](int i) { return map(mine.sample(k, i)); });
}

/* Maps every sample to 8 bits, by window_sample() or to its high byte. */
__global__ void __launch_bounds__(CONTRAST_THREADS, 2) range_kernel(tile_list list)
{
    const auto [record, column, row] = my_tile<range_record>(list);
    sample_extent ends = record.range.ends;
    if (record.running) ends = {UINT16_MAX - record.running->below_top, record.running->greatest};
    if (record.measured && column == 0 && row == 0 && thread_index() == 0) *record.measured = ends;

    const sample_window window = window_between(ends.least, ends.greatest);
    const auto through_window = [window](int sample) { return window_sample(window, sample); };
    if (record.sample_bytes == 1)
        map_samples<1>(record, column, row, through_window);
    else if (record.range.kind == RANGE_NONE)
        map_samples<2>(record, column, row, [](int sample) { return sample >> 8; });
    else
        map_samples<2>(record, column, row, through_window);
}

} // namespace

LAUNCHER launch_extent(tile_list list)
{
    launch(extent_kernel, list, CONTRAST_THREADS);
}

LAUNCHER launch_range(tile_list list)
{
    launch(range_kernel, list, CONTRAST_THREADS);
}
