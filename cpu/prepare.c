/* The operations that make one picture from another. */
#include "core/cancel.h"
#include "core/pixel_math.h"
#include "cpu/operations.h"

enum {
    WIDENED_ENTRIES = 1024 /* at a time, so that they stay in the first-level cache */
};

static rgb filtered_pixel(const uint8_t *colour, filter_kind filter)
{
    return filter_colour((rgb){colour[0], colour[1], colour[2]}, filter);
}

void grey_row_c(const uint8_t *colours, int count, filter_kind filter, uint8_t *out)
{
    for (int x = 0; x < count; x++, colours += 3)
        out[x] = (uint8_t)grey_of(filtered_pixel(colours, filter));
}

static void tint_row(const uint8_t *colours, int count, filter_kind filter, uint8_t *out)
{
    for (int x = 0; x < count; x++, colours += 3, out += 3) {
        const rgb tinted = filtered_pixel(colours, filter);
        out[0] = (uint8_t)tinted.red;
        out[1] = (uint8_t)tinted.green;
        out[2] = (uint8_t)tinted.blue;
    }
}

void widen_offsets_c(const map_offset *offsets, int left, int y, int count, map_entry *out)
{
    for (int i = 0; i < count; i++)
        out[i] = entry_from_offset(offsets[i], left + i, y);
}

void remap_row_c(const image *source, const map_entry *from, int count, uint8_t *out)
{
    for (int x = 0; x < count; x++)
        for (int channel = 0; channel < source->channels; channel++)
            *out++ = (uint8_t)remap_sample(source, from[x], channel);
}

void upsample_row_c(const uint8_t *nearer, const uint8_t *farther, int width, int channels,
                    uint8_t *out)
{
    for (int x = 0; x < 2 * width; x++) {
        const int at = x / 2 * channels;
        const int beside = clamp_int(x / 2 + (x % 2 ? 1 : -1), 0, width - 1) * channels;
        for (int channel = 0; channel < channels; channel++)
            *out++ = (uint8_t)upsample_blend(nearer[at + channel], nearer[beside + channel],
                                             farther[at + channel], farther[beside + channel]);
    }
}

static void repeat_row(const uint8_t *row, int width, int channels, uint8_t *out)
{
    if (channels == 1) {
        for (ptrdiff_t x = 0; x < width; x++)
            out[2 * x] = out[2 * x + 1] = row[x];
        return;
    }
    for (ptrdiff_t x = 0; x < 2 * (ptrdiff_t)width; x++)
        memcpy(out + 3 * x, row + 3 * (x / 2), 3);
}

void cpu_load(const cpu_operands *on, arena *scratch)
{
    (void)scratch;
    const image *loaded = &on->self->load.on_host;
    if (loaded->pixels != on->output.pixels) image_copy(&on->output, loaded);
}

void cpu_crop(const cpu_operands *on, arena *scratch)
{
    (void)scratch;
    const image part = cropped_part(on->self, &on->inputs[0]);
    for (int y = 0; y < part.height && !cancelled(); y++)
        memcpy(image_row(&on->output, y), image_row(&part, y), image_row_bytes(&part));
}

static inline __attribute__((always_inline)) void unpack_row(const uint8_t *restrict from,
                                                             int from_channels,
                                                             unpack_arguments how, int count,
                                                             int channels, uint8_t *restrict out)
{
    for (ptrdiff_t x = 0; x < count; x++)
        unpack_pixel(from + x * from_channels, from_channels, how.is_bgr, how.as_mask,
                     out + x * channels, channels);
}

void cpu_unpack(const cpu_operands *on, arena *scratch)
{
    (void)scratch;
    const image *source = &on->inputs[0];
    const image *out = &on->output;
    const unpack_arguments how = on->self->unpack;
    /* OpenCV's colour frames are the usual case, and get a loop of their own. */
    const bool bgr_to_grey =
        source->channels == 3 && how.is_bgr && !how.as_mask && out->channels == 1;
    for (int y = 0; y < out->height && !cancelled(); y++)
        if (bgr_to_grey)
            unpack_row(image_row(source, y), 3, (unpack_arguments){.is_bgr = true}, out->width, 1,
                       image_row(out, y));
        else
            unpack_row(image_row(source, y), source->channels, how, out->width, out->channels,
                       image_row(out, y));
}

void cpu_filter(const cpu_operands *on, arena *scratch)
{
    (void)scratch;
    const image *out = &on->output;
    grey_row_fn *convert = out->channels == 1 ? on->kernels->grey_row : tint_row;
    for (int y = 0; y < out->height && !cancelled(); y++)
        convert(image_row(&on->inputs[0], y), out->width, on->self->filter, image_row(out, y));
}

static void remap_by_offsets(const cpu_operands *on, int y)
{
    const lens_map *map = on->self->map;
    const map_offset *offsets = map->offsets + (ptrdiff_t)y * map->width;
    map_entry entries[WIDENED_ENTRIES];
    for (int left = 0; left < map->width; left += WIDENED_ENTRIES) {
        const int count = min_int(map->width - left, WIDENED_ENTRIES);
        on->kernels->widen_offsets(offsets + left, left, y, count, entries);
        on->kernels->remap_row(&on->inputs[0], entries, count,
                               image_row(&on->output, y) + (ptrdiff_t)left * on->output.channels);
    }
}

void cpu_remap(const cpu_operands *on, arena *scratch)
{
    (void)scratch;
    const lens_map *map = on->self->map;
    for (int y = 0; y < map->height && !cancelled(); y++)
        if (map->offsets)
            remap_by_offsets(on, y);
        else
            on->kernels->remap_row(&on->inputs[0], map->entries + (ptrdiff_t)y * map->width,
                                   map->width, image_row(&on->output, y));
}

void cpu_upsample(const cpu_operands *on, arena *scratch)
{
    (void)scratch;
    const image *source = &on->inputs[0];
    const image *out = &on->output;
    for (int y = 0; y < out->height && !cancelled(); y++) {
        const uint8_t *nearer = image_row(source, y / 2);
        const int farther = clamp_int(y / 2 + (y % 2 ? 1 : -1), 0, source->height - 1);
        if (on->self->nearest)
            repeat_row(nearer, source->width, source->channels, image_row(out, y));
        else
            on->kernels->upsample_row(nearer, image_row(source, farther), source->width,
                                      source->channels, image_row(out, y));
    }
}
