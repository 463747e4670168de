/* Builds the pyramid that points are tracked on. */
#include "core/cancel.h"
#include "cpu/flow.h"
#include "cpu/operations.h"

static int smoothed_down(const uint8_t *pixel, ptrdiff_t stride)
{
    return pixel[-2 * stride] + pixel[2 * stride] + 4 * (pixel[-stride] + pixel[stride]) +
           6 * pixel[0];
}

void halve_row_c(const uint8_t *from, ptrdiff_t stride, int count, uint8_t *out)
{
    int far_left = smoothed_down(from - 2, stride), left = smoothed_down(from - 1, stride);
    int middle = smoothed_down(from, stride);
    for (int x = 0; x < count; x++, from += 2) {
        const int right = smoothed_down(from + 1, stride);
        const int far_right = smoothed_down(from + 2, stride);
        out[x] = (uint8_t)((far_left + far_right + 4 * (left + right) + 6 * middle + 128) >> 8);
        far_left = middle;
        left = right;
        middle = far_right;
    }
}

static void fill_margins(const image *level, int margin)
{
    for (int y = 0; y < level->height; y++) {
        uint8_t *row = image_row(level, y), *end = row + level->width;
        for (int x = 0; x < margin; x += ATLAS_ALIGNMENT) {
            memset(row - margin + x, row[0], ATLAS_ALIGNMENT);
            memset(end + x, end[-1], ATLAS_ALIGNMENT);
        }
    }
    const size_t bytes = (size_t)level->width + 2 * (size_t)margin;
    const int last = level->height - 1;
    for (int y = 1; y <= margin; y++) {
        memcpy(image_row(level, -y) - margin, image_row(level, 0) - margin, bytes);
        memcpy(image_row(level, last + y) - margin, image_row(level, last) - margin, bytes);
    }
}

void cpu_flow_pyramid(const cpu_operands *on, arena *scratch)
{
    (void)scratch;
    const pyramid_arguments *wanted = &on->self->pyramid;
    const image *picture = on->self->inputs[0] ? &on->inputs[0] : &wanted->twin;
    image finer = {0};
    for (int index = 0; index < wanted->shape.levels; index++) {
        const image level = atlas_level(&on->output, &wanted->shape, index);
        for (int y = 0; y < level.height; y++) {
            if (y % 16 == 0 && cancelled()) return;
            if (index)
                on->kernels->halve_row(image_row(&finer, 2 * y), finer.stride, level.width,
                                       image_row(&level, y));
            else
                memcpy(image_row(&level, y), image_row(picture, y), (size_t)level.width);
        }
        fill_margins(&level, wanted->shape.margin);
        finer = level;
    }
}
