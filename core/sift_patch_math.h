/* SIFT's orientations and descriptors, for host and device. Both sample a square patch of G1, G2 or
 * G3 on a fixed lattice, and take a gradient from each 2x2 block of samples. Every sum is of exact
 * integers that fit 32 unsigned bits, so the terms may be added in any order. */
#pragma once

#include "core/sift_math.h"

enum {
    SIFT_ANGLE_BLOCKS = 12, /* on a side, over 9 sigmas */
    SIFT_ANGLE_BINS = 36,
    SIFT_SMOOTHING_RADIUS = 6, /* in bins */
    SIFT_BLOCKS = 16,          /* on a side of a descriptor's patch, over 15 sigmas */
    SIFT_CELLS = 4,            /* on a side */
    SIFT_BINS = 8,
    SIFT_POOLED_SIZES = 3
};

typedef struct sift_patch {
    int octave, level;
    int x, y;           /* its centre, in 1/SIFT_SUBPIXEL of the octave's pixels */
    int half_x, half_y; /* half a step along a row of samples, in 1/65536 pixel */
} sift_patch;

/* Where a sample lies in a patch of `blocks` + 1 samples on a side, in 1/SIFT_SUBPIXEL. It is
 * clamped so that the pixels to its right and below it exist. */
SHARED_INLINE int sift_sample_x(const sift_patch *patch, int blocks, int column, int row, int width)
{
    const int offset = (2 * column - blocks) * patch->half_x - (2 * row - blocks) * patch->half_y;
    return clamp_int(patch->x + (offset >> 8), 0, (width - 1) * SIFT_SUBPIXEL - 1);
}

SHARED_INLINE int sift_sample_y(const sift_patch *patch, int blocks, int column, int row,
                                int height)
{
    const int offset = (2 * column - blocks) * patch->half_y + (2 * row - blocks) * patch->half_x;
    return clamp_int(patch->y + (offset >> 8), 0, (height - 1) * SIFT_SUBPIXEL - 1);
}

/* The sample at (x, y), from the four pixels that begin at (x >> 8, y >> 8). */
SHARED_INLINE int sift_blend(int top_left, int top_right, int bottom_left, int bottom_right, int x,
                             int y)
{
    const int right = x & 255;
    const int down = y & 255;
    const int top = top_left * (256 - right) + top_right * right;
    const int bottom = bottom_left * (256 - right) + bottom_right * right;
    return sift_round(top * (256 - down) + bottom * down, 16);
}

/* Along a patch's rows, and down its columns. */
typedef struct sift_gradient {
    int x, y;
} sift_gradient;

SHARED_INLINE sift_gradient sift_gradient_of(int top_left, int top_right, int bottom_left,
                                             int bottom_right)
{
    const int falling = bottom_right - top_left;
    const int rising = top_right - bottom_left;
    const sift_gradient slope = {falling + rising, falling - rising};
    return slope;
}

SHARED_INLINE sift_patch sift_angle_patch(const sift_point *point)
{
    const sift_patch patch = {sift_octave(point->key), sift_level(point->key), sift_x(point),
                              sift_y(point),           6 * point->sigma,       0};
    return patch;
}

/* A Gaussian of 1.5 sigmas, in 256ths, and 0 outside the patch's circle. */
SHARED_INLINE int sift_angle_weight(int column, int row)
{
    const uint64_t bell = 0x06143775C1F8ULL; /* a byte for each block, from the centre out */
    const int across =
        max_int(2 * column + 1 - SIFT_ANGLE_BLOCKS, SIFT_ANGLE_BLOCKS - 1 - 2 * column);
    const int down = max_int(2 * row + 1 - SIFT_ANGLE_BLOCKS, SIFT_ANGLE_BLOCKS - 1 - 2 * row);
    if (across * across + down * down > SIFT_ANGLE_BLOCKS * SIFT_ANGLE_BLOCKS) return 0;
    return (int)(bell >> (across / 2 * 8) & 255) * (int)(bell >> (down / 2 * 8) & 255) >> 8;
}

/* What a gradient adds to `bin`, and to the next bin round the circle. */
typedef struct sift_vote {
    int bin;
    uint32_t own, next;
} sift_vote;

/* The angle and the length are short polynomials in the tangent, which has 12 fraction bits. */
SHARED_INLINE sift_vote sift_vote_of(sift_gradient slope, int weight)
{
    const int across = max_int(slope.x, -slope.x);
    const int down = max_int(slope.y, -slope.y);
    const int larger = max_int(across, down);
    const int t = (int)((float)(min_int(across, down) << 12) / (float)max_int(larger, 1));
    const int squared = t * t >> 12;
    const int length = larger + (larger * (squared * (1997 - (303 * squared >> 12)) >> 12) >> 12);
    int angle = 2 * t + ((t * (4096 - t) >> 12) * (2553 + (691 * t >> 12)) >> 12);
    if (down > across) angle = SIFT_TURN / 4 - angle;
    if (slope.x < 0) angle = SIFT_TURN / 2 - angle;
    if (slope.y < 0) angle = -angle;
    const int place = (angle & (SIFT_TURN - 1)) * SIFT_ANGLE_BINS >> 8;
    const int amount = length * weight >> 8;
    const sift_vote vote = {place >> 8, (uint32_t)(amount * (256 - (place & 255))),
                            (uint32_t)(amount * (place & 255))};
    return vote;
}

SHARED_INLINE int sift_wrap_bin(int bin)
{
    return bin < 0 ? bin + SIFT_ANGLE_BINS : bin >= SIFT_ANGLE_BINS ? bin - SIFT_ANGLE_BINS : bin;
}

/* Six passes of (1 1 1), as one filter. */
SHARED_INLINE int sift_smoothing_tap(int offset)
{
    return (int)(0x010615325A7E8DULL >> 8 * max_int(offset, -offset) & 255);
}

SHARED_INLINE int sift_smoothed(const uint32_t *votes, int bin)
{
    int sum = 0;
    UNROLL
    for (int offset = -SIFT_SMOOTHING_RADIUS; offset <= SIFT_SMOOTHING_RADIUS; offset++)
        sum += sift_smoothing_tap(offset) * (int)(votes[sift_wrap_bin(bin + offset)] >> 8);
    return sum;
}

/* 0 unless the bin is a peak. Of two peaks, the higher and then the earlier has the higher key. */
SHARED_INLINE uint64_t sift_peak_key(const int *smoothed, int bin)
{
    const int height = smoothed[bin];
    const bool is_peak =
        height > smoothed[sift_wrap_bin(bin - 1)] && height >= smoothed[sift_wrap_bin(bin + 1)];
    return is_peak ? (uint64_t)height << 8 | (uint64_t)(255 - bin) : 0;
}

/* A point always has the angle of its highest key, and that of the next if this holds. */
SHARED_INLINE bool sift_has_second_angle(uint64_t highest, uint64_t second)
{
    return second && 5 * (second >> 8) >= 4 * (highest >> 8);
}

/* The top of the parabola through a peak. A patch with no peak has the angle 0. */
SHARED_INLINE uint16_t sift_peak_angle(const int *smoothed, uint64_t key)
{
    if (!key) return 0;
    const int bin = 255 - (int)(key & 255);
    const float rise = (float)(smoothed[bin] - smoothed[sift_wrap_bin(bin - 1)]);
    const float fall = (float)(smoothed[bin] - smoothed[sift_wrap_bin(bin + 1)]);
    const int offset = (int)((rise - fall) / (rise + fall) * (0.5F * SIFT_TURN));
    return (uint16_t)(((bin + SIFT_ANGLE_BINS) * SIFT_TURN + offset) / SIFT_ANGLE_BINS);
}

/* With 14 fraction bits, by a quintic over the half turn about 0. */
SHARED_INLINE int sift_sine(int angle)
{
    const int from_trough = (angle + SIFT_TURN / 4) & (SIFT_TURN - 1);
    const int z = min_int(from_trough, SIFT_TURN - from_trough) - SIFT_TURN / 4;
    const int squared = z * z >> 14;
    return z * (25733 - (squared * (10540 - (squared * 1191 >> 14)) >> 14)) / 16384;
}

/* A descriptor has the patch of size 0. Pooling (Dong and Soatto, 2015) adds those of -1 and 1,
 * which are two levels smaller and larger, and are read from there as far as there are levels. */
SHARED_INLINE sift_patch sift_descriptor_patch(const sift_point *point, int size, int octave_count)
{
    const int own = sift_octave(point->key);
    const int rung = clamp_int(SIFT_SCALES * own + sift_level(point->key) - 1 + 2 * size, 0,
                               SIFT_SCALES * octave_count - 1);
    const int octave = rung / SIFT_SCALES;
    const int shrink = octave - own + 1;
    const int factor = size < 0 ? 2580 : size > 0 ? 6502 : 4096;
    const int64_t half_step = (point->sigma * factor >> 12) * 15 >> shrink;
    const sift_patch patch = {octave,
                              rung % SIFT_SCALES + 1,
                              2 * sift_x(point) >> shrink,
                              2 * sift_y(point) >> shrink,
                              (int)(half_step * sift_sine(point->angle + SIFT_TURN / 4) >> 14),
                              (int)(half_step * sift_sine(point->angle) >> 14)};
    return patch;
}

/* A gradient as the sum of one along an axis and one along a diagonal. Bin k lies 45 k degrees
 * anticlockwise on the screen from the point's direction. */
typedef struct sift_shares {
    int axis_bin, axis, diagonal_bin, diagonal;
} sift_shares;

SHARED_INLINE sift_shares sift_shares_of(sift_gradient slope)
{
    const int across = max_int(slope.x, -slope.x) >> 3;
    const int down = max_int(slope.y, -slope.y) >> 3;
    const bool left = slope.x < 0;
    const bool up = slope.y < 0;
    const sift_shares shares = {
        across >= down ? (left ? 4 : 0) : (up ? 2 : 6), max_int(across - down, down - across),
        up ? (left ? 3 : 1) : (left ? 5 : 7), min_int(across, down) * 181 >> 7};
    return shares;
}

/* A tent about the cell times a Gaussian about the patch, in 128ths. Each block adds its shares,
 * times this weight for its row and that for its column, to the total 32 * cell row + 8 * cell
 * column + bin. A block has weight in at most two cells on each axis. */
SHARED_INLINE int sift_cell_weight(int cell, int block)
{
    const int from_edge = cell < 2 ? block : SIFT_BLOCKS - 1 - block;
    const bool is_outer = cell == 0 || cell == SIFT_CELLS - 1;
    const uint64_t weights = is_outer ? 0x21415B45240AULL : 0x042C5479552D09ULL;
    const int index = is_outer ? from_edge : from_edge - 3;
    return index < 0 || index > 7 ? 0 : (int)(weights >> 8 * index & 255);
}

/* From totals to RootSIFT bytes: take each one's height, cap the heights at the ceiling, and give
 * each, with the gain for the sum of the capped heights, to sift_byte(). */
SHARED_INLINE uint32_t sift_height(uint32_t total)
{
    return total >> 8;
}

SHARED_INLINE uint32_t sift_ceiling(uint64_t sum_of_squared_heights)
{
    return (uint32_t)(sqrtf((float)sum_of_squared_heights) * 0.2F);
}

SHARED_INLINE float sift_gain(uint32_t sum)
{
    return sum ? 512 * 512 / (float)sum : 0;
}

SHARED_INLINE uint8_t sift_byte(uint32_t capped, float gain)
{
    return (uint8_t)min_int((int)floorf(sqrtf((float)capped * gain) + 0.5F), 255);
}
