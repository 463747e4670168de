/* Corners, their descriptors, and matches between two sets of them. */
#pragma once

#include "core/detectors.h"
#include "core/warning.h"

/* It has no padding, so results compare with memcmp. Fields that do not apply are 0. */
typedef struct keypoint {
    float x, y; /* in the reply's frame: the image just before upsampling */
    float score;
    float angle; /* degrees; in a supplied point, NaN asks for the measured one */
    uint8_t level;
    uint8_t undescribed; /* 1: too near an edge or fill, so its descriptor row is all zero */
    uint16_t size;       /* from pack_size() */
} keypoint;

/* Every corner of every detector crosses the bus, so a size is kept in 16 bits: the exponent and
 * the first 11 fraction bits of a float. That is exact for whole sizes up to 4,096. */
#define LEAST_SIZE 0.01F
#define MOST_SIZE 1e6F
enum {
    SIZE_DROPPED_BITS = 12,
    SIZE_BIAS = (127 - 8) << 23
};

/* Of a diameter in the reply's frame, from LEAST_SIZE to MOST_SIZE. It is never 0. */
SHARED_INLINE uint16_t pack_size(float size)
{
    const uint32_t half = 1U << (SIZE_DROPPED_BITS - 1);
    return (uint16_t)((float_bits(size) - SIZE_BIAS + half) >> SIZE_DROPPED_BITS);
}

SHARED_INLINE float unpack_size(uint16_t packed)
{
    return packed ? float_from_bits(((uint32_t)packed << SIZE_DROPPED_BITS) + SIZE_BIAS) : 0;
}

typedef struct features {
    int count;
    keypoint *corners;
    uint8_t *descriptors; /* `count` packed rows of options.descriptor_bytes */
} features;

enum {
    FEATURE_TEXT_MARGIN = 256
};

/* The arrays of detected features as members of a JSON reply, each after its comma. A device that
 * writes them spares the host its largest cost, and then gives no corners or descriptors. */
typedef struct feature_text {
    keypoint_fields fields;
    char *start; /* FEATURE_TEXT_MARGIN bytes before it and after its room are free */
    int room;
    int size; /* 0 unless it was written */
} feature_text;

/* One image's features, with all that a result says of them. */
typedef struct feature_set {
    /* Stored features may lack these four, which are then 0 or NULL. */
    int width, height, exif_orientation;
    const char *detector;

    descriptor_kind descriptor;
    int descriptor_bytes;
    features found;
    bool has_scores, has_angles, has_levels, has_sizes;
    float (*undistorted)[2];  /* or NULL; NaN where there is no such point */
    bool *valid;              /* for points and stored features: which have a descriptor */
    const feature_text *text; /* stands for the arrays of `found`; or NULL */
    uint64_t id;              /* under which a device may keep them, or 0 */
    warning *warnings;        /* only for one image among many: others' are their call's */
} feature_set;

/* What one corner of the first input matched in the second. */
typedef struct match {
    int32_t partner;  /* or -1 */
    int32_t distance; /* 0 with no partner */
} match;
