/* ORB's angle, blur and steering (Rublee et al., 2011), to the bit as OpenCV computes them. */
#pragma once

#include "core/portable.h"

enum {
    ORB_DISC_RADIUS = 15,
    ORB_BLUR_RADIUS = 3,
    ORB_SAMPLE_RADIUS = 18 /* of a steered offset, on either axis */
};

/* How far the disc that gives the angle extends to each side, `rows` from its centre. */
SHARED_INLINE int orb_disc_extent(int rows)
{
    return (int)(0x3689ABCDDEEEFFFFULL >> (4 * rows) & 15);
}

/* Degrees from the disc's moments, by OpenCV's polynomial arctangent. */
SHARED_INLINE float orb_angle(int moment_x, int moment_y)
{
    const float across = fabsf((float)moment_x);
    const float down = fabsf((float)moment_y);
    const float ratio = fminf(across, down) / (fmaxf(across, down) + 0x1p-52F);
    const float z = ratio * ratio;
    float angle =
        (((-0x1.4515b2p+1F * z + 0x1.1d3f7ep+3F) * z - 0x1.2aaddcp+4F) * z + 0x1.ca44dep+5F) *
        ratio;
    if (across < down) angle = 90 - angle;
    if (moment_x < 0) angle = 180 - angle;
    if (moment_y < 0) angle = 360 - angle;
    return angle;
}

#define ORB_BLUR_0 0x1.ba95cp-3F
#define ORB_BLUR_1 0x1.869472p-3F
#define ORB_BLUR_2 0x1.0c70fcp-3F
#define ORB_BLUR_3 0x1.1f5f62p-4F

/* Each takes seven consecutive samples. The blurred pixel is rint() of the second pass. */
SHARED_INLINE float orb_blur_across(const float *samples)
{
    float sum = ORB_BLUR_3 * samples[0];
    sum = fmaf(ORB_BLUR_2, samples[1], sum);
    sum = fmaf(ORB_BLUR_1, samples[2], sum);
    sum = fmaf(ORB_BLUR_0, samples[3], sum);
    sum = fmaf(ORB_BLUR_1, samples[4], sum);
    sum = fmaf(ORB_BLUR_2, samples[5], sum);
    return fmaf(ORB_BLUR_3, samples[6], sum);
}

SHARED_INLINE float orb_blur_down(const float *samples)
{
    float sum = ORB_BLUR_0 * samples[3];
    sum = fmaf(ORB_BLUR_1, samples[4] + samples[2], sum);
    sum = fmaf(ORB_BLUR_2, samples[5] + samples[1], sum);
    return fmaf(ORB_BLUR_3, samples[6] + samples[0], sum);
}

typedef struct steering {
    float sine, cosine;
} steering;

/* By Taylor series, since no two maths libraries agree on sinf(). Needs |degrees| <= 1e6. */
SHARED_INLINE steering orb_steering(float degrees)
{
    const double half_pi = 1.5707963267948966;
    const double radians = degrees * 0x1.1df46ap-6F;
    const double quarters = rint(radians * (1 / half_pi));
    const double r = radians - quarters * half_pi;
    const double z = r * r;
    double sine = 1 / 6227020800.0;
    sine = sine * z - 1 / 39916800.0;
    sine = sine * z + 1 / 362880.0;
    sine = sine * z - 1 / 5040.0;
    sine = sine * z + 1 / 120.0;
    sine = sine * z - 1 / 6.0;
    sine = (sine * z + 1) * r;
    double cosine = -1 / 87178291200.0;
    cosine = cosine * z + 1 / 479001600.0;
    cosine = cosine * z - 1 / 3628800.0;
    cosine = cosine * z + 1 / 40320.0;
    cosine = cosine * z - 1 / 720.0;
    cosine = cosine * z + 1 / 24.0;
    cosine = cosine * z - 1 / 2.0;
    cosine = cosine * z + 1;

    const int quarter = (int)quarters & 3;
    steering turn = {(float)(quarter & 1 ? cosine : sine), (float)(quarter & 1 ? sine : cosine)};
    if (quarter >= 2) turn.sine = -turn.sine;
    if (quarter == 1 || quarter == 2) turn.cosine = -turn.cosine;
    return turn;
}

SHARED_INLINE int steered_x(steering turn, int u, int v)
{
    return (int)rintf((float)u * turn.cosine - (float)v * turn.sine);
}

SHARED_INLINE int steered_y(steering turn, int u, int v)
{
    return (int)rintf((float)u * turn.sine + (float)v * turn.cosine);
}
