/* The operation that maps a range of samples to 8 bits. */
#include "core/cancel.h"
#include "cpu/operations.h"

static int wide_sample(const uint8_t *samples, ptrdiff_t index)
{
    uint16_t sample;
    memcpy(&sample, samples + 2 * index, sizeof sample);
    return sample;
}

void measure_row_c(const uint8_t *samples, int count, int sample_bytes, bool has_alpha,
                   sample_extent *extent)
{
    for (int i = 0; i < count; i++) {
        if (has_alpha && i % 4 == 3) continue;
        const int sample = sample_bytes == 2 ? wide_sample(samples, i) : samples[i];
        extent->least = min_int(extent->least, sample);
        extent->greatest = max_int(extent->greatest, sample);
    }
}

void high_bytes_c(const uint8_t *samples, int count, uint8_t *out)
{
    for (int i = 0; i < count; i++)
        out[i] = (uint8_t)(wide_sample(samples, i) >> 8);
}

void window_row_c(const uint8_t *samples, int count, sample_window window, uint8_t *out)
{
    for (int i = 0; i < count; i++)
        out[i] = (uint8_t)window_sample(window, wide_sample(samples, i));
}

static sample_extent measure(const cpu_operands *on)
{
    const image *out = &on->output;
    sample_extent extent = {UINT16_MAX, 0};
    for (int y = 0; y < out->height && !cancelled(); y++)
        on->kernels->measure_row(image_row(&on->inputs[0], y), (int)image_row_bytes(out),
                                 on->self->ranging.sample_bytes, out->channels == 4, &extent);
    return extent;
}

void cpu_range(const cpu_operands *on, arena *scratch)
{
    (void)scratch;
    const range_arguments *how = &on->self->ranging;
    const sample_extent ends = how->range.kind == RANGE_GIVEN ? how->range.ends : measure(on);
    if (how->measured) *how->measured = ends;
    const sample_window window = window_between(ends.least, ends.greatest);
    uint8_t table[GREY_LEVELS];
    for (int level = 0; level < GREY_LEVELS; level++)
        table[level] = (uint8_t)window_sample(window, level);

    const int count = (int)image_row_bytes(&on->output);
    for (int y = 0; y < on->output.height && !cancelled(); y++) {
        const uint8_t *from = image_row(&on->inputs[0], y);
        uint8_t *to = image_row(&on->output, y);
        if (how->sample_bytes == 1)
            on->kernels->look_up_row(from, count, table, to);
        else if (how->range.kind == RANGE_NONE)
            on->kernels->high_bytes(from, count, to);
        else
            on->kernels->window_row(from, count, window, to);
    }
}
