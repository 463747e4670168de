#include "core/pixel_math.h"
#include "gpu/kernel.cuh"
#include "gpu/prepare.h"

namespace
{

constexpr int ROWS = RESIZE_TILE_HEIGHT / PLANE_WARPS;

/* Two neighbouring output columns. Their four taps lie within 8 bytes of one aligned address,
 * since a level is never a third of the size of the one before. */
struct column_pair {
    int offset;
    uint32_t selector, first_weights, second_weights;

    DEVICE_INLINE column_pair(resize_tap first, resize_tap second) : offset(first.index & ~3)
    {
        selector = 0x1010 + 0x11 * (first.index - offset) + 0x1100 * (second.index - offset);
        first_weights = first.weight << 16 | (256 - first.weight);
        second_weights = second.weight << 16 | (256 - second.weight);
    }

    /* resize_across() for both. */
    DEVICE_INLINE int2 across(const uint8_t *row) const
    {
        const auto *words = reinterpret_cast<const uint32_t *>(row + offset);
        const uint32_t taps = __byte_perm(__ldg(words), __ldg(words + 1), selector);
        return make_int2(static_cast<int>(__dp2a_lo(first_weights, taps, 0U)),
                         static_cast<int>(__dp2a_hi(second_weights, taps, 0U)));
    }
};

/* Makes one pyramid level from the one before. The block works out its taps once, and a thread
 * then writes four pixels of eight rows. */
__global__ void resize_kernel(tile_list list)
{
    __shared__ resize_tap taps[PLANE_TILE_WIDTH + RESIZE_TILE_HEIGHT];
    const auto [record, column, row] = my_tile<plane_record>(list);
    const image from = record.from;
    const image to = record.to;
    const bool is_mask = record.is_mask;
    const int left = column * PLANE_TILE_WIDTH;
    const int top = row * RESIZE_TILE_HEIGHT;
    const int tap = thread_index();
    if (tap < PLANE_TILE_WIDTH)
        taps[tap] = resize_tap_at(left + tap, from.width, to.width);
    else if (tap < PLANE_TILE_WIDTH + RESIZE_TILE_HEIGHT)
        taps[tap] = resize_tap_at(top + tap - PLANE_TILE_WIDTH, from.height, to.height);
    __syncthreads();

    const int x = 4 * warp_lane();
    if (left + x >= to.width) return;
    const column_pair pairs[] = {{taps[x], taps[x + 1]}, {taps[x + 2], taps[x + 3]}};
    uint32_t words[ROWS] = {};
    UNROLL
    for (int i = 0; i < ROWS; i++) {
        const resize_tap down = taps[PLANE_TILE_WIDTH + ROWS * warp_index() + i];
        const uint8_t *upper = image_row(&from, down.index);
        const uint8_t *lower = down.weight ? upper + from.stride : upper;
        UNROLL
        for (int pair = 0; pair < 2; pair++) {
            const int2 above = pairs[pair].across(upper);
            const int2 below = pairs[pair].across(lower);
            put_byte(&words[i], 2 * pair, resize_down(above.x, below.x, down.weight));
            put_byte(&words[i], 2 * pair + 1, resize_down(above.y, below.y, down.weight));
        }
    }
    UNROLL
    for (int i = 0; i < ROWS; i++) {
        const int y = top + ROWS * warp_index() + i;
        if (y < to.height)
            *reinterpret_cast<uint32_t *>(image_row(&to, y) + left + x) =
                is_mask ? __vcmpeq4(words[i], 0xFFFFFFFF) : words[i];
    }
}

} // namespace

LAUNCHER launch_resize(tile_list list)
{
    launch(resize_kernel, list, PLANE_THREADS);
}
