#include "cpu/brief.h"

#include "cpu/kernels.h"

enum {
    PATCH_STRIDE = ROW_PADDING
};

static const int16_t patch_offsets[BRIEF_PAIRS][2] = {
#define PAIR(px, py, qx, qy) {(py)*PATCH_STRIDE + (px), (qy)*PATCH_STRIDE + (qx)},
#include "core/brief_pairs.inc"
#undef PAIR
};

void box_sums_c(const uint8_t *corner, ptrdiff_t stride, int columns, int rows, uint16_t *out,
                ptrdiff_t out_stride)
{
    const int width = columns + BRIEF_BOX - 1;
    uint16_t tall[BOX_COLUMNS] = {0};
    for (int y = 1 - BRIEF_BOX; y < rows; y++) {
        for (int x = 0; x < width; x++)
            tall[x] += corner[(y + BRIEF_BOX - 1) * stride + x];
        if (y < 0) continue;
        for (int x = 0; x < columns; x++) {
            uint16_t sum = 0;
            for (int i = 0; i < BRIEF_BOX; i++)
                sum += tall[x + i];
            out[y * out_stride + x] = sum;
        }
        for (int x = 0; x < width; x++)
            tall[x] -= corner[y * stride + x];
    }
}

/* Inlined, GCC spends a third more instructions on it. */
__attribute__((noinline)) void compare_pairs(const uint16_t *centre, const int16_t (*pairs)[2],
                                             int bytes, uint8_t *out)
{
    for (int byte = 0; byte < bytes; byte++, pairs += 8) {
        unsigned bits = 0;
#pragma GCC unroll 8
        for (int i = 0; i < 8; i++)
            bits = 2 * bits + (centre[pairs[i][0]] < centre[pairs[i][1]]);
        out[byte] = (uint8_t)bits;
    }
}

void describe_brief(const level_view *level, int x, int y, int bytes, uint8_t *out)
{
    _Alignas(64) uint16_t patch[BRIEF_PATCH_SIDE * PATCH_STRIDE + BRIEF_BOX];
    const int columns = BRIEF_PATCH_SIDE - (x + BRIEF_BORDER == level->grey.width);
    const int rows = BRIEF_PATCH_SIDE - (y + BRIEF_BORDER == level->grey.height);
    level->kernels->box_sums(level_pixel(level, x - BRIEF_BORDER, y - BRIEF_BORDER),
                             level->grey.stride, columns, rows, patch, PATCH_STRIDE);
    /* Boxes that would leave the image repeat the last ones inside. */
    for (int row = 0; columns < BRIEF_PATCH_SIDE && row < rows; row++)
        patch[row * PATCH_STRIDE + columns] = patch[row * PATCH_STRIDE + columns - 1];
    for (int column = 0; rows < BRIEF_PATCH_SIDE && column < BRIEF_PATCH_SIDE; column++)
        patch[rows * PATCH_STRIDE + column] = patch[(rows - 1) * PATCH_STRIDE + column];
    compare_pairs(&patch[BRIEF_SAMPLE_RADIUS * PATCH_STRIDE + BRIEF_SAMPLE_RADIUS], patch_offsets,
                  bytes, out);
}
