/* The arithmetic of `range` and `equalize`, for host and device. Equalizing follows OpenCV's
 * equalizeHist and CLAHE rounding for rounding, which is why it is in single floats. */
#pragma once

#include "core/pixel_math.h"

enum {
    GREY_LEVELS = 256
};

/* What `range` maps by: `low` goes to 0, and `width` above it to 255. */
typedef struct sample_window {
    int low, width;
} sample_window;

/* A constant image comes out black, as from cv2.normalize. */
SHARED_INLINE sample_window window_between(int low, int high)
{
    const sample_window window = {low, max_int(high - low, 1)};
    return window;
}

/* Halves round up. */
SHARED_INLINE int window_sample(sample_window window, int sample)
{
    const int above = clamp_int(sample - window.low, 0, window.width);
    return (int)((unsigned)(255 * above + window.width / 2) / (unsigned)window.width);
}

/* The tiles that each get a histogram. equalize=global has one. */
typedef struct tiling {
    int columns, rows, tile_width, tile_height;
    uint32_t area;
    uint32_t clip; /* the most that a level may count for */
} tiling;

/* Unless the tiles divide both sides, OpenCV mirrors the image past both, even one that they do. */
SHARED_INLINE tiling tiling_for(const equalization *how, int width, int height)
{
    const bool is_adaptive = how->kind == EQUALIZE_CLAHE;
    const int columns = is_adaptive ? how->tile_columns : 1;
    const int rows = is_adaptive ? how->tile_rows : 1;
    const int extra = width % columns || height % rows ? 1 : 0;
    tiling tiles = {columns, rows, width / columns + extra, height / rows + extra, 0, 0};
    tiles.area = (uint32_t)tiles.tile_width * (uint32_t)tiles.tile_height;
    tiles.clip = tiles.area;
    if (is_adaptive && how->clip_limit > 0 && how->clip_limit < GREY_LEVELS)
        tiles.clip = (uint32_t)fmax(how->clip_limit * tiles.area / GREY_LEVELS, 1.0);
    return tiles;
}

SHARED_INLINE int scaled_share(uint32_t part, uint32_t whole)
{
    return min_int((int)rintf((float)part * (255 / (float)whole)), 255);
}

/* What equalize=global makes of `level`. `up_to` counts the pixels that are no brighter, and
 * `darkest` those of the lowest level that occurs. */
SHARED_INLINE int equalized_level(int level, uint32_t up_to, uint32_t darkest, uint32_t area)
{
    if (darkest == area) return level;
    return up_to ? scaled_share(up_to - darkest, area - darkest) : 0;
}

SHARED_INLINE uint32_t clipped_off(uint32_t count, uint32_t clip)
{
    return count > clip ? count - clip : 0;
}

/* A level's share of all that was clipped off. The remainder goes to evenly spaced levels. */
SHARED_INLINE uint32_t redistributed(int level, uint32_t excess)
{
    const int remainder = (int)(excess % GREY_LEVELS);
    const int step = GREY_LEVELS / max_int(remainder, 1);
    return excess / GREY_LEVELS + (level % step == 0 && level / step < remainder ? 1 : 0);
}

/* A cell lies between the centres of four tiles, and at the border repeats the nearest. It has a
 * word for each level, whose bytes are what its upper left, upper right, lower left and lower
 * right tile make of that level, so that a pixel needs one look-up. */
SHARED_INLINE size_t cell_words(const tiling *tiles)
{
    return (size_t)(tiles->columns + 1) * (size_t)(tiles->rows + 1) * GREY_LEVELS;
}

SHARED_INLINE int cell_row_words(const tiling *tiles)
{
    return (tiles->columns + 1) * GREY_LEVELS;
}

/* Puts what a tile makes of `level` in every cell that has the tile for a corner. Along an axis,
 * sides 2c and 2c + 1 are those of cell c. */
SHARED_INLINE void store_in_cells(uint32_t *cells, const tiling *tiles, int column, int row,
                                  int level, int value)
{
    const int right = 2 * column + (column == tiles->columns - 1 ? 3 : 2);
    const int bottom = 2 * row + (row == tiles->rows - 1 ? 3 : 2);
    for (int y = row ? 2 * row + 1 : 0; y <= bottom; y++) {
        for (int x = column ? 2 * column + 1 : 0; x <= right; x++) {
            const int word = y / 2 * cell_row_words(tiles) + x / 2 * GREY_LEVELS + level;
            ((uint8_t *)(cells + word))[y % 2 * 2 + x % 2] = (uint8_t)value;
        }
    }
}

/* A pixel's cell along one axis, and the weight of that cell's second tile. */
typedef struct cell_place {
    int cell;
    float weight;
} cell_place;

SHARED_INLINE cell_place cell_place_of(int at, int tile_size)
{
    const float exact = (float)at * (1 / (float)tile_size) - 0.5F;
    const float before = floorf(exact);
    const cell_place place = {(int)before + 1, exact - before};
    return place;
}

SHARED_INLINE float blend_levels(float first, float second, float weight)
{
    return first * (1 - weight) + second * weight;
}

SHARED_INLINE int blend_cell(uint32_t corners, float across, float down)
{
    const float upper = blend_levels((float)(corners & 255), (float)(corners >> 8 & 255), across);
    const float lower = blend_levels((float)(corners >> 16 & 255), (float)(corners >> 24), across);
    return (int)rintf(blend_levels(upper, lower, down));
}

/* Gives a colour the brightness `grey`, and keeps its chroma as far as that fits. */
SHARED_INLINE void relight_pixel(const uint8_t *from, int grey, uint8_t *to)
{
    const rgb colour = {from[0], from[1], from[2]};
    const int change = grey - grey_of(colour);
    to[0] = (uint8_t)clamp_int(colour.red + change, 0, 255);
    to[1] = (uint8_t)clamp_int(colour.green + change, 0, 255);
    to[2] = (uint8_t)clamp_int(colour.blue + change, 0, 255);
}
