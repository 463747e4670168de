/* Upsamples the chroma planes, converts to RGB and turns the picture upright. For the usual
 * samplings a thread takes four neighbouring pixels, which share most of their chroma samples. */
#include "gpu/jpeg/decoder.h"
#include "gpu/kernel.cuh"

namespace
{

constexpr int THREADS = 256;
constexpr int THREADS_ACROSS = RGB_TILE_SIDE / 4;
constexpr int ROWS_AT_ONCE = THREADS / THREADS_ACROSS;

/* The odd width keeps a column's pixels in different banks. */
using rgb_tile = uint32_t[RGB_TILE_SIDE][RGB_TILE_SIDE + 1];

DEVICE_INLINE uint32_t packed(rgb colour)
{
    return static_cast<uint32_t>(colour.red | colour.green << 8 | colour.blue << 16);
}

/* For a constant `scale`, so that its divisions and repeated reads fold away. Pixels past the width
 * come from the planes' slack, and end in the picture's. */
DEVICE_INLINE void convert_fours(const rgb_record &record, int left, int top, rgb_tile &staged,
                                 chroma_scale scale)
{
    const image luma = record.luma, blue = record.chroma[0], out = record.upright;
    image red = blue; /* so that the two share their offsets */
    red.pixels = record.chroma[1].pixels;
    const bool is_upright = record.orientation == 1;
    const int across = 4 * (thread_index() % THREADS_ACROSS);
    const int x = (left + across) & ~3;
    if (x >= luma.width) return;
    const int rows = min(RGB_TILE_SIDE, luma.height - top);
    for (int down = thread_index() / THREADS_ACROSS; down < rows; down += ROWS_AT_ONCE) {
        const int y = top + down;
        const uint32_t lumas = load_word(luma, x, y);
        uint32_t pixels[4];
        UNROLL
        for (int i = 0; i < 4; i++)
            pixels[i] = packed(rgb_of_ycbcr(byte_of(&lumas, i), chroma_at(&blue, scale, x | i, y),
                                            chroma_at(&red, scale, x | i, y)));
        if (is_upright) {
            auto *words = reinterpret_cast<uint32_t *>(image_row(&out, y) + 3 * x);
            words[0] = pixels[0] | pixels[1] << 24;
            words[1] = pixels[1] >> 8 | pixels[2] << 16;
            words[2] = pixels[2] >> 16 | pixels[3] << 8;
            continue;
        }
        UNROLL
        for (int i = 0; i < 4; i++)
            staged[down][across + i] = pixels[i];
    }
}

/* Any sampling, or none, into the tile. */
DEVICE_INLINE void convert_singly(const rgb_record &record, int left, int top, rgb_tile &staged)
{
    const int across = thread_index() % RGB_TILE_SIDE, x = left + across;
    if (x >= record.luma.width) return;
    const int rows = min(RGB_TILE_SIDE, record.luma.height - top);
    for (int down = thread_index() / RGB_TILE_SIDE; down < rows; down += THREADS / RGB_TILE_SIDE) {
        const int y = top + down;
        const int luma = image_row(&record.luma, y)[x];
        staged[down][across] =
            packed(record.chroma[0].pixels
                       ? rgb_of_ycbcr(luma, chroma_at(&record.chroma[0], record.scales[0], x, y),
                                      chroma_at(&record.chroma[1], record.scales[1], x, y))
                       : rgb{luma, luma, luma});
    }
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
DEVICE_INLINE void write_tile(const rgb_record &record, int left, int top, const rgb_tile &staged)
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
        const uint32_t pixel = transposes ? staged[across][down] : staged[down][across];
        uint8_t *to = image_row(&out, orientation_flips_y(orientation) ? out.height - 1 - y : y) +
                      3 * (orientation_flips_x(orientation) ? out.width - 1 - x : x);
        UNROLL
        for (int channel = 0; channel < 3; channel++)
            to[channel] = static_cast<uint8_t>(pixel >> 8 * channel);
    }
}

__global__ void __launch_bounds__(THREADS, 2) jpeg_rgb_kernel(tile_list list)
{
    __shared__ rgb_tile staged;
    const auto [record, column, row] = my_tile<rgb_record>(list);
    const int left = column * RGB_TILE_SIDE, top = row * RGB_TILE_SIDE;
    constexpr chroma_scale QUARTER = {2, 2, true, true}, HALF = {2, 1, true, false},
                           FULL = {1, 1, false, false};
    bool is_written = record.orientation == 1;
    if (both_have(record, QUARTER)) {
        convert_fours(record, left, top, staged, QUARTER);
    } else if (both_have(record, HALF)) {
        convert_fours(record, left, top, staged, HALF);
    } else if (both_have(record, FULL)) {
        convert_fours(record, left, top, staged, FULL);
    } else {
        convert_singly(record, left, top, staged);
        is_written = false;
    }
    if (is_written) return;
    __syncthreads();
    write_tile(record, left, top, staged);
}

} // namespace

LAUNCHER launch_jpeg_rgb(tile_list list)
{
    launch(jpeg_rgb_kernel, list, THREADS);
}
