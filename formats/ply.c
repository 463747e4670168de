#include "formats/ply.h"

#include <stdio.h>

uint8_t *ply_write_header(uint8_t out[PLY_HEADER_ROOM], size_t points)
{
    return out + snprintf((char *)out, PLY_HEADER_ROOM,
                          "ply\n"
                          "format binary_little_endian 1.0\n"
                          "element vertex %zu\n"
                          "property float x\n"
                          "property float y\n"
                          "property float z\n"
                          "property uchar red\n"
                          "property uchar green\n"
                          "property uchar blue\n"
                          "end_header\n",
                          points);
}
