/* ORB's kernels. Their `centre` is at least ORB_BORDER from every edge. */
#pragma once

#include "core/detectors.h"
#include "core/orb_math.h"
#include "core/patterns.h"
#include "core/score_math.h"

enum {
    ORB_PATCH_SIDE = 2 * ORB_SAMPLE_RADIUS + 1,
    ORB_SOURCE_SIDE = ORB_PATCH_SIDE + 2 * ORB_BLUR_RADIUS
};

extern const struct orb_pattern {
    float px[ORB_PAIRS], py[ORB_PAIRS], qx[ORB_PAIRS], qy[ORB_PAIRS];
} orb_pattern;

/* Of a patch's intensity, about its centre. They point to its intensity centroid. */
typedef struct moments {
    int x, y;
} moments;

typedef tensor orb_tensor_fn(const uint8_t *centre, ptrdiff_t stride);
orb_tensor_fn orb_tensor_c;

typedef moments orb_moments_fn(const uint8_t *centre, ptrdiff_t stride);
orb_moments_fn orb_moments_c;

typedef void orb_describe_fn(const uint8_t *centre, ptrdiff_t stride, steering turn, uint8_t *out);
orb_describe_fn orb_describe_c;
