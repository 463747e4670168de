/* The pyramid that points are tracked on. Each level is the one before, smoothed by 1 4 6 4 1 both
 * ways and halved, rounding up. All lie in one grey picture, the atlas: the first on top, and the
 * others side by side below it. Each repeats its edge pixels over a margin, so that no window needs
 * a bounds check. The rest of the atlas may be read, but holds anything. */
#pragma once

#include "core/flow.h"

enum {
    ATLAS_ALIGNMENT = 16 /* of its stride, its margins and each level's first column */
};

typedef struct pyramid_shape {
    int width, height; /* of the first level */
    int levels, margin;
} pyramid_shape;

SHARED_INLINE int halved(int side, int times)
{
    return ((side - 1) >> times) + 1;
}

SHARED_INLINE int atlas_aligned(int pixels)
{
    return (pixels + ATLAS_ALIGNMENT - 1) & -ATLAS_ALIGNMENT;
}

static inline pyramid_shape pyramid_shape_for(const image *picture, tracking rule)
{
    const int shorter = min_int(picture->width, picture->height);
    int levels = 1;
    while (levels < rule.levels && halved(shorter, levels) >= rule.window)
        levels++;
    const pyramid_shape shape = {picture->width, picture->height, levels,
                                 atlas_aligned(rule.window)};
    return shape;
}

/* The columns that a level takes with its margins. */
SHARED_INLINE int atlas_columns(const pyramid_shape *shape, int level)
{
    return atlas_aligned(halved(shape->width, level)) + 2 * shape->margin;
}

/* It has no pixels yet. Two last rows let vectors read past the end of any other. */
static inline image atlas_shape(const pyramid_shape *shape)
{
    int below = 0;
    for (int level = 1; level < shape->levels; level++)
        below += atlas_columns(shape, level);
    const int width = max_int(atlas_columns(shape, 0), below);
    const int lower = below ? halved(shape->height, 1) + 2 * shape->margin : 0;
    const image atlas = {NULL, width, width, shape->height + 2 * shape->margin + lower + 2, 1};
    return atlas;
}

SHARED_INLINE image atlas_level(const image *atlas, const pyramid_shape *shape, int level)
{
    int left = shape->margin;
    for (int before = 1; before < level; before++)
        left += atlas_columns(shape, before);
    const int top = level ? shape->height + 3 * shape->margin : shape->margin;
    const image view = {image_row(atlas, top) + left, atlas->stride, halved(shape->width, level),
                        halved(shape->height, level), 1};
    return view;
}
