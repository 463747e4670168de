#include "cpu/pyramid.h"

#include "core/pixel_math.h"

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

static int padded(int width)
{
    return (int)round_up((size_t)width, ROW_PADDING);
}

/* A level is over half as wide as the one before, near enough, so a group fits its window. */
static void plan_columns(resize_columns *columns, int source_width, int width)
{
    columns->count = padded(width);
    for (int x = 0; x < columns->count; x++) {
        const resize_tap tap = inner_tap(min_int(x, width - 1), source_width, width);
        int32_t *window = &columns->windows[x / RESIZE_GROUP];
        if (x % RESIZE_GROUP == 0) *window = min_int(tap.index, source_width - RESIZE_WINDOW - 1);
        columns->offsets[x] = (uint16_t)((tap.index - *window) | RESIZE_OFFSET_MARK);
        columns->weights[x] = (uint16_t)tap.weight;
    }
}

static image shrink(const pyramid *levels, const image *source, uint8_t *memory)
{
    const cpu_kernels *kernels = levels->level.kernels;
    const level_plan *size = &levels->layout->levels[levels->depth];
    image out = {NULL, levels->columns.count, size->width, size->height, 1};
    out.pixels = memory;
    uint16_t *const *rows = levels->resized_rows;
    int unread = 0;
    for (int y = 0; y < out.height && !cancelled_at_row(y); y++) {
        const resize_tap tap = inner_tap(y, source->height, out.height);
        for (int row = max_int(unread, tap.index); row <= tap.index + 1; row++)
            kernels->resize_across(image_row(source, row), &levels->columns, rows[row % 2]);
        unread = tap.index + 2;
        kernels->resize_down(rows[tap.index % 2], rows[(tap.index + 1) % 2], tap.weight,
                             levels->columns.count, image_row(&out, y));
    }
    return out;
}

static void draw_base_mask(const image *given, const plan *layout, const image *out)
{
    const rect roi = layout->roi;
    const int shift = layout->upsample - 1;
    for (int y = 0; y < out->height && !cancelled_at_row(y); y++) {
        uint8_t *row = memset(image_row(out, y), 0, (size_t)out->width);
        if (y < roi.top || y >= roi.bottom) continue;
        const uint8_t *from = given->pixels ? image_row(given, y >> shift) : NULL;
        if (!from)
            memset(row + roi.left, 255, (size_t)(roi.right - roi.left));
        else if (shift)
            for (int x = roi.left; x < roi.right; x++)
                row[x] = from[x / 2] ? 255 : 0;
        else
            for (int x = roi.left; x < roi.right; x++)
                row[x] = from[x] ? 255 : 0;
    }
}

static void clear_partly_masked(const image *mask)
{
    const ptrdiff_t count = mask->stride;
    for (int y = 0; y < mask->height && !cancelled_at_row(y); y++) {
        uint8_t *row = image_row(mask, y);
        for (ptrdiff_t x = 0; x < count; x++)
            row[x] = row[x] == 255 ? 255 : 0;
    }
}

static uint8_t *take_level(arena *scratch, const plan *layout, int depth)
{
    if (depth >= layout->level_count) return NULL;
    const level_plan *level = &layout->levels[depth];
    const int stride = depth ? padded(level->width) : level->width;
    return arena_take(scratch, (size_t)level->height, (size_t)stride);
}

pyramid pyramid_take(arena *scratch, const plan *layout)
{
    pyramid levels = {.layout = layout};
    levels.grey_memory[1] = take_level(scratch, layout, 1);
    levels.grey_memory[0] = take_level(scratch, layout, 2);
    if (layout->masked) {
        /* Padding can make level 2 larger than level 0. */
        arena for_level_2 = *scratch;
        take_level(&for_level_2, layout, 2);
        levels.mask_memory[0] = take_level(scratch, layout, 0);
        scratch->used = max_size(scratch->used, for_level_2.used);
        levels.mask_memory[1] = take_level(scratch, layout, 1);
    }
    const size_t count = layout->level_count > 1 ? (size_t)padded(layout->levels[1].width) : 0;
    levels.columns.windows = arena_take(scratch, count / RESIZE_GROUP, sizeof(int32_t));
    levels.columns.offsets = arena_take(scratch, count, sizeof(uint16_t));
    levels.columns.weights = arena_take(scratch, count, sizeof(uint16_t));
    for (int i = 0; i < 2; i++)
        levels.resized_rows[i] = arena_take(scratch, count, sizeof(uint16_t));
    return levels;
}

static void enter_level(pyramid *levels)
{
    const level_plan *planned = &levels->layout->levels[levels->depth];
    levels->level.quota = planned->quota;
    levels->level.allowed = planned->allowed;
    levels->level.allowed.mask = levels->mask.pixels;
    levels->level.allowed.mask_stride = levels->mask.stride;
}

void pyramid_start(pyramid *levels, const cpu_kernels *kernels, const image *grey,
                   const image *given_mask)
{
    levels->level = (level_view){.kernels = kernels, .grey = *grey};
    if (levels->layout->masked) {
        levels->mask = (image){levels->mask_memory[0], grey->width, grey->width, grey->height, 1};
        draw_base_mask(given_mask, levels->layout, &levels->mask);
    }
    enter_level(levels);
}

bool pyramid_descend(pyramid *levels)
{
    if (levels->depth + 1 == levels->layout->level_count) return false;
    const int depth = ++levels->depth;
    image *grey = &levels->level.grey;
    plan_columns(&levels->columns, grey->width, levels->layout->levels[depth].width);
    *grey = shrink(levels, grey, levels->grey_memory[depth % 2]);
    if (levels->layout->masked) {
        levels->mask = shrink(levels, &levels->mask, levels->mask_memory[depth % 2]);
        clear_partly_masked(&levels->mask);
    }
    enter_level(levels);
    return !cancelled();
}
