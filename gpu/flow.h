/* The stages that build pyramids and track points on them. */
#pragma once

#include "gpu/tile_list.h"

enum {
    /* One launch takes each tile of a level through this many halvings. */
    PYRAMID_TILE_SIDE = 128,
    PYRAMID_HALVINGS = 4,
    PYRAMID_STAGES = (MAX_FLOW_LEVELS - 2) / PYRAMID_HALVINGS + 1,
    /* The tracker copies whole tiles, which may reach this far above and below an atlas. */
    ATLAS_GUARD_ROWS = 16
};

typedef struct pyramid_record {
    image from;
    image levels[PYRAMID_HALVINGS + 1]; /* the first gets a copy of `from`, if it has pixels */
    int halvings, margin;
} pyramid_record;

/* Each tracking stage takes windows up to a size. Only `warped` and `any` take affine warps. */
enum {
    SMALL_WINDOW = 12,
    MEDIUM_WINDOW = 16,
    LARGE_WINDOW = 22, /* the largest whose sums fit 31 bits */
    HUGE_WINDOW = 32,
    SMALL_WINDOW_LANES = 8, /* for each point; the other stages give it a warp */
    MEDIUM_WINDOW_LANES = 16
};

typedef struct device_pyramid {
    const uint8_t *first; /* pixel of the first level */
    int stride, width, height;
    uint32_t offsets[MAX_FLOW_LEVELS]; /* of each level's first pixel from that one */
} device_pyramid;

typedef struct device_tracks {
    const int *count;
    const tracked_point *points;
} device_tracks;

/* A tile is a warp, and its number is column * tile_rows + row. */
typedef struct track_record {
    device_pyramid pyramids[2];
    tracking rule; /* with the levels that both have */
    int tile_rows;
    const int *count;
    /* The starts are records of `start_bytes` that begin with x and y. */
    const void *starts;
    int start_bytes;
    bool starts_are_tracks;
    const float *guesses;
    /* Or a start's guess is its partner, and one with none is missing. */
    const match *matches;
    const keypoint *partners;
    const affine_warp *warps;
    tracked_point *ends;
} track_record;

LAUNCHER launch_flow_pyramid(tile_list list);
LAUNCHER launch_track_small(tile_list list);
LAUNCHER launch_track_small_alone(tile_list list);
LAUNCHER launch_track_medium(tile_list list);
LAUNCHER launch_track_large(tile_list list);
LAUNCHER launch_track_huge(tile_list list);
LAUNCHER launch_track_warped(tile_list list);
LAUNCHER launch_track_any(tile_list list);
