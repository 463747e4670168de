/* Thinning tracks, and finding new corners among them: the arithmetic of both back ends. */
#pragma once

#include "core/flow.h"
#include "core/plan.h"

/* Corners are born as close as `min_distance`, so a pixel less keeps jitter from ending tracks. */
static inline thinning thinning_for(double min_distance, const image *picture)
{
    const double distance = fmax(min_distance - 1, 1);
    const thinning rule = {(int)ceil(distance), (int)ceil(distance * distance), picture->width,
                           picture->height};
    return rule;
}

/* Of a track that is not lost, along a side of `size` pixels. */
SHARED_INLINE int nearest_pixel(float coordinate, int size)
{
    return clamp_int((int)floorf(coordinate + 0.5F), 0, size - 1);
}

SHARED_INLINE tracked_point crowded_out(void)
{
    const tracked_point ended = {NAN, NAN, 0, LOSS_CROWDED};
    return ended;
}

/* Whether a pixel is too near a track to become a corner. */
SHARED_INLINE bool is_near_track(float track_x, float track_y, int x, int y, float radius_squared)
{
    const float across = (float)x - track_x;
    const float down = (float)y - track_y;
    return across * across + down * down < radius_squared;
}

/* For is_near_track(). It is at least a pixel, or every track would be found again. */
static inline float track_radius_squared(const options *settings)
{
    const double radius = fmax(settings->min_distance, 1);
    return (float)(radius * radius);
}

/* Makes the plan's spacing cover that radius. */
static inline void plan_among_tracks(plan *layout)
{
    if (!layout->spacing) layout->spacing = layout->spacing_squared = 1;
}
