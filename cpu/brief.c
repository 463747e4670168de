#include "cpu/brief.h"

enum {
    PATCH_SIDE = 2 * BRIEF_REACH + 1,
    PATCH_STRIDE = ROW_PADDING,
    TILE_WIDTH = BOX_COLUMNS - 2 * BRIEF_BORDER,
    TILE_HEIGHT = DENSE_ROWS - 2 * BRIEF_REACH
};

static const int16_t patch_offsets[BRIEF_PAIRS][2] = {
#define PAIR(px, py, qx, qy) {(py)*PATCH_STRIDE + (px), (qy)*PATCH_STRIDE + (qx)},
#include "core/brief_pairs.inc"
#undef PAIR
};

const int16_t dense_offsets[BRIEF_PAIRS][2] = {
#define PAIR(px, py, qx, qy) {(py)*DENSE_STRIDE + (px), (qy)*DENSE_STRIDE + (qx)},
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

static void compare_pairs(const uint16_t *centre, const int16_t (*pairs)[2], int bytes,
                          uint8_t *out)
{
    for (int byte = 0; byte < bytes; byte++, pairs += 8) {
        unsigned bits = 0;
#pragma GCC unroll 8
        for (int i = 0; i < 8; i++)
            bits = 2 * bits + (centre[pairs[i][0]] < centre[pairs[i][1]]);
        out[byte] = (uint8_t)bits;
    }
}

void dense_row_c(const uint16_t *centre, int count, int step, int bytes, uint8_t *out)
{
    for (ptrdiff_t i = 0; i < count; i++)
        compare_pairs(centre + i * step, dense_offsets, bytes, out + i * bytes);
}

void describe_brief(const level_view *level, int x, int y, int bytes, uint8_t *out)
{
    _Alignas(64) uint16_t patch[PATCH_SIDE * PATCH_STRIDE + BRIEF_BOX];
    const int columns = PATCH_SIDE - (x + BRIEF_BORDER == level->grey.width);
    const int rows = PATCH_SIDE - (y + BRIEF_BORDER == level->grey.height);
    level->kernels->box_sums(level_pixel(level, x - BRIEF_BORDER, y - BRIEF_BORDER),
                             level->grey.stride, columns, rows, patch, PATCH_STRIDE);
    /* Boxes that would leave the image repeat the last ones inside. */
    for (int row = 0; columns < PATCH_SIDE && row < rows; row++)
        patch[row * PATCH_STRIDE + columns] = patch[row * PATCH_STRIDE + columns - 1];
    for (int column = 0; rows < PATCH_SIDE && column < PATCH_SIDE; column++)
        patch[rows * PATCH_STRIDE + column] = patch[(rows - 1) * PATCH_STRIDE + column];
    compare_pairs(&patch[BRIEF_REACH * PATCH_STRIDE + BRIEF_REACH], patch_offsets, bytes, out);
}

/* `entries` is in units of the stride. */
static void describe_tile(const level_view *level, const options *settings, rect entries,
                          dense_tile *tile, uint8_t *out)
{
    const int step = settings->dense_stride;
    const ptrdiff_t bytes = settings->descriptor_bytes;
    const ptrdiff_t entries_across = divide_up(level->grey.width, step);
    const int count = entries.right - entries.left;
    level->kernels->box_sums(
        level_pixel(level, entries.left * step - BRIEF_BORDER, entries.top * step - BRIEF_BORDER),
        level->grey.stride, (count - 1) * step + PATCH_SIDE,
        (entries.bottom - entries.top - 1) * step + PATCH_SIDE, (uint16_t *)tile, DENSE_STRIDE);
    for (int j = entries.top; j < entries.bottom; j++) {
        const ptrdiff_t tile_row = BRIEF_REACH + (j - entries.top) * step;
        uint8_t *row = out + (j * entries_across + entries.left) * bytes;
        level->kernels->dense_row((uint16_t *)tile + tile_row * DENSE_STRIDE + BRIEF_REACH, count,
                                  step, (int)bytes, row);
        for (int i = 0; level->allowed.fill.clearance && i < count; i++)
            if (!clear_of_fill(&level->allowed.fill, (entries.left + i) * step, j * step))
                memset(row + i * bytes, 0, (size_t)bytes);
    }
}

static void clear_border(rect inner, int columns, int rows, size_t bytes, uint8_t *out)
{
    for (int j = 0; j < rows && !cancelled_at_row(j); j++, out += (size_t)columns * bytes) {
        if (!rect_holds(&inner, inner.left, j)) {
            memset(out, 0, (size_t)columns * bytes);
            continue;
        }
        memset(out, 0, (size_t)inner.left * bytes);
        memset(out + (size_t)inner.right * bytes, 0, (size_t)(columns - inner.right) * bytes);
    }
}

void describe_densely(const level_view *level, const options *settings, dense_tile *tile,
                      uint8_t *out)
{
    const int step = settings->dense_stride;
    const rect pixels = rect_inside_border(level->grey.width, level->grey.height, BRIEF_BORDER);
    const rect inner = {divide_up(pixels.left, step), divide_up(pixels.top, step),
                        divide_up(pixels.right, step), divide_up(pixels.bottom, step)};
    clear_border(inner, divide_up(level->grey.width, step), divide_up(level->grey.height, step),
                 (size_t)settings->descriptor_bytes, out);
    const int across = divide_up(TILE_WIDTH, step);
    const int down = divide_up(TILE_HEIGHT, step);
    for (int top = inner.top; top < inner.bottom; top += down)
        for (int left = inner.left; left < inner.right; left += across) {
            if (cancelled()) return;
            const rect entries = {left, top, left + across, top + down};
            describe_tile(level, settings, rect_intersection(entries, inner), tile, out);
        }
}
