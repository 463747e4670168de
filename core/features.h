/* Corners, their descriptors, and matches between two sets of them. */
#pragma once

#include "core/detectors.h"

/* It has no padding, so results compare with memcmp. Fields that do not apply are 0. */
typedef struct keypoint {
    float x, y; /* in the reply's frame: the image just before upsampling */
    float score;
    float angle; /* degrees; in a supplied point, NaN asks for the measured one */
    uint16_t level;
    uint16_t undescribed; /* 1: too near an edge or fill, so its descriptor row is all zero */
} keypoint;

typedef struct features {
    int count;
    keypoint *corners;
    uint8_t *descriptors; /* `count` packed rows of options.descriptor_bytes */
} features;

/* One image's features, with all that a result says of them. */
typedef struct feature_set {
    /* Stored features may lack these four, which are then 0 or NULL. */
    int width, height, exif_orientation;
    const char *detector;

    descriptor_kind descriptor;
    int descriptor_bytes;
    features found;
    bool has_scores, has_angles, has_levels;
    float (*undistorted)[2]; /* or NULL; NaN where there is no such point */
    bool *valid;             /* for points and stored features: which have a descriptor */
    uint64_t id;             /* under which a device may keep them, or 0 */
} feature_set;

/* What one corner of the first input matched in the second. */
typedef struct match {
    int32_t partner;  /* or -1 */
    int32_t distance; /* 0 with no partner */
} match;
