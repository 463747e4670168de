/* Sparse optical flow: what pyramidal Lucas-Kanade is given, and what it finds. A change of gain
 * and offset between the pictures does not matter. flow_math.h has the arithmetic. */
#pragma once

#include "core/image.h"

enum {
    MIN_FLOW_WINDOW = 3,
    MAX_FLOW_WINDOW = 64,
    MAX_FLOW_LEVELS = 10
};

typedef struct tracking {
    int window; /* its side in pixels, odd or even */
    int levels; /* with the picture itself; those smaller than the window are left out */
    /* How closely tracking back must return, in pixels. With 0 nothing is tracked back. */
    float back_px;
    float min_correlation; /* 0 accepts any */
} tracking;

/* Tracks conflict if the squared distance of their nearest pixels is below `squared`. */
typedef struct thinning {
    int spacing; /* no conflicting pair is this far apart on either axis */
    int squared;
    int width, height; /* of the picture that they lie in */
} thinning;

/* How a point's place in the second picture changes with a step right and a step down in the
 * first. The window keeps its size in the second, so that should show the scene no larger. */
typedef struct affine_warp {
    float right[2], down[2];
} affine_warp;

/* Each array has a row for each point, in the pixels of the pictures that are tracked. */
typedef struct flow_starts {
    int count;                 /* `count` and `points` are unused if an operation supplies them */
    const float (*points)[2];  /* in the first picture; any value is safe */
    const float (*guesses)[2]; /* in the second, or NULL; a NaN starts at the point itself */
    const affine_warp *warps;  /* or NULL */
} flow_starts;

typedef enum loss {
    LOSS_NONE,
    LOSS_MISSING,      /* the point is NaN */
    LOSS_OUTSIDE,      /* it lies over half a pixel beyond the first picture's outer pixels */
    LOSS_BAD_WARP,     /* its warp is singular, or stretches or shrinks over 16 times */
    LOSS_FLAT,         /* there is too little texture to place it, in either picture */
    LOSS_LEFT,         /* it moved beyond the second picture's outer pixels */
    LOSS_DISSIMILAR,   /* its correlation is under min_correlation */
    LOSS_INCONSISTENT, /* tracking back did not return within back_px */
    LOSS_CROWDED,      /* thinning ended it */
    LOSS_COUNT
} loss;

/* It has no padding, so results compare with memcmp. */
typedef struct tracked_point {
    float x, y;        /* in the second picture, in whole 256ths of a pixel; NaN if it is lost */
    float correlation; /* of the two windows, from -1 to 1; 0 if it is lost */
    int32_t lost;      /* a loss */
} tracked_point;

/* One word for why, or NULL for LOSS_NONE. */
static inline const char *loss_name(loss why)
{
    static const char *const names[LOSS_COUNT] = {NULL,         "missing",      "outside",
                                                  "warp",       "flat",         "left",
                                                  "dissimilar", "inconsistent", "crowded"};
    return names[why];
}
