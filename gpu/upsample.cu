#include "core/pixel_math.h"
#include "gpu/kernel.cuh"
#include "gpu/prepare.h"

namespace
{

constexpr int ROWS = PLANE_TILE_HEIGHT / PLANE_WARPS;

/* Four source pixels and one on each side, with the edges repeated. */
template <int CHANNELS>
struct source_run {
    int samples[6][CHANNELS];

    DEVICE_INLINE source_run(const image &from, int x, int y)
    {
        const uint8_t *row = image_row(&from, clamp_int(y, 0, from.height - 1));
        UNROLL
        for (int i = 0; i < 6; i++)
            UNROLL
        for (int c = 0; c < CHANNELS; c++)
            samples[i][c] = __ldg(row + clamp_int(x + i - 1, 0, from.width - 1) * CHANNELS + c);
    }
};

template <int CHANNELS, bool NEAREST>
DEVICE_INLINE void write_row(uint8_t *to, const source_run<CHANNELS> &near,
                             const source_run<CHANNELS> &far)
{
    uint32_t words[2 * CHANNELS] = {};
    UNROLL
    for (int i = 0; i < 8; i++) {
        const int at = 1 + i / 2;
        const int beside = i % 2 ? at + 1 : at - 1;
        UNROLL
        for (int c = 0; c < CHANNELS; c++)
            put_byte(words, i * CHANNELS + c,
                     NEAREST ? near.samples[at][c]
                             : upsample_blend(near.samples[at][c], near.samples[beside][c],
                                              far.samples[at][c], far.samples[beside][c]));
    }
    UNROLL
    for (int i = 0; i < CHANNELS; i++)
        reinterpret_cast<uint2 *>(to)[i] = make_uint2(words[2 * i], words[2 * i + 1]);
}

template <int CHANNELS, bool NEAREST>
DEVICE_INLINE void upsample_rows(const image from, const image to, int x, int top)
{
    source_run<CHANNELS> above(from, x, top - 1);
    source_run<CHANNELS> middle(from, x, top);
    for (int y = top; y < min(top + ROWS, from.height); y++) {
        const source_run<CHANNELS> below(from, x, y + 1);
        uint8_t *out = image_row(&to, 2 * y) + 2 * x * CHANNELS;
        write_row<CHANNELS, NEAREST>(out, middle, above);
        write_row<CHANNELS, NEAREST>(out + to.stride, middle, below);
        above = middle;
        middle = below;
    }
}

/* Doubles a plane. A thread turns 4 by 4 source pixels into 8 by 8. */
template <int CHANNELS>
__global__ void upsample_kernel(tile_list list)
{
    const auto [record, column, row] = my_tile<plane_record>(list);
    const int x = column * PLANE_TILE_WIDTH + 4 * warp_lane();
    const int top = row * PLANE_TILE_HEIGHT + ROWS * warp_index();
    if (x >= record.from.width) return;
    if (record.nearest)
        upsample_rows<CHANNELS, true>(record.from, record.to, x, top);
    else
        upsample_rows<CHANNELS, false>(record.from, record.to, x, top);
}

} // namespace

LAUNCHER launch_upsample(tile_list list)
{
    launch(upsample_kernel<1>, list, PLANE_THREADS);
}

LAUNCHER launch_upsample_colour(tile_list list)
{
    launch(upsample_kernel<3>, list, PLANE_THREADS);
}
