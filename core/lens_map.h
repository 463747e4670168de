/* Where each pixel of an undistorted or rectified image comes from. camera/ builds these. */
#pragma once

#include "core/portable.h"

enum {
    MAP_FRACTION_BITS = 5,
    MAP_ONE = 1 << MAP_FRACTION_BITS,
    MAP_NOWHERE = -2 * MAP_ONE /* a coordinate whose taps all lie outside any image */
};

/* Source coordinates in 1/32 pixel. Any value is safe: taps outside the image read 0. */
typedef struct map_entry {
    int32_t x, y;
} map_entry;

/* An entry less its own pixel's place, which fits half the room for nearly every lens. */
typedef struct map_offset {
    int16_t x, y;
} map_offset;

enum {
    OFFSET_NOWHERE = INT16_MIN /* in x, for an entry of MAP_NOWHERE */
};

typedef struct lens_map {
    uint64_t id;              /* never 0, and never reused for other content: devices cache by it */
    int width, height;        /* of the output */
    const map_entry *entries; /* packed rows, or NULL where there are `offsets` */
    /* For each output pixel, in packed rows, the Chebyshev distance to the nearest fill pixel,
     * saturated. A fill pixel gives weight to a tap outside the source, or lies where the lens
     * model has folded back. NULL if there is none. */
    const uint16_t *clearance;
    const map_offset *offsets; /* packed rows, or NULL */
} lens_map;

SHARED_INLINE map_entry entry_from_offset(map_offset offset, int x, int y)
{
    const bool nowhere = offset.x == OFFSET_NOWHERE;
    const map_entry entry = {nowhere ? MAP_NOWHERE : x * MAP_ONE + offset.x,
                             nowhere ? MAP_NOWHERE : y * MAP_ONE + offset.y};
    return entry;
}
