#include "cpu/resize.h"

#include "core/pixel_math.h"
#include "cpu/kernels.h"

void resize_across_c(const uint8_t *source, const resize_columns *columns, uint16_t *out)
{
    for (int x = 0; x < columns->count; x++) {
        const uint8_t *left =
            source + columns->windows[x / RESIZE_GROUP] + (uint8_t)columns->offsets[x];
        out[x] = (uint16_t)resize_across(left[0], left[1], columns->weights[x]);
    }
}

void resize_down_c(const uint16_t *upper, const uint16_t *lower, int weight, int count,
                   uint8_t *out)
{
    for (int x = 0; x < count; x++)
        out[x] = (uint8_t)resize_down(upper[x], lower[x], weight);
}

/* The same blend, but never from the last sample, so that the next one can always be read. */
static resize_tap inner_tap(int output, int source_size, int output_size)
{
    const resize_tap tap = resize_tap_at(output, source_size, output_size);
    return tap.index < source_size - 1 ? tap : (resize_tap){source_size - 2, 256};
}

resizer resizer_take(arena *scratch, int widest)
{
    resizer memory = {0};
    const size_t count = (size_t)padded_width(widest);
    memory.columns.windows = arena_take(scratch, count / RESIZE_GROUP, sizeof(int32_t));
    memory.columns.offsets = arena_take(scratch, count, sizeof(uint16_t));
    memory.columns.weights = arena_take(scratch, count, sizeof(uint16_t));
    for (int i = 0; i < 2; i++)
        memory.rows[i] = arena_take(scratch, count, sizeof(uint16_t));
    return memory;
}

/* A level is over half as wide as the one before, near enough, so a group fits its window. */
void resizer_plan(resizer *memory, int source_width, int width)
{
    resize_columns *columns = &memory->columns;
    columns->count = padded_width(width);
    for (int x = 0; x < columns->count; x++) {
        const resize_tap tap = inner_tap(min_int(x, width - 1), source_width, width);
        int32_t *window = &columns->windows[x / RESIZE_GROUP];
        if (x % RESIZE_GROUP == 0) *window = min_int(tap.index, source_width - RESIZE_WINDOW - 1);
        columns->offsets[x] = (uint16_t)((tap.index - *window) | RESIZE_OFFSET_MARK);
        columns->weights[x] = (uint16_t)tap.weight;
    }
}

void resize_image(const cpu_kernels *kernels, const resizer *memory, const image *source,
                  const image *out)
{
    uint16_t *const *rows = memory->rows;
    int unread = 0;
    for (int y = 0; y < out->height && !cancelled_at_row(y); y++) {
        const resize_tap tap = inner_tap(y, source->height, out->height);
        for (int row = max_int(unread, tap.index); row <= tap.index + 1; row++)
            kernels->resize_across(image_row(source, row), &memory->columns, rows[row % 2]);
        unread = tap.index + 2;
        kernels->resize_down(rows[tap.index % 2], rows[(tap.index + 1) % 2], tap.weight,
                             memory->columns.count, image_row(out, y));
    }
}
