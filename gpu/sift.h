/* SIFT's stages: the scale space, its extrema, and the chosen points' angles and descriptors.
 * The stages of gpu/detect.h choose among the points, by their keys. */
#pragma once

#include "core/sift_patch_math.h"
#include "gpu/detect.h"

enum {
    SIFT_STORED_LEVELS = SIFT_SCALES + 1, /* the two above them never leave the chip */
    SIFT_TILE_WIDTH = 120,                /* a tile of the stored levels is square */
    SIFT_EXTREMA_TILE_HEIGHT = 88,
    SIFT_GATHER_THREADS = 256,
    SIFT_POINT_WARPS = 4, /* angles and descriptors take a warp for each point */
    SIFT_LIST_THREADS = 512,
    SIFT_NO_ANGLE = -1
};

/* An octave's stored levels, one below the other. Rows are padded to whole vectors. */
typedef struct sift_planes {
    uint16_t *pixels;
    int width, height;
    int stride; /* bytes from one row to the next */
} sift_planes;

typedef struct sift_record {
    sift_plan layout;
    image source, mask;
    sift_planes octaves[SIFT_MAX_OCTAVES + 1]; /* those past the last are empty */

    /* Of detection. */
    level_record selection;
    sift_point *candidates; /* in the order of selection.candidates */
    int gather_blocks;
    sift_point *chosen;     /* in the order of selection.chosen */
    int32_t *second_angles; /* of the chosen, or SIFT_NO_ANGLE */

    const keypoint *points; /* the supplied ones, or NULL */
    int capacity;
    int *count;
    sift_point *described; /* one for each corner; a key of 0 has no descriptor */
    keypoint *corners;
    uint8_t *descriptors;
} sift_record;

typedef struct octave_record {
    const sift_record *whole;
    int index;
    bool is_doubled;
    sift_planes planes, next; /* copies, which save a tile the wait for one more load */
} octave_record;

LAUNCHER launch_sift_first_octave(tile_list list);
LAUNCHER launch_sift_octave(tile_list list);
LAUNCHER launch_sift_extrema(tile_list list);
LAUNCHER launch_sift_cells(tile_list list);
LAUNCHER launch_sift_gather(tile_list list);
LAUNCHER launch_sift_angles(tile_list list);
LAUNCHER launch_sift_keypoints(tile_list list);
LAUNCHER launch_sift_descriptors(tile_list list);
