#include "cpu/pyramid.h"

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
    const int stride = depth ? padded_width(level->width) : level->width;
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
    levels.resizer = resizer_take(scratch, layout->level_count > 1 ? layout->levels[1].width : 0);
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

void pyramid_start(pyramid *levels, const struct cpu_kernels *kernels, const image *grey,
                   const image *given_mask)
{
    levels->level = (level_view){.kernels = kernels, .grey = *grey};
    if (levels->layout->masked) {
        levels->mask = (image){levels->mask_memory[0], grey->width, grey->width, grey->height, 1};
        draw_base_mask(given_mask, levels->layout, &levels->mask);
    }
    enter_level(levels);
}

static image shrink(const pyramid *levels, const image *source, uint8_t *memory)
{
    const level_plan *size = &levels->layout->levels[levels->depth];
    image out = {NULL, padded_width(size->width), size->width, size->height, 1};
    out.pixels = memory;
    resize_image(levels->level.kernels, &levels->resizer, source, &out);
    return out;
}

bool pyramid_descend(pyramid *levels)
{
    if (levels->depth + 1 == levels->layout->level_count) return false;
    const int depth = ++levels->depth;
    image *grey = &levels->level.grey;
    resizer_plan(&levels->resizer, grey->width, levels->layout->levels[depth].width);
    *grey = shrink(levels, grey, levels->grey_memory[depth % 2]);
    if (levels->layout->masked) {
        levels->mask = shrink(levels, &levels->mask, levels->mask_memory[depth % 2]);
        clear_partly_masked(&levels->mask);
    }
    enter_level(levels);
    return !cancelled();
}
