/* Matched points, as the fitting code sees them. */
#pragma once

#include "core/image.h"
#include "core/matrix.h"
#include "fitting/matched_views.h"

typedef struct point_pair {
    vec2 a, b;
} point_pair;

typedef struct pair_list {
    point_pair *pairs;
    int count;
} pair_list;

static inline double squared_distance(vec2 from, vec2 to)
{
    return (to.x - from.x) * (to.x - from.x) + (to.y - from.y) * (to.y - from.y);
}

/* Twice that of the triangle. */
static inline double signed_area(vec2 first, vec2 second, vec2 third)
{
    return (second.x - first.x) * (third.y - first.y) - (second.y - first.y) * (third.x - first.x);
}

/* Rounded as replies print it, so that stored features give the same model as fresh ones. */
static inline vec2 printed_position(const keypoint *corner)
{
    return (vec2){rint(corner->x * 1000.0) / 1000, rint(corner->y * 1000.0) / 1000};
}

/* Corner `index` of the first view, which has a partner, and that partner. */
static inline point_pair matched_pair(const matched_views *views, int index)
{
    return (point_pair){printed_position(&views->a->corners[index]),
                        printed_position(&views->b->corners[views->matches[index].partner])};
}

typedef struct bounds {
    vec2 low, high;
} bounds;

static inline bounds bounds_with(bounds box, vec2 point)
{
    /* A point that is NaN changes nothing. */
    return (bounds){
        {point.x < box.low.x ? point.x : box.low.x, point.y < box.low.y ? point.y : box.low.y},
        {point.x > box.high.x ? point.x : box.high.x, point.y > box.high.y ? point.y : box.high.y}};
}

/* It stands for the view's frame, whose size stored features need not give. */
static inline bounds corner_bounds(const features *view)
{
    bounds box = {{INFINITY, INFINITY}, {-INFINITY, -INFINITY}};
    for (int i = 0; i < view->count; i++)
        box = bounds_with(box, (vec2){view->corners[i].x, view->corners[i].y});
    const keypoint low = {.x = (float)box.low.x, .y = (float)box.low.y};
    const keypoint high = {.x = (float)box.high.x, .y = (float)box.high.y};
    return (bounds){printed_position(&low), printed_position(&high)};
}

/* Which of `side` x `side` cells over the picture holds `spot`, counted by rows. */
static inline int cell_holding(const image *picture, vec2 spot, int side)
{
    const int column = clamp_int((int)(spot.x * side / picture->width), 0, side - 1);
    const int row = clamp_int((int)(spot.y * side / picture->height), 0, side - 1);
    return row * side + column;
}
