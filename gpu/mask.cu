#include "core/plan.h"
#include "gpu/kernel.cuh"
#include "gpu/prepare.h"

namespace
{

/* Makes level 0's mask. A thread writes four pixels of every eighth row. */
__global__ void mask_kernel(tile_list list)
{
    const auto [in_table, column, row] = my_tile<plane_record>(list);
    const plane_record record = in_table;
    const int x = column * PLANE_TILE_WIDTH + 4 * warp_lane();
    if (x >= record.to.width) return;
    const int bottom = min((row + 1) * PLANE_TILE_HEIGHT, record.to.height);
    for (int y = row * PLANE_TILE_HEIGHT + warp_index(); y < bottom; y += PLANE_WARPS) {
        uint32_t word = 0;
        UNROLL
        for (int i = 0; i < 4; i++)
            put_byte(&word, i, mask_value(&record.from, &record.roi, record.upsample, x + i, y));
        *reinterpret_cast<uint32_t *>(image_row(&record.to, y) + x) = word;
    }
}

} // namespace

LAUNCHER launch_mask(tile_list list)
{
    launch(mask_kernel, list, PLANE_THREADS);
}
