/* Decodes blocks, one to a thread: AC coefficients, inverse DCT and EXIF orientation.
 * Coefficients never reach device memory. */
#include "gpu/collective.cuh"
#include "gpu/jpeg/decoder.h"

namespace
{

constexpr int PAIRS = BLOCK_COEFFICIENTS / 2;

using pixel_block = uint32_t[8][2];

DEVICE_INLINE void transpose(pixel_block &rows)
{
    pixel_block columns;
    UNROLL
    for (int i = 0; i < 8; i++) {
        const uint32_t selector = i % 4 < 2 ? 0x5140 : 0x7362;
        UNROLL
        for (int half = 0; half < 2; half++) {
            const uint32_t(*four)[2] = &rows[4 * half];
            columns[i][half] = __byte_perm(__byte_perm(four[0][i / 4], four[1][i / 4], selector),
                                           __byte_perm(four[2][i / 4], four[3][i / 4], selector),
                                           i % 2 ? 0x7632 : 0x5410);
        }
    }
    UNROLL
    for (int i = 0; i < 16; i++)
        rows[i / 2][i % 2] = columns[i / 2][i % 2];
}

/* Each orientation is a transposition or none, and then flips. */
DEVICE_INLINE void write_upright(const image plane, int orientation, block_place at,
                                 pixel_block &rows)
{
    if (orientation >= 5) {
        transpose(rows);
        at = {at.y, at.x};
    }
    if (at.x >= plane.width) return;
    const bool flips_x = orientation_flips_x(orientation);
    const bool flips_y = orientation_flips_y(orientation);
    const int left = flips_x ? plane.width - 8 - at.x : at.x;
    UNROLL
    for (int i = 0; i < 8; i++) {
        if (at.y + i >= plane.height) return;
        uint32_t words[] = {flips_x ? __byte_perm(rows[i][1], 0, 0x0123) : rows[i][0],
                            flips_x ? __byte_perm(rows[i][0], 0, 0x0123) : rows[i][1]};
        uint8_t *row = image_row(&plane, flips_y ? plane.height - 1 - at.y - i : at.y + i);
        if (left % 8 == 0) {
            *reinterpret_cast<uint2 *>(row + left) = make_uint2(words[0], words[1]);
            continue;
        }
        UNROLL
        for (int j = 0; j < 8; j++)
            if (left + j >= 0) row[left + j] = static_cast<uint8_t>(byte_of(words, j));
    }
}

DEVICE_INLINE block_entry entry_of_block(const jpeg_record &record, int component, uint32_t index)
{
    const scan_shape &shape = record.shape;
    if (shape.indexed_blocks == shape.luma_blocks) return record.entries[index];
    const component_record &own = record.components[component];
    const uint32_t blocks = own.across * own.down;
    if (component == 0) return record.entries[entry_index(&shape, blocks, 0, index)];
    return chroma_entry(&shape, record.entries, blocks, own.first_block, index);
}

/* A row of tiles for each component. */
__global__ void jpeg_pixels_kernel(tile_list list)
{
    __shared__ huffman_table table;
    __shared__ zigzag_entry zigzag[BLOCK_COEFFICIENTS];
    __shared__ __align__(4) int16_t coefficients[PAIRS][PIXEL_THREADS][2];
    const auto [record, column, component] = my_tile<jpeg_record>(list);
    const component_record &own = record.components[component];
    const uint32_t first = column * PIXEL_THREADS, index = first + threadIdx.x;
    const uint32_t count = record.shape.mcu_count * own.across * own.down;
    if (first >= count) return;
    /* Entries can be trusted only if every piece was regular. */
    const bool decodes = index < count && !record.report->irregular;
    const block_entry entry = decodes ? entry_of_block(record, component, index) : block_entry{};
    block_copy(&table, &record.tables[record.shape.ac_tables >> 2 * own.first_block & 3], 1);
    if (thread_index() < BLOCK_COEFFICIENTS) zigzag[thread_index()] = own.zigzag[thread_index()];
    UNROLL
    for (auto &pairs : coefficients)
        memset(pairs[thread_index()], 0, sizeof pairs[0]);
    __syncthreads();
    if (!decodes) return;

    if (!read_block(record.words, &table, zigzag, entry, coefficients[0][thread_index()])) {
        record.report->irregular = 1;
        return;
    }
    int block[BLOCK_COEFFICIENTS];
    UNROLL
    for (int i = 0; i < BLOCK_COEFFICIENTS; i++)
        block[i] = coefficients[i / 2][thread_index()][i % 2];
    if (!inverse_dct(block)) record.report->irregular = 1;

    pixel_block rows = {};
    UNROLL
    for (int i = 0; i < BLOCK_COEFFICIENTS; i++)
        put_byte(rows[i / 8], i % 8, block[i]);
    write_upright(own.plane, record.orientation,
                  locate_block(index, own.across, own.down, record.mcu_columns), rows);
}

} // namespace

LAUNCHER launch_jpeg_pixels(tile_list list)
{
    launch(jpeg_pixels_kernel, list, PIXEL_THREADS);
}
