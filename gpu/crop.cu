#include "gpu/kernel.cuh"
#include "gpu/prepare.h"

namespace
{

/* Copies rows of bytes that may begin anywhere. A thread takes one word of four rows. */
__global__ void crop_kernel(tile_list list)
{
    const auto [record, column, row] = my_tile<plane_record>(list);
    const image from = record.from;
    const image to = record.to;
    const int x = column * PLANE_TILE_WIDTH + 4 * warp_lane();
    if (x >= to.width * to.channels) return;
    const int bottom = min((row + 1) * PLANE_TILE_HEIGHT, to.height);
    for (int y = row * PLANE_TILE_HEIGHT + warp_index(); y < bottom; y += PLANE_WARPS) {
        uint32_t word[1];
        load_unaligned(image_row(&from, y) + x, word);
        *reinterpret_cast<uint32_t *>(image_row(&to, y) + x) = word[0];
    }
}

} // namespace

LAUNCHER launch_crop(tile_list list)
{
    launch(crop_kernel, list, PLANE_THREADS);
}
