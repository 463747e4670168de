/* BRIEF at every pixel. */
#pragma once

#include "core/plan.h"
#include "gpu/tile_list.h"

enum {
    BOX_TILE_WIDTH = 128,
    BOX_TILE_HEIGHT = 32,
    DENSE_TILE_WIDTH = 64,
    DENSE_TILE_HEIGHT = 48
};

typedef struct dense_record {
    image pixels;
    image sums; /* 9 by 9 box sums, of 16 bits each; undefined where the box leaves the image */
    region allowed;
    int stride, descriptor_bytes;
    uint8_t *descriptors;
} dense_record;

LAUNCHER launch_box_sums(tile_list list);
LAUNCHER launch_dense(tile_list list);
