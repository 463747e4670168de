/* What follows from the options and an image's size, worked out once for all back ends. */
#pragma once

#include "core/features.h"
#include "core/lens_map.h"
#include "core/options.h"

enum {
    SUBPIXEL_RADIUS = 5,
    SUBPIXEL_SIDE = 2 * SUBPIXEL_RADIUS + 1
};

/* Keeps a level's corners away from a lens map's fill. */
typedef struct fill_guard {
    const uint16_t *clearance; /* NULL when there is no fill */
    uint64_t step_x, step_y;   /* map pixels for each level pixel, with 32 fraction bits */
    int map_width;
    int margin;
} fill_guard;

/* The pixels of a level that count: for the strongest score, and as corners. */
typedef struct region {
    rect bounds;
    const uint8_t *mask; /* of the level's size; the back end sets it where plan.masked */
    ptrdiff_t mask_stride;
    fill_guard fill;
} region;

typedef struct level_plan {
    int width, height;
    float scale;
    int quota; /* the most corners to keep here */
    region allowed;
} level_plan;

typedef struct plan {
    int upsample;
    int level_count; /* 1 unless a detector has a pyramid; levels too small for a corner are left
                        out */
    level_plan levels[MAX_LEVELS];

    /* Level 0's mask is mask_value(). Each later one is the one before, resized, then zeroed
     * where below 255. */
    bool masked;
    rect roi; /* in level 0 */

    int spacing_squared; /* corners whose squared distance is below this conflict; 0: none do */
    int spacing;         /* no conflicting pair is this far apart on either axis */
    int grid_columns, grid_rows;
    /* When shortlisting, a detector rescores only those FAST corners of a level that
     * score at least as much as its (2 * quota)-th best. */
    bool shortlists;
    float score_scale; /* from the score that ranks to the one reported */
    int border;        /* of the descriptor */
    float subpixel_weights[SUBPIXEL_SIDE];
} plan;

/* For a prepared image of that size, which came through `map` unless that is NULL. The levels'
 * corners are joined in order, then cut at options.max_corners. */
plan plan_for_detection(const options *settings, const image *prepared, const lens_map *map,
                        bool has_mask);

/* Likewise, for describing points that are given. */
plan plan_for_points(const options *settings, const image *prepared, const lens_map *map);

/* The region of interest in the prepared image, which is all of it by default. */
rect plan_roi(const options *settings, const image *prepared);

SHARED_INLINE bool clear_of_fill(const fill_guard *fill, int x, int y)
{
    if (!fill->clearance) return true;
    const uint64_t column = ((uint64_t)x * fill->step_x + fill->step_x / 2) >> 32;
    const uint64_t row = ((uint64_t)y * fill->step_y + fill->step_y / 2) >> 32;
    return fill->clearance[row * (uint64_t)fill->map_width + column] > fill->margin;
}

SHARED_INLINE bool region_allows(const region *area, int x, int y)
{
    return rect_holds(&area->bounds, x, y) &&
           (!area->mask || area->mask[y * area->mask_stride + x]) &&
           clear_of_fill(&area->fill, x, y);
}

/* Level 0's mask, from the client's (which may have no pixels) and the region of interest. */
SHARED_INLINE uint8_t mask_value(const image *given, const rect *roi, int upsample, int x, int y)
{
    const int shift = upsample - 1;
    const bool on = !given->pixels || image_row(given, y >> shift)[x >> shift];
    return on && rect_holds(roi, x, y) ? 255 : 0;
}

/* Which of `cells` equal parts of a level's `size` holds a pixel, as the reply's frame sees it. */
SHARED_INLINE int grid_cell(int coordinate, int size, int cells, int upsample)
{
    const int64_t doubled = max_int(2 * coordinate - (upsample - 1), 0);
    return (int)(cells * doubled / (2 * (int64_t)size));
}

SHARED_INLINE float to_reply_frame(float coordinate, int upsample)
{
    return upsample == 2 ? coordinate * 0.5F - 0.25F : coordinate;
}

/* Finds the level-0 pixel at which a supplied point is described; false if there is none.
 * As in OpenCV, BRIEF rounds its centre otherwise than its border test, so the centre may lie
 * one pixel past the right or bottom border. Box centres are then clamped into the image. */
SHARED_INLINE bool locate_point(const keypoint *point, const level_plan *level, int upsample,
                                descriptor_kind descriptor, int *x, int *y)
{
    const float across = upsample == 2 ? point->x * 2 + 0.5F : point->x;
    const float down = upsample == 2 ? point->y * 2 + 0.5F : point->y;
    if (!(fabsf(across) < 1e9F && fabsf(down) < 1e9F)) return false;
    *x = (int)rintf(across);
    *y = (int)rintf(down);
    if (!rect_holds(&level->allowed.bounds, *x, *y)) return false;
    if (descriptor == DESCRIPTOR_BRIEF) {
        *x = (int)floor((double)across + 0.5);
        *y = (int)floor((double)down + 0.5);
    }
    return clear_of_fill(&level->allowed.fill, *x, *y);
}
