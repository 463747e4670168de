/* Pairs of views whose true geometry is known. */
#pragma once

#include "core/task.h"
#include "fitting/point_pairs.h"

enum {
    VIEW_WIDTH = 320,
    VIEW_HEIGHT = 240
};

typedef struct two_views {
    features a, b;
    match *matches;
    image pictures[2];
    matched_views views; /* points into the rest */
} two_views;

/* With room for `capacity` corners a side and none yet. It aborts the test without memory. */
two_views *two_views_create(int capacity);
void two_views_destroy(two_views *scene);

void two_views_add_match(two_views *scene, vec2 a, vec2 b);
void two_views_add_unmatched(two_views *scene, vec2 a);

/* Paints a textured plane in a, and in b the same plane through `homography`, darker and flatter.
 * The texture is computed at each pixel, so no resampling error blurs the truth. */
void two_views_paint(two_views *scene, mat3 homography);

/* Tracks on the CPU back end, from the picture on `side` into the other. */
void two_views_track(const two_views *scene, int side, tracking rule, flow_starts starts,
                     tracked_point *ends);

/* The same for the matches that a back end finds with `search`, which replace the scene's. Each
 * pair that was added has a descriptor of its own. */
void two_views_match_and_track(two_views *scene, matching search, tracking rule,
                               tracked_point *ends);
