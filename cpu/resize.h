/* Bilinear shrinking, from one level of a pyramid to the next. */
#pragma once

#include "core/arena.h"
#include "cpu/level.h"

enum {
    RESIZE_GROUP = 8,
    RESIZE_WINDOW = 16,
    RESIZE_OFFSET_MARK = 0x8000 /* makes a byte shuffle clear the offset's upper half */
};

/* Output x blends source pixel windows[x / RESIZE_GROUP] + (uint8_t)offsets[x] with the next.
 * A whole window, and one pixel more, lies inside the source row. */
typedef struct resize_columns {
    int count; /* padded */
    int32_t *windows;
    uint16_t *offsets, *weights;
} resize_columns;

typedef void resize_across_fn(const uint8_t *source, const resize_columns *columns, uint16_t *out);
resize_across_fn resize_across_c;

/* `count` is padded. */
typedef void resize_down_fn(const uint16_t *upper, const uint16_t *lower, int weight, int count,
                            uint8_t *out);
resize_down_fn resize_down_c;

typedef struct resizer {
    resize_columns columns;
    uint16_t *rows[2]; /* the last two source rows, resized across */
} resizer;

static inline int padded_width(int width)
{
    return (int)round_up((size_t)width, ROW_PADDING);
}

/* For outputs of up to `widest` pixels across. */
resizer resizer_take(arena *scratch, int widest);

void resizer_plan(resizer *memory, int source_width, int width);

/* The widths are those last planned, and the rows of `out` are padded. */
void resize_image(const struct cpu_kernels *kernels, const resizer *memory, const image *source,
                  const image *out);
