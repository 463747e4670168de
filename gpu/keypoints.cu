#include "core/subpixel_math.h"
#include "gpu/candidates.cuh"
#include "gpu/describe.h"

namespace
{

DEVICE_INLINE void place_point(const describe_record &record, int index)
{
    keypoint point = record.points[index];
    int x = 0;
    int y = 0;
    const bool described =
        record.descriptor != DESCRIPTOR_NONE &&
        locate_point(&point, &record.base, record.upsample, record.descriptor, &x, &y);
    point.undescribed = record.descriptor != DESCRIPTOR_NONE && !described;
    if (isnan(point.angle) && !(described && record.descriptor == DESCRIPTOR_ORB)) point.angle = 0;
    record.corners[index] = point;
    record.sites[index] = {static_cast<uint16_t>(x), static_cast<uint16_t>(y), described ? 0 : -1};
    const int words = record.descriptor_bytes / 4;
    for (int word = 0; !described && word < words; word++)
        record.descriptors[index * words + word] = 0;
}

DEVICE_INLINE position refine_by_parabola(const image &level, const level_plan &base, int x, int y)
{
    const float at = parabola_sample(&level, x, y);
    const float across =
        parabola_offset(parabola_sample(&level, x - 1, y), at, parabola_sample(&level, x + 1, y));
    const float down =
        parabola_offset(parabola_sample(&level, x, y - 1), at, parabola_sample(&level, x, y + 1));
    return {refined_in_base(x, across, level.width, base.width),
            refined_in_base(y, down, level.height, base.height)};
}

/* An angle of NaN is left for the ORB stage to measure. */
DEVICE_INLINE void place_corner(const describe_record &record, int index, int depth, uint64_t key)
{
    const level_record &level = record.levels[depth];
    const image pixels = level.pixels;
    const int x = key_x(key);
    const int y = key_y(key);
    const position place = record.fits_parabola ? refine_by_parabola(pixels, record.base, x, y)
                                                : position{static_cast<float>(x) * level.scale,
                                                           static_cast<float>(y) * level.scale};
    const float score = level.response == RESPONSE_FAST && !level.rescores
                            ? static_cast<float>(fast_key_score(key))
                            : rank_key_score(key);
    record.corners[index] = {to_reply_frame(place.x, record.upsample),
                             to_reply_frame(place.y, record.upsample),
                             score * record.score_scale,
                             record.has_angles ? NAN : 0,
                             static_cast<uint8_t>(depth),
                             0,
                             0};
    record.sites[index] = {static_cast<uint16_t>(x), static_cast<uint16_t>(y), depth};
}

/* Joins the levels' corners in order, or checks the supplied points. One thread for each. */
__global__ void keypoints_kernel(tile_list list)
{
    const auto [record, column, row] = my_tile<describe_record>(list);
    const int index = column * KEYPOINT_THREADS + thread_index();
    if (record.points) {
        if (index == 0) *record.count = record.capacity;
        if (index < record.capacity) place_point(record, index);
        return;
    }
    const int mine =
        warp_lane() < record.level_count ? record.levels[warp_lane()].state->chosen_count : 0;
    const prefix_sum<int> joined = warp_prefix_sum(mine);
    int depth = 0;
    int first = 0;
    for (int later = 1; later < record.level_count; later++) {
        const int start = __shfl_sync(ALL_LANES, joined.before, later);
        if (index < start) continue;
        depth = later;
        first = start;
    }
    const int count = min(joined.total, record.capacity);
    if (index == 0) *record.count = count;
    if (index < count)
        place_corner(record, index, depth, record.levels[depth].chosen[index - first]);
}

} // namespace

LAUNCHER launch_keypoints(tile_list list)
{
    launch(keypoints_kernel, list, KEYPOINT_THREADS);
}
