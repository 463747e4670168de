/* Upsamples the chroma planes, converts to RGB and turns the picture upright. A thread takes four
 * neighbouring pixels of some rows, which share most of their chroma samples. */
#include "gpu/jpeg/decoder.h"
#include "gpu/kernel.cuh"

namespace
{

constexpr int THREADS = 256;
constexpr int THREADS_ACROSS = RGB_TILE_SIDE / 4;
constexpr int ROWS_AT_ONCE = THREADS / THREADS_ACROSS;

/* The odd width keeps a column's pixels in different banks. */
using rgb_tile = uint32_t[RGB_TILE_SIDE][RGB_TILE_SIDE + 1];

/* Pixels past the width come from the planes' slack, and end in the picture's. */
template <class Colour>
DEVICE_INLINE void convert(const rgb_record &record, int left, int top, rgb_tile &turned,
                           Colour colour_at)
{
    const image luma = record.luma, out = record.upright;
    const bool is_upright = record.orientation == 1;
    const int across = 4 * (thread_index() % THREADS_ACROSS);
    const int x = (left + across) & ~3;
    if (x >= luma.width) return;
    const int rows = min(RGB_TILE_SIDE, luma.height - top);
    for (int down = thread_index() / THREADS_ACROSS; down < rows; down += ROWS_AT_ONCE) {
        const uint32_t lumas = load_word(luma, x, top + down);
        uint32_t pixels[4];
        UNROLL
        for (int i = 0; i < 4; i++) {
            const rgb colour = colour_at(byte_of(&lumas, i), x | i, top + down);
            pixels[i] = static_cast<uint32_t>(colour.red | colour.green << 8 | colour.blue << 16);
        }
        if (is_upright) {
            auto *words = reinterpret_cast<uint32_t *>(image_row(&out, top + down) + 3 * x);
            words[0] = pixels[0] | pixels[1] << 24;
            words[1] = pixels[1] >> 8 | pixels[2] << 16;
            words[2] = pixels[2] >> 16 | pixels[3] << 8;
            continue;
        }
        UNROLL
        for (int i = 0; i < 4; i++)
            turned[down][across + i] = pixels[i];
    }
}

DEVICE_INLINE void convert_scaled(const rgb_record &record, int left, int top, rgb_tile &turned,
                                  chroma_scale blue_scale, chroma_scale red_scale)
{
    const image blue = record.chroma[0], red = record.chroma[1];
    convert(record, left, top, turned, [&](int luma, int x, int y) {
        return rgb_of_ycbcr(luma, chroma_at(&blue, blue_scale, x, y),
                            chroma_at(&red, red_scale, x, y));
    });
}

DEVICE_INLINE bool both_have(const rgb_record &record, chroma_scale wanted)
{
    bool same = true;
    UNROLL
    for (const chroma_scale &scale : record.scales)
        same &= scale.across == wanted.across && scale.down == wanted.down &&
                scale.blends_across == wanted.blends_across;
    return same;
}

/* Each orientation is a transposition or none, and then flips. Neighbouring threads write
 * neighbouring pixels. */
DEVICE_INLINE void write_turned(const rgb_record &record, int left, int top, const rgb_tile &turned)
{
    const image out = record.upright;
    const int orientation = record.orientation;
    const bool transposes = orientation >= 5;
    const int across = thread_index() % RGB_TILE_SIDE;
    const int x = (transposes ? top : left) + across;
    for (int down = thread_index() / RGB_TILE_SIDE; down < RGB_TILE_SIDE;
         down += THREADS / RGB_TILE_SIDE) {
        const int y = (transposes ? left : top) + down;
        if (x >= out.width || y >= out.height) return;
        const uint32_t pixel = transposes ? turned[across][down] : turned[down][across];
        uint8_t *to = image_row(&out, orientation_flips_y(orientation) ? out.height - 1 - y : y) +
                      3 * (orientation_flips_x(orientation) ? out.width - 1 - x : x);
        UNROLL
        for (int channel = 0; channel < 3; channel++)
            to[channel] = static_cast<uint8_t>(pixel >> 8 * channel);
    }
}

/* The usual samplings are spelled out, so that their divisions and repeated reads fold away. */
__global__ void __launch_bounds__(THREADS, 2) jpeg_rgb_kernel(tile_list list)
{
    __shared__ rgb_tile turned;
    const auto [record, column, row] = my_tile<rgb_record>(list);
    const int left = column * RGB_TILE_SIDE, top = row * RGB_TILE_SIDE;
    constexpr chroma_scale QUARTER = {2, 2, true, true}, HALF = {2, 1, true, false},
                           FULL = {1, 1, false, false};
    if (!record.chroma[0].pixels)
        convert(record, left, top, turned, [](int luma, int, int) {
            return rgb{luma, luma, luma};
        });
    else if (both_have(record, QUARTER))
        convert_scaled(record, left, top, turned, QUARTER, QUARTER);
    else if (both_have(record, HALF))
        convert_scaled(record, left, top, turned, HALF, HALF);
    else if (both_have(record, FULL))
        convert_scaled(record, left, top, turned, FULL, FULL);
    else
        convert_scaled(record, left, top, turned, record.scales[0], record.scales[1]);
    if (record.orientation == 1) return;
    __syncthreads();
    write_turned(record, left, top, turned);
}

} // namespace

LAUNCHER launch_jpeg_rgb(tile_list list)
{
    launch(jpeg_rgb_kernel, list, THREADS);
}
