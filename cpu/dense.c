#include "cpu/dense.h"

#include "cpu/kernels.h"

enum {
    TILE_WIDTH = BOX_COLUMNS - 2 * BRIEF_BORDER,
    TILE_HEIGHT = DENSE_ROWS - 2 * BRIEF_SAMPLE_RADIUS
};

const int16_t dense_offsets[BRIEF_PAIRS][2] = {
#define PAIR(px, py, qx, qy) {(py)*DENSE_STRIDE + (px), (qy)*DENSE_STRIDE + (qx)},
#include "core/brief_pairs.inc"
#undef PAIR
};

void dense_row_c(const uint16_t *centre, int count, int step, int bytes, uint8_t *out)
{
    for (ptrdiff_t i = 0; i < count; i++)
        compare_pairs(centre + i * step, dense_offsets, bytes, out + i * bytes);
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
        level->grey.stride, (count - 1) * step + BRIEF_PATCH_SIDE,
        (entries.bottom - entries.top - 1) * step + BRIEF_PATCH_SIDE, (uint16_t *)tile,
        DENSE_STRIDE);
    for (int j = entries.top; j < entries.bottom; j++) {
        const ptrdiff_t tile_row = BRIEF_SAMPLE_RADIUS + (j - entries.top) * step;
        uint8_t *row = out + (j * entries_across + entries.left) * bytes;
        level->kernels->dense_row((uint16_t *)tile + tile_row * DENSE_STRIDE + BRIEF_SAMPLE_RADIUS,
                                  count, step, (int)bytes, row);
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
