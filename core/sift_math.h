/* SIFT's scale space and points (Lowe, 2004), for host and device. core/sift_patch_math.h goes on
 * to orientations and descriptors. Shifts floor, divisions truncate, and floats are never fused.
 *
 * 1. Each octave has levels G0 to G5 of 15-bit pixels. The first octave's G0 is sift_source_pixel()
 *    under filter 0, and a later one's is the even pixels of the G3 before. Filter k makes Gk from
 *    the level below: along rows, then down columns, rounding after each, with mirror_index().
 * 2. Dk = G(k+1) - Gk. A pixel of D1 to D3, at least SIFT_BORDER from the edges, is a point if it
 *    passes sift_is_extremum(), sift_fit() and sift_allows().
 * 3. The `quota` points with the highest keys are chosen. With a grid, a point's round is the
 *    number of higher keys in its sift_cell(), and earlier rounds are chosen first.
 * 4. In order of falling key, each gives a feature for each of its angles, up to `quota` in all. */
#pragma once

#include "core/sift_plan.h"

enum {
    SIFT_SCALES = 3, /* in an octave */
    SIFT_LEVELS = SIFT_SCALES + 3,
    SIFT_PIXEL_SHIFT = 7, /* a pixel is grey << 7, so that a difference fits 16 bits */
    SIFT_MAX_RADIUS = 10,
    SIFT_BORDER = 5,
    SIFT_LEAST_RESPONSE = 109,                     /* of |D|, once fitted */
    SIFT_LEAST_PEAK = SIFT_LEAST_RESPONSE * 4 / 5, /* and before */
    SIFT_CUBE = 27, /* a pixel's neighbourhood in D, by level, then row, then column */
    SIFT_CUBE_CENTRE = 13,
    SIFT_SUBPIXEL = 256,
    SIFT_SIGMA_ONE = 4096,
    SIFT_TURN = 65536
};

/* A Gaussian to three sigmas. Its taps, from the centre out, add up to 1 << shift on both sides. */
typedef struct sift_filter {
    uint8_t radius, shift;
    uint8_t taps[SIFT_MAX_RADIUS + 1];
} sift_filter;

/* Initialises a sift_filter[2][SIFT_LEVELS], indexed by sift_is_doubled() and the level made. */
#define SIFT_FILTERS                                                                               \
    {                                                                                              \
        {{3, 9, {236, 121, 16, 1}},        {2, 8, {134, 57, 4}},                                   \
         {3, 9, {212, 124, 24, 2}},        {4, 9, {168, 120, 43, 8, 1}},                           \
         {5, 9, {134, 107, 57, 20, 4, 1}}, {6, 10, {212, 185, 124, 63, 25, 7, 2}}},                \
        {                                                                                          \
            {4, 9, {164, 118, 46, 9, 1}}, {4, 9, {166, 120, 44, 8, 1}},                            \
                {5, 9, {132, 107, 58, 20, 4, 1}}, {6, 10, {210, 184, 124, 64, 25, 8, 2}},          \
                {8, 10, {166, 153, 120, 79, 44, 21, 8, 3, 1}},                                     \
            {                                                                                      \
                10, 10,                                                                            \
                {                                                                                  \
                    132, 126, 107, 82, 58, 35, 21, 10, 4, 2, 1                                     \
                }                                                                                  \
            }                                                                                      \
        }                                                                                          \
    }

/* A filtered pixel, from the sum of taps times pixels. */
SHARED_INLINE int sift_round(int sum, int shift)
{
    return (sum + (1 << shift >> 1)) >> shift;
}

/* The first octave before any filter. Doubling puts means between the image's pixels, and repeats
 * its last row and column. Otherwise a pixel is the mean of a square of them. */
SHARED_INLINE int sift_source_pixel(const image *grey, int first_octave, int x, int y)
{
    if (first_octave < 0) {
        const uint8_t *upper = image_row(grey, y >> 1);
        const uint8_t *lower = image_row(grey, min_int((y + 1) >> 1, grey->height - 1));
        const int left = x >> 1;
        const int right = min_int((x + 1) >> 1, grey->width - 1);
        return (upper[left] + upper[right] + lower[left] + lower[right]) << (SIFT_PIXEL_SHIFT - 2);
    }
    const int side = 1 << first_octave;
    int sum = 0;
    for (int row = 0; row < side; row++)
        for (int column = 0; column < side; column++)
            sum += image_row(grey, y * side + row)[x * side + column];
    return sum << SIFT_PIXEL_SHIFT >> 2 * first_octave;
}

/* A key is a strength of 22 bits, then octave, level, y and x, so that no two are equal. */
enum {
    SIFT_KEY_Y = 18,
    SIFT_KEY_LEVEL = 36,
    SIFT_KEY_OCTAVE = 38,
    SIFT_KEY_STRENGTH = 42,
    /* A strength is a float from 2^16 to 2^48, less its six lowest bits. */
    SIFT_STRENGTH_DROPPED = 6,
    SIFT_STRENGTH_BIAS = (127 + 16) << 23
};

typedef struct sift_point {
    uint64_t key;
    int16_t dx, dy; /* from the key's pixel, in 1/SIFT_SUBPIXEL */
    uint16_t sigma; /* in 1/SIFT_SIGMA_ONE of the octave's pixels */
    uint16_t angle; /* in 1/SIFT_TURN, clockwise on the screen from +x; 0 until it is measured */
} sift_point;

/* A key with no strength. */
SHARED_INLINE uint64_t sift_place(int octave, int level, int x, int y)
{
    return (uint64_t)octave << SIFT_KEY_OCTAVE | (uint64_t)level << SIFT_KEY_LEVEL |
           (uint64_t)y << SIFT_KEY_Y | (uint64_t)x;
}

SHARED_INLINE int sift_octave(uint64_t key)
{
    return (int)(key >> SIFT_KEY_OCTAVE & 15);
}

SHARED_INLINE int sift_level(uint64_t key)
{
    return (int)(key >> SIFT_KEY_LEVEL & 3);
}

/* These two are in 1/SIFT_SUBPIXEL of the octave's pixels. */
SHARED_INLINE int sift_x(const sift_point *point)
{
    return (int)(point->key & ((1 << SIFT_KEY_Y) - 1)) * SIFT_SUBPIXEL + point->dx;
}

SHARED_INLINE int sift_y(const sift_point *point)
{
    return (int)(point->key >> SIFT_KEY_Y & ((1 << SIFT_KEY_Y) - 1)) * SIFT_SUBPIXEL + point->dy;
}

/* It is strict against the earlier neighbours only, so that a tie gives one point. */
SHARED_INLINE bool sift_is_extremum(const int *cube)
{
    const int centre = cube[SIFT_CUBE_CENTRE];
    const int sign = centre < 0 ? -1 : 1;
    bool beats_all = sign * centre >= SIFT_LEAST_PEAK;
    UNROLL
    for (int i = 0; i < SIFT_CUBE; i++)
        beats_all &= sign * (centre - cube[i]) >= (i < SIFT_CUBE_CENTRE ? 1 : 0);
    return beats_all;
}

/* base_sigma * 2^(scale / 768), for a scale of at least -768. The fraction's power is a cubic. */
SHARED_INLINE int sift_sigma(int base_sigma, int scale)
{
    const int steps = SIFT_SCALES * SIFT_SUBPIXEL;
    const int t = (scale + steps) % steps * 16384 / steps;
    const int power = 16384 + (t * (11400 + (t * (3688 + (t * 1296 >> 14)) >> 14)) >> 14);
    return base_sigma * power >> (15 - (scale + steps) / steps);
}

/* Four times the derivatives at the centre of a cube, along axes with those index strides. */
SHARED_INLINE int64_t sift_slope(const int *centre, int stride)
{
    return 2 * (centre[stride] - centre[-stride]);
}

SHARED_INLINE int64_t sift_curvature(const int *centre, int stride)
{
    return 4 * (centre[stride] + centre[-stride] - 2 * centre[0]);
}

SHARED_INLINE int64_t sift_twist(const int *centre, int one, int other)
{
    return centre[one + other] - centre[one - other] - centre[other - one] + centre[-one - other];
}

SHARED_INLINE bool sift_step_is_short(int64_t step)
{
    return step > -SIFT_SUBPIXEL * 3 / 2 && step < SIFT_SUBPIXEL * 3 / 2;
}

/* Takes one Newton step from the extremum at `place`, by Cramer's rule, and never moves to another
 * pixel. False for an edge (curvatures 10 to 1), a long step or a weak response. The strength is
 * response times sigma, since large points repeat better than sharp ones. */
SHARED_INLINE bool sift_fit(const int *cube, uint64_t place, int base_sigma, sift_point *out)
{
    const int *centre = cube + SIFT_CUBE_CENTRE;
    const int64_t xx = sift_curvature(centre, 1);
    const int64_t yy = sift_curvature(centre, 3);
    const int64_t xy = sift_twist(centre, 1, 3);
    const int64_t minor_ss = xx * yy - xy * xy;
    if (10 * (xx + yy) * (xx + yy) >= 121 * minor_ss) return false;

    const int64_t ss = sift_curvature(centre, 9);
    const int64_t xs = sift_twist(centre, 1, 9);
    const int64_t ys = sift_twist(centre, 3, 9);
    const int64_t minor_xx = yy * ss - ys * ys;
    const int64_t minor_yy = xx * ss - xs * xs;
    const int64_t minor_xy = xs * ys - xy * ss;
    const int64_t minor_xs = xy * ys - xs * yy;
    const int64_t minor_ys = xy * xs - xx * ys;
    const int64_t determinant = xx * minor_xx + xy * minor_xy + xs * minor_xs;
    if (determinant == 0) return false;

    const int64_t x = sift_slope(centre, 1);
    const int64_t y = sift_slope(centre, 3);
    const int64_t s = sift_slope(centre, 9);
    const int64_t dx = -SIFT_SUBPIXEL * (minor_xx * x + minor_xy * y + minor_xs * s) / determinant;
    const int64_t dy = -SIFT_SUBPIXEL * (minor_xy * x + minor_yy * y + minor_ys * s) / determinant;
    const int64_t ds = -SIFT_SUBPIXEL * (minor_xs * x + minor_ys * y + minor_ss * s) / determinant;
    if (!sift_step_is_short(dx) || !sift_step_is_short(dy) || !sift_step_is_short(ds)) return false;
    const int fitted = centre[0] + (int)(x * dx + y * dy + s * ds) / (8 * SIFT_SUBPIXEL);
    const int response = max_int(fitted, -fitted);
    if (response < SIFT_LEAST_RESPONSE) return false;

    const int sigma = sift_sigma(base_sigma, sift_level(place) * SIFT_SUBPIXEL + (int)ds);
    const float strength = (float)(response * sigma) * (float)(1 << sift_octave(place));
    const uint64_t rank = (float_bits(strength) - SIFT_STRENGTH_BIAS) >> SIFT_STRENGTH_DROPPED;
    out->key = rank << SIFT_KEY_STRENGTH | place;
    out->dx = (int16_t)dx;
    out->dy = (int16_t)dy;
    out->sigma = (uint16_t)sigma;
    out->angle = 0;
    return true;
}

/* A point as the prepared image sees it, with the pixel that holds it. */
typedef struct sift_disc {
    float x, y, sigma;
    int column, row;
} sift_disc;

SHARED_INLINE sift_disc sift_disc_of(const sift_plan *layout, const sift_point *point)
{
    const float pixel = layout->pixel * (float)(1 << sift_octave(point->key));
    const float x = (float)sift_x(point) * (pixel / SIFT_SUBPIXEL) + layout->origin;
    const float y = (float)sift_y(point) * (pixel / SIFT_SUBPIXEL) + layout->origin;
    const sift_disc disc = {x, y, (float)point->sigma * (pixel / SIFT_SIGMA_ONE),
                            clamp_int((int)floorf(x + 0.5F), 0, layout->width - 1),
                            clamp_int((int)floorf(y + 0.5F), 0, layout->height - 1)};
    return disc;
}

/* A descriptor's cells reach six sigmas, and upsampling spreads the fill by a pixel. */
SHARED_INLINE bool sift_is_clear_of_fill(const sift_plan *layout, const sift_disc *disc)
{
    if (!layout->clearance) return true;
    const int shift = layout->upsample - 1;
    const size_t row = (size_t)(disc->row >> shift) * (size_t)(layout->width >> shift);
    const int margin = ((int)(6 * disc->sigma) >> shift) + layout->upsample;
    return layout->clearance[row + (size_t)(disc->column >> shift)] > margin;
}

/* `mask` is the client's, of the size before upsampling, and may have no pixels. */
SHARED_INLINE bool sift_allows(const sift_plan *layout, const image *mask, const sift_point *point)
{
    const sift_disc disc = sift_disc_of(layout, point);
    return mask_value(mask, &layout->roi, layout->upsample, disc.column, disc.row) &&
           sift_is_clear_of_fill(layout, &disc);
}

SHARED_INLINE int sift_cell(const sift_plan *layout, const sift_point *point)
{
    const sift_disc disc = sift_disc_of(layout, point);
    return grid_cell(disc.row, layout->height, layout->grid_rows, layout->upsample) *
               layout->grid_columns +
           grid_cell(disc.column, layout->width, layout->grid_columns, layout->upsample);
}

SHARED_INLINE float sift_degrees(int angle)
{
    return (float)angle * (360.0F / SIFT_TURN);
}

/* The score is |D|, where white is 1, times sigma in the reply's pixels. */
SHARED_INLINE keypoint sift_keypoint(const sift_plan *layout, const sift_point *point)
{
    const sift_disc disc = sift_disc_of(layout, point);
    const float shrink = layout->upsample == 2 ? 0.5F : 1;
    const float strength =
        float_from_bits(((uint32_t)(point->key >> SIFT_KEY_STRENGTH) << SIFT_STRENGTH_DROPPED) +
                        SIFT_STRENGTH_BIAS);
    const float unit = 1.0F / ((255 << SIFT_PIXEL_SHIFT) * SIFT_SIGMA_ONE);
    const keypoint made = {to_reply_frame(disc.x, layout->upsample),
                           to_reply_frame(disc.y, layout->upsample),
                           strength * (layout->pixel * shrink * unit),
                           sift_degrees(point->angle),
                           0,
                           0,
                           pack_size(2 * shrink * disc.sigma)};
    return made;
}

/* Finds the level at which a supplied point is described. False if it lies outside the image or by
 * fill, or if its sigma is not from 1/4 to 16 pixels of the nearest octave. A NaN angle gives 0. */
SHARED_INLINE bool sift_locate(const sift_plan *layout, const keypoint *given, sift_point *out)
{
    const float x = layout->upsample == 2 ? given->x * 2 + 0.5F : given->x;
    const float y = layout->upsample == 2 ? given->y * 2 + 0.5F : given->y;
    if (!layout->octave_count || !(x >= -0.5F && x < (float)layout->width - 0.5F) ||
        !(y >= -0.5F && y < (float)layout->height - 0.5F))
        return false;

    /* The levels part at 2^(1.5 / 3), 2^(2.5 / 3) and 2^(3.5 / 3) times the base. */
    const float base = (float)layout->base_sigma;
    float pixel = layout->pixel;
    float sigma =
        unpack_size(given->size) * (float)(layout->upsample * SIFT_SIGMA_ONE) / (2 * pixel);
    int octave = 0;
    for (; octave + 1 < layout->octave_count && sigma >= 2.245F * base; octave++) {
        sigma *= 0.5F;
        pixel *= 2;
    }
    if (4 * sigma < SIFT_SIGMA_ONE || sigma >= 16 * SIFT_SIGMA_ONE) return false;
    const int level = sigma < 1.414F * base ? 1 : sigma < 1.782F * base ? 2 : 3;
    const int across = max_int((int)rintf((x - layout->origin) * (SIFT_SUBPIXEL / pixel)), 0);
    const int down = max_int((int)rintf((y - layout->origin) * (SIFT_SUBPIXEL / pixel)), 0);
    const float turns = isnan(given->angle) ? 0 : given->angle * (SIFT_TURN / 360.0F);
    out->key = sift_place(octave, level, across / SIFT_SUBPIXEL, down / SIFT_SUBPIXEL);
    out->dx = (int16_t)(across % SIFT_SUBPIXEL);
    out->dy = (int16_t)(down % SIFT_SUBPIXEL);
    out->sigma = (uint16_t)sigma;
    out->angle = (uint16_t)(int)rintf(turns);
    const sift_disc disc = sift_disc_of(layout, out);
    return sift_is_clear_of_fill(layout, &disc);
}
