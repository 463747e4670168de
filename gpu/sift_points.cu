/* From SIFT's chosen keys back to their points, and from those to keypoints. */
#include "gpu/candidates.cuh"
#include "gpu/sift.h"

namespace
{

/* Selection moves keys alone, so each candidate looks for its own among the chosen, by bisection.
 * `found` gets the candidate and its rank. */
template <class Found>
DEVICE_INLINE void for_each_chosen(const sift_record &record, int block, Found found)
{
    const level_record &selection = record.selection;
    const uint64_t *chosen = selection.chosen;
    const int count = selection.state->chosen_count;
    if (!count) return;
    const uint64_t weakest = __ldg(chosen + count - 1);
    const uint32_t candidates = selection.state->candidate_count;
    for (uint32_t i = block * SIFT_GATHER_THREADS + thread_index(); i < candidates;
         i += record.gather_blocks * SIFT_GATHER_THREADS) {
        const sift_point point = record.candidates[i];
        if (point.key < weakest) continue;
        int rank = 0;
        for (int span = count; span > 1; span -= span / 2)
            if (__ldg(chosen + rank + span / 2) >= point.key) rank += span / 2;
        if (__ldg(chosen + rank) == point.key) found(point, rank);
    }
}

/* Tells the grid's stage the cell of each ranked point, which its key does not. */
__global__ void sift_cells_kernel(tile_list list)
{
    const tile<sift_record> mine = my_tile<sift_record>(list);
    const sift_record &record = mine.record;
    for_each_chosen(record, mine.column, [&](const sift_point &point, int rank) {
        record.selection.links[rank] = sift_cell(&record.layout, &point);
    });
}

__global__ void sift_gather_kernel(tile_list list)
{
    const tile<sift_record> mine = my_tile<sift_record>(list);
    const sift_record &record = mine.record;
    for_each_chosen(record, mine.column,
                    [&](const sift_point &point, int rank) { record.chosen[rank] = point; });
}

DEVICE_INLINE void list_feature(const sift_record &record, const sift_point &point, int index)
{
    if (index >= record.capacity) return;
    record.described[index] = point;
    record.corners[index] = sift_keypoint(&record.layout, &point);
}

/* Gives each chosen point a keypoint for each of its angles, while there is room. One thread for
 * each point. A block counts the second angles before its own for itself, and so waits for none. */
__global__ void __launch_bounds__(SIFT_LIST_THREADS, 1) sift_keypoints_kernel(tile_list list)
{
    const auto [record, column, row] = my_tile<sift_record>(list);
    const int count = record.selection.state->chosen_count;
    const int first = column * SIFT_LIST_THREADS;
    if (first >= count) return;
    int earlier = 0;
    for (int i = thread_index(); i < first; i += SIFT_LIST_THREADS)
        earlier += record.second_angles[i] != SIFT_NO_ANGLE;
    earlier = block_sum(earlier);

    const int index = first + thread_index();
    const int second = index < count ? record.second_angles[index] : SIFT_NO_ANGLE;
    const prefix_sum<int> seconds = block_prefix_sum<int>(second != SIFT_NO_ANGLE);
    if (index >= count) return;
    if (index == count - 1) *record.count = min(count + earlier + seconds.total, record.capacity);
    sift_point point = record.chosen[index];
    const int place = index + earlier + seconds.before;
    list_feature(record, point, place);
    point.angle = static_cast<uint16_t>(second);
    if (second != SIFT_NO_ANGLE) list_feature(record, point, place + 1);
}

} // namespace

LAUNCHER launch_sift_cells(tile_list list)
{
    launch(sift_cells_kernel, list, SIFT_GATHER_THREADS);
}

LAUNCHER launch_sift_gather(tile_list list)
{
    launch(sift_gather_kernel, list, SIFT_GATHER_THREADS);
}

LAUNCHER launch_sift_keypoints(tile_list list)
{
    launch(sift_keypoints_kernel, list, SIFT_LIST_THREADS);
}
