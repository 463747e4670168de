#include "core/subpixel_math.h"
#include "gpu/collective.cuh"
#include "gpu/describe.h"

namespace
{

constexpr int SAMPLES = SUBPIXEL_PATCH * SUBPIXEL_PATCH;

/* Refines Shi-Tomasi and Harris corners. A warp samples the patch together and a lane sums each
 * column. Every lane then adds the columns in the plain C's order, so all take the same step. */
__global__ void subpixel_kernel(tile_list list)
{
    __shared__ float patches[CORNER_WARPS][SAMPLES];
    __shared__ column_sums all_columns[CORNER_WARPS][SUBPIXEL_SIDE];
    const auto [record, column, row] = my_tile<describe_record>(list);
    const int index = column * CORNER_WARPS + warp_index();
    if (index >= *record.count) return;
    float *patch = patches[warp_index()];
    column_sums *columns = all_columns[warp_index()];
    const image pixels = record.levels[0].pixels;
    const position start = {static_cast<float>(record.sites[index].x),
                            static_cast<float>(record.sites[index].y)};

    position centre = start;
    for (int iteration = 0; iteration < SUBPIXEL_ITERATIONS; iteration++) {
        for (int i = warp_lane(); i < SAMPLES; i += WARP)
            patch[i] = subpixel_sample(&pixels, centre, i % SUBPIXEL_PATCH, i / SUBPIXEL_PATCH);
        __syncwarp();
        if (warp_lane() < SUBPIXEL_SIDE)
            columns[warp_lane()] = subpixel_column(patch, record.subpixel_weights, warp_lane());
        __syncwarp();
        window_sums sums = {};
        for (int i = 0; i < SUBPIXEL_SIDE; i++)
            subpixel_add(&sums, columns[i]);
        if (!subpixel_step(&pixels, sums, &centre)) break;
    }
    if (warp_lane() != 0) return;
    const position refined = subpixel_result(start, centre);
    record.corners[index].x = to_reply_frame(refined.x, record.upsample);
    record.corners[index].y = to_reply_frame(refined.y, record.upsample);
}

} // namespace

LAUNCHER launch_subpixel(tile_list list)
{
    launch(subpixel_kernel, list, CORNER_WARPS * WARP);
}
