/* The shape of the descriptors' sampling tables, brief_pairs.inc and orb_pairs.inc. */
#pragma once

#include <stdint.h>

enum {
    BRIEF_PAIRS = 512,
    BRIEF_SAMPLE_RADIUS = 24, /* of an offset, on either axis */
    BRIEF_BOX_RADIUS = 4,
    BRIEF_BOX = 2 * BRIEF_BOX_RADIUS + 1,
    ORB_PAIRS = 256
};

/* A descriptor's bit is set where the sample at p is less than the one at q. */
typedef struct __attribute__((aligned(4))) sample_pair {
    int8_t px, py, qx, qy;
} sample_pair;
