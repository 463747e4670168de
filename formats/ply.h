/* Writes coloured points as a binary PLY file: a header, and then each point. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    PLY_HEADER_ROOM = 256,
    PLY_POINT_BYTES = 3 * sizeof(float) + 3
};

/* Both return the end of what they wrote. */
uint8_t *ply_write_header(uint8_t out[PLY_HEADER_ROOM], size_t points);

static inline uint8_t *ply_write_point(uint8_t *out, const float position[3], const uint8_t rgb[3])
{
    memcpy(out, position, 3 * sizeof(float));
    memcpy(out + 3 * sizeof(float), rgb, 3);
    return out + PLY_POINT_BYTES;
}
