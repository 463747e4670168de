/* Pairs of views whose true geometry is known. */
#pragma once

#include "fitting/point_pairs.h"

enum {
    VIEW_WIDTH = 320,
    VIEW_HEIGHT = 240
};

typedef struct two_views {
    features a, b;
    match *matches;
    matched_views views; /* points into the rest */
} two_views;

/* With room for `capacity` corners a side and none yet. It aborts the test without memory. */
two_views *two_views_create(int capacity);
void two_views_destroy(two_views *scene);

void two_views_add_match(two_views *scene, vec2 a, vec2 b);
void two_views_add_unmatched(two_views *scene, vec2 a);

/* Paints a textured plane in a, and in b the same plane through `homography`, darker and flatter.
 * The texture is computed at each pixel, so no resampling error blurs the truth. */
void two_views_paint(two_views *scene, mat3 homography, int upsample);
