#include "cpu/subpixel.h"

#include "cpu/kernels.h"

window_sums subpixel_sums_c(const image *grey, position centre, const float *weights)
{
    float patch[SUBPIXEL_PATCH * SUBPIXEL_PATCH];
    for (int row = 0; row < SUBPIXEL_PATCH; row++)
        for (int column = 0; column < SUBPIXEL_PATCH; column++)
            patch[row * SUBPIXEL_PATCH + column] = subpixel_sample(grey, centre, column, row);
    window_sums sums = {0};
    for (int column = 0; column < SUBPIXEL_SIDE; column++)
        subpixel_add(&sums, subpixel_column(patch, weights, column));
    return sums;
}

static position follow_gradients(const level_view *level, const float *weights, position start)
{
    position centre = start;
    for (int i = 0; i < SUBPIXEL_ITERATIONS; i++) {
        const window_sums sums = level->kernels->subpixel_sums(&level->grey, centre, weights);
        if (!subpixel_step(&level->grey, sums, &centre)) break;
    }
    return subpixel_result(start, centre);
}

static position fit_parabolas(const image *grey, const level_plan *base, int x, int y)
{
    const float at = parabola_sample(grey, x, y);
    const float across =
        parabola_offset(parabola_sample(grey, x - 1, y), at, parabola_sample(grey, x + 1, y));
    const float down =
        parabola_offset(parabola_sample(grey, x, y - 1), at, parabola_sample(grey, x, y + 1));
    return (position){refined_in_base(x, across, grey->width, base->width),
                      refined_in_base(y, down, grey->height, base->height)};
}

position refine_corner(const level_view *level, const plan *layout, detector_kind detector, int x,
                       int y)
{
    if (DETECTORS[detector].response == RESPONSE_FAST)
        return fit_parabolas(&level->grey, &layout->levels[0], x, y);
    return follow_gradients(level, layout->subpixel_weights, (position){(float)x, (float)y});
}
