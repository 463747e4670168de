/* The arithmetic of Lucas-Kanade tracking (Bouguet, "Pyramidal implementation of the Lucas Kanade
 * feature tracker", 2000), for host and device.
 *
 * The template is the window around a point in the first picture. Each step compares it with the
 * moved window in the second, after giving that the template's mean and spread. Samples and their
 * sums are exact integers, so their order is free. Only the 2 x 2 solution is in floats. */
#pragma once

#include "core/flow.h"

enum {
    FLOW_BITS = 8, /* positions are in 256ths of a pixel */
    FLOW_ONE = 1 << FLOW_BITS,
    SAMPLE_SHIFT = 5, /* which leaves eighths of a grey level */
    LONGEST_STEP = 16 * FLOW_ONE,
    /* A level ends at a step this short. A coarse one need only bring the next within reach. */
    SETTLED_FINE = 3,
    SETTLED_COARSE = 32,
    MOST_STEPS_FINE = 20,
    MOST_STEPS_COARSE = 12,
    /* The least mean square of the gradient in any direction, in 16ths of a grey level a pixel. */
    LEAST_TEXTURE = 8,
    WARP_BITS = 12,
    MOST_STRETCH = 16
};

typedef struct flow_vector {
    int x, y;
} flow_vector;

/* Sampling */

/* They add up to 256. Only the product of the two fractions is rounded, so the position is exact,
 * and a blend fits 16 bits. */
typedef struct blend_weights {
    int upper_left, upper_right, lower_left, lower_right;
} blend_weights;

SHARED_INLINE blend_weights weights_at(flow_vector at)
{
    const int across = at.x & (FLOW_ONE - 1), down = at.y & (FLOW_ONE - 1);
    const int both = (across * down + FLOW_ONE / 2) >> FLOW_BITS;
    const blend_weights weights = {FLOW_ONE - across - down + both, across - both, down - both,
                                   both};
    return weights;
}

SHARED_INLINE const uint8_t *pixel_at(const image *level, flow_vector at)
{
    return image_row(level, at.y >> FLOW_BITS) + (at.x >> FLOW_BITS);
}

SHARED_INLINE int blended_sample(const uint8_t *pixel, ptrdiff_t stride, blend_weights by)
{
    return (by.upper_left * pixel[0] + by.upper_right * pixel[1] + by.lower_left * pixel[stride] +
            by.lower_right * pixel[stride + 1]) >>
           SAMPLE_SHIFT;
}

/* Scharr's gradient from three differences of samples, in 16ths of a grey level a pixel. */
SHARED_INLINE int scharr(int before, int middle, int after)
{
    return (3 * (before + after) + 10 * middle) >> 4;
}

/* From a window's first sample to its centre. */
SHARED_INLINE int half_window(int window)
{
    return (window - 1) * (FLOW_ONE / 2);
}

/* Where a template's first sample lies. On coarse levels, the motion half a pixel away serves as
 * well, so a template that is not warped starts on a whole pixel there, and needs no blending. */
SHARED_INLINE flow_vector template_origin(flow_vector point, int level, int window, bool is_warped)
{
    const int rounding = level && !is_warped ? FLOW_ONE : 1;
    const int offset = rounding / 2 - half_window(window);
    const flow_vector origin = {((point.x >> level) + offset) & -rounding,
                                ((point.y >> level) + offset) & -rounding};
    return origin;
}

/* The part of a template that lies in its picture. No other samples count. */
SHARED_INLINE rect counted_part(flow_vector origin, int window, int width, int height)
{
    const int x = origin.x >> FLOW_BITS, y = origin.y >> FLOW_BITS;
    const rect part = {max_int(-x, 0), max_int(-y, 0), min_int(width - x, window),
                       min_int(height - y, window)};
    return part;
}

SHARED_INLINE bool window_touches(flow_vector origin, int window, int width, int height)
{
    const int extent = (window - 1) * FLOW_ONE;
    return (uint32_t)(origin.x + extent) <= (uint32_t)((width - 1) * FLOW_ONE + extent) &&
           (uint32_t)(origin.y + extent) <= (uint32_t)((height - 1) * FLOW_ONE + extent);
}

/* Warped templates */

/* The steps between a template's samples, in 4096ths of a pixel. Where they are long, a sample is
 * the mean of 2 x 2 or 4 x 4 readings, against aliasing. */
typedef struct lattice {
    flow_vector right, down;
    int tap_bits;
} lattice;

SHARED_INLINE int to_fixed(float value, int bits)
{
    return (int)rintf(value * (float)(1 << bits));
}

SHARED_INLINE float warp_determinant(affine_warp warp)
{
    return warp.right[0] * warp.down[1] - warp.right[1] * warp.down[0];
}

SHARED_INLINE affine_warp inverse_warp(affine_warp warp)
{
    const float scale = 1 / warp_determinant(warp);
    const affine_warp inverse = {{warp.down[1] * scale, -warp.right[1] * scale},
                                 {-warp.down[0] * scale, warp.right[0] * scale}};
    return inverse;
}

SHARED_INLINE bool steps_are_short(affine_warp warp)
{
    const float most = MOST_STRETCH;
    return fabsf(warp.right[0]) <= most && fabsf(warp.right[1]) <= most &&
           fabsf(warp.down[0]) <= most && fabsf(warp.down[1]) <= most;
}

SHARED_INLINE bool warp_is_usable(affine_warp warp)
{
    return steps_are_short(warp) && warp_determinant(warp) != 0 &&
           steps_are_short(inverse_warp(warp));
}

/* Of a usable warp. The template is sampled so that it looks as the searched picture does. */
SHARED_INLINE lattice lattice_for(affine_warp warp, bool is_backward)
{
    const affine_warp steps = is_backward ? warp : inverse_warp(warp);
    const float area = fabsf(warp_determinant(steps));
    const lattice made = {
        {to_fixed(steps.right[0], WARP_BITS), to_fixed(steps.right[1], WARP_BITS)},
        {to_fixed(steps.down[0], WARP_BITS), to_fixed(steps.down[1], WARP_BITS)},
        (area > 2) + (area > 8)};
    return made;
}

/* `right` and `down` are in eighths of a step from the centre. */
SHARED_INLINE flow_vector lattice_point(const lattice *steps, flow_vector centre, int right,
                                        int down)
{
    const int shift = WARP_BITS + 3 - FLOW_BITS, half = 1 << (shift - 1);
    const flow_vector at = {
        centre.x + ((right * steps->right.x + down * steps->down.x + half) >> shift),
        centre.y + ((right * steps->right.y + down * steps->down.y + half) >> shift)};
    return at;
}

/* Sample (column, row) of a warped window. `counts` tells whether it lies in the picture. */
SHARED_INLINE int warped_sample(const image *level, const lattice *steps, flow_vector origin,
                                int window, int column, int row, bool *counts)
{
    const flow_vector centre = {origin.x + half_window(window), origin.y + half_window(window)};
    const int right = 8 * column - 4 * (window - 1), down = 8 * row - 4 * (window - 1);
    const flow_vector middle = lattice_point(steps, centre, right, down);
    *counts = (uint32_t)(middle.x >> FLOW_BITS) < (uint32_t)level->width &&
              (uint32_t)(middle.y >> FLOW_BITS) < (uint32_t)level->height;
    const int gap = 8 >> steps->tap_bits;
    int sum = 0;
    for (int y = gap / 2 - 4; y < 4; y += gap) {
        for (int x = gap / 2 - 4; x < 4; x += gap) {
            flow_vector at = lattice_point(steps, centre, right + x, down + y);
            at.x = clamp_int(at.x, 0, (level->width - 1) * FLOW_ONE);
            at.y = clamp_int(at.y, 0, (level->height - 1) * FLOW_ONE);
            sum += blended_sample(pixel_at(level, at), level->stride, weights_at(at));
        }
    }
    return sum >> (2 * steps->tap_bits);
}

/* Solving. Over the samples that count, t is the template, x and y are its gradients, and m is the
 * moved window. Sums of products are exact until they are rounded to these floats. */

typedef struct template_sums {
    int count, t, x, y;
    float variance; /* from covariance() */
    float xx, xy, yy, tx, ty;
} template_sums;

typedef struct moved_sums {
    int m;
    float variance, mx, my;
} moved_sums;

/* Times the square of `count`. */
SHARED_INLINE float covariance(int count, int64_t products, int a, int b)
{
    return (float)(count * products - (int64_t)a * b);
}

/* These two take 1 to 2^100. On the device they are the compiler's own correctly rounded sequences,
 * without the branches that it adds for other values. */
SHARED_INLINE float reciprocal(float value)
{
#ifdef __CUDA_ARCH__
    float estimate;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(estimate) : "f"(value));
    return fmaf(fmaf(-value, estimate, 1), estimate, estimate);
#else
    return 1 / value;
#endif
}

SHARED_INLINE float root_of(float value)
{
#ifdef __CUDA_ARCH__
    float inverse;
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(value));
    const float estimate = value * inverse;
    return fmaf(fmaf(-estimate, estimate, value), inverse * 0.5F, estimate);
#else
    return sqrtf(value);
#endif
}

/* A step is `gain` times the moved window's centred products with the gradients, over its spread,
 * less `at_rest`, which is the same for the template itself. */
typedef struct flow_solver {
    float mean_x, mean_y, spread;
    float gain_xx, gain_xy, gain_yy;
    float at_rest_x, at_rest_y;
} flow_solver;

/* False if the template has too little texture. */
SHARED_INLINE bool solver_prepare(flow_solver *self, const template_sums *sums)
{
    const float count = (float)max_int(sums->count, 1), each = reciprocal(count);
    const float x = (float)sums->x, y = (float)sums->y, t = (float)sums->t;
    self->mean_x = x * each;
    self->mean_y = y * each;
    self->spread = root_of(sums->variance < 1 ? 1 : sums->variance);
    const float xx = sums->xx - self->mean_x * x, xy = sums->xy - self->mean_x * y;
    const float yy = sums->yy - self->mean_y * y;
    const float tx = sums->tx - self->mean_x * t, ty = sums->ty - self->mean_y * t;
    const float determinant = xx * yy - xy * xy;
    /* Gradients are in units half the size of the samples'. */
    const float scale = -2 * FLOW_ONE * reciprocal(determinant < 1 ? 1 : determinant);
    const float gain = scale * self->spread;
    self->gain_xx = yy * gain;
    self->gain_xy = -xy * gain;
    self->gain_yy = xx * gain;
    self->at_rest_x = (yy * tx - xy * ty) * scale;
    self->at_rest_y = (xx * ty - xy * tx) * scale;
    return sums->variance > 0 && determinant >= 1 &&
           determinant > (xx + yy) * (count * LEAST_TEXTURE);
}

SHARED_INLINE int limited_step(float step)
{
    const float most = LONGEST_STEP;
#ifdef __CUDA_ARCH__
    return (int)fminf(fmaxf(step, -most), most);
#else
    step = step > -most ? step : -most;
    return (int)(step < most ? step : most);
#endif
}

/* The moved window's variance must be above 0. */
SHARED_INLINE flow_vector solver_step(const flow_solver *self, const moved_sums *sums)
{
    const float scale = reciprocal(root_of(sums->variance)), m = (float)sums->m;
    const float x = sums->mx - self->mean_x * m, y = sums->my - self->mean_y * m;
    const flow_vector step = {
        limited_step((self->gain_xx * x + self->gain_xy * y) * scale - self->at_rest_x),
        limited_step((self->gain_xy * x + self->gain_yy * y) * scale - self->at_rest_y)};
    return step;
}

/* From the covariance() of the template and the moved window, and the latter's variance. */
SHARED_INLINE float solver_correlation(const flow_solver *self, float both, float variance)
{
    const float correlation = both * reciprocal(self->spread * root_of(variance));
    return correlation > 1 ? 1 : correlation < -1 ? -1 : correlation;
}

/* Searching one level */

typedef struct flow_search {
    flow_vector origin; /* of the moved window */
    flow_vector last_step;
    int steps;
} flow_search;

/* Returns whether the search goes on. A step that undoes the last is halved, and ends it. */
SHARED_INLINE bool search_advance(flow_search *self, flow_vector step, int level)
{
    const int settled = level ? SETTLED_COARSE : SETTLED_FINE;
    const int net_x = step.x + self->last_step.x, net_y = step.y + self->last_step.y;
    const bool is_short = step.x * step.x + step.y * step.y < settled * settled;
    const bool undoes = !is_short && net_x * net_x + net_y * net_y < settled * settled;
    self->origin.x += step.x >> (int)undoes;
    self->origin.y += step.y >> (int)undoes;
    self->last_step = step;
    self->steps++;
    return !is_short && !undoes && self->steps < (level ? MOST_STEPS_COARSE : MOST_STEPS_FINE);
}

/* A point's way there and back */

SHARED_INLINE bool is_number(float x, float y)
{
    return (float_bits(x) << 1 <= 0xFF000000U) && (float_bits(y) << 1 <= 0xFF000000U);
}

SHARED_INLINE loss check_start(float x, float y, int width, int height)
{
    if (!is_number(x, y)) return LOSS_MISSING;
    const bool is_inside =
        x >= -0.5F && y >= -0.5F && x <= (float)width - 0.5F && y <= (float)height - 0.5F;
    return is_inside ? LOSS_NONE : LOSS_OUTSIDE;
}

SHARED_INLINE flow_vector fixed_point(float x, float y)
{
    const flow_vector point = {to_fixed(x, FLOW_BITS), to_fixed(y, FLOW_BITS)};
    return point;
}

/* The motion that a guess stands for. One far outside is held to where nothing overflows. */
SHARED_INLINE flow_vector guessed_motion(flow_vector point, const float *guess)
{
    const flow_vector none = {0, 0};
    if (!guess || !is_number(guess[0], guess[1])) return none;
    const float far = 1 << 21;
    const flow_vector end =
        fixed_point(fminf(fmaxf(guess[0], -far), far), fminf(fmaxf(guess[1], -far), far));
    const flow_vector motion = {end.x - point.x, end.y - point.y};
    return motion;
}

SHARED_INLINE loss check_end(flow_vector end, float correlation, const tracking *rule, int width,
                             int height)
{
    if (!window_touches(end, 1, width, height)) return LOSS_LEFT;
    const bool is_alike = rule->min_correlation <= 0 || correlation >= rule->min_correlation;
    return is_alike ? LOSS_NONE : LOSS_DISSIMILAR;
}

SHARED_INLINE bool has_returned(flow_vector start, flow_vector back, const tracking *rule)
{
    const float x = (float)(back.x - start.x), y = (float)(back.y - start.y);
    const float most = rule->back_px * FLOW_ONE;
    return x * x + y * y <= most * most;
}

SHARED_INLINE tracked_point track_outcome(loss why, flow_vector end, float correlation)
{
    const float nowhere = float_from_bits(0x7FC00000);
    const tracked_point lost = {nowhere, nowhere, 0, (int32_t)why};
    const tracked_point found = {(float)end.x / FLOW_ONE, (float)end.y / FLOW_ONE, correlation, 0};
    return why ? lost : found;
}
