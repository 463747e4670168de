#include "core/pixel_math.h"
#include "gpu/kernel.cuh"
#include "gpu/prepare.h"

namespace
{

template <filter_kind FILTER, int CHANNELS>
DEVICE_INLINE void convert(const image from, const image to, int x, int top)
{
    constexpr int ROWS = PLANE_TILE_HEIGHT / PLANE_WARPS;
    uint32_t source[ROWS][3];
    UNROLL
    for (int row = 0; row < ROWS; row++) {
        const int y = min(top + row * PLANE_WARPS, to.height - 1);
        UNROLL
        for (int word = 0; word < 3; word++)
            source[row][word] = load_word(from, 3 * x + 4 * word, y);
    }

    UNROLL
    for (int row = 0; row < ROWS; row++) {
        uint32_t result[CHANNELS] = {};
        UNROLL
        for (int i = 0; i < 4; i++) {
            const rgb colour =
                filter_colour({byte_of(source[row], 3 * i), byte_of(source[row], 3 * i + 1),
                               byte_of(source[row], 3 * i + 2)},
                              FILTER);
            if constexpr (CHANNELS == 1) {
                put_byte(result, i, grey_of(colour));
            } else {
                put_byte(result, 3 * i, colour.red);
                put_byte(result, 3 * i + 1, colour.green);
                put_byte(result, 3 * i + 2, colour.blue);
            }
        }
        const int y = top + row * PLANE_WARPS;
        if (y >= to.height) return;
        auto *out = reinterpret_cast<uint32_t *>(image_row(&to, y) + CHANNELS * x);
        UNROLL
        for (int word = 0; word < CHANNELS; word++)
            out[word] = result[word];
    }
}

template <filter_kind FILTER>
DEVICE_INLINE void filter(const plane_record &record, int x, int top)
{
    if (record.to.channels == 1)
        convert<FILTER, 1>(record.from, record.to, x, top);
    else
        convert<FILTER, 3>(record.from, record.to, x, top);
}

/* Filters RGB, into RGB or grey. A thread takes four pixels of four rows. */
__global__ void colour_kernel(tile_list list)
{
    const auto [record, column, row] = my_tile<plane_record>(list);
    const int x = column * PLANE_TILE_WIDTH + 4 * warp_lane();
    const int top = row * PLANE_TILE_HEIGHT + warp_index();
    if (x >= record.to.width) return;
    switch (record.filter) {
    case FILTER_RED:
        return filter<FILTER_RED>(record, x, top);
    case FILTER_GREEN:
        return filter<FILTER_GREEN>(record, x, top);
    case FILTER_BLUE:
        return filter<FILTER_BLUE>(record, x, top);
    case FILTER_NONE:
        return convert<FILTER_NONE, 1>(record.from, record.to, x, top);
    }
}

/* Brings the caller's pixels to grey or RGB. Neighbouring threads take neighbouring pixels. */
__global__ void unpack_kernel(tile_list list)
{
    const auto [record, column, row] = my_tile<plane_record>(list);
    const image from = record.from;
    const image to = record.to;
    const unpack_arguments how = record.unpack;
    const int right = min((column + 1) * PLANE_TILE_WIDTH, to.width);
    const int bottom = min((row + 1) * PLANE_TILE_HEIGHT, to.height);
    for (int y = row * PLANE_TILE_HEIGHT + warp_index(); y < bottom; y += PLANE_WARPS)
        for (int x = column * PLANE_TILE_WIDTH + warp_lane(); x < right; x += WARP)
            unpack_pixel(image_row(&from, y) + x * from.channels, from.channels, how.is_bgr,
                         how.as_mask, image_row(&to, y) + x * to.channels, to.channels);
}

} // namespace

LAUNCHER launch_unpack(tile_list list)
{
    launch(unpack_kernel, list, PLANE_THREADS);
}

LAUNCHER launch_colour(tile_list list)
{
    launch(colour_kernel, list, PLANE_THREADS);
}
