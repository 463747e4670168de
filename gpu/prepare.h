/* The stages that turn one plane into another. */
#pragma once

#include "gpu/tile_list.h"

/* Each tile has a warp for every eighth row. Upsampling's tiles lie on its source, and
 * cropping's on the bytes of its result. */
enum {
    PLANE_THREADS = 256,
    PLANE_WARPS = PLANE_THREADS / WARP,
    PLANE_TILE_WIDTH = 128,
    PLANE_TILE_HEIGHT = 32,
    RESIZE_TILE_HEIGHT = 64
};

typedef struct plane_record {
    image from, to;
    filter_kind filter; /* colour */
    unpack_arguments unpack;
    const map_entry *entries; /* remap: one of these two */
    const map_offset *offsets;
    bool nearest; /* upsample */
    bool is_mask; /* resize: what falls below 255 becomes 0 */
    int upsample; /* mask */
    rect roi;     /* mask */
} plane_record;

LAUNCHER launch_crop(tile_list list);
LAUNCHER launch_unpack(tile_list list);
LAUNCHER launch_colour(tile_list list);
LAUNCHER launch_remap(tile_list list);
LAUNCHER launch_remap_colour(tile_list list);
LAUNCHER launch_remap_entries(tile_list list);
LAUNCHER launch_upsample(tile_list list);
LAUNCHER launch_upsample_colour(tile_list list);
LAUNCHER launch_mask(tile_list list);
LAUNCHER launch_resize(tile_list list);
