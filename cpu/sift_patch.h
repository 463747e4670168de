/* The kernels from a patch of SIFT's scale space to a histogram. */
#pragma once

#include "core/sift_patch_math.h"
#include "cpu/sift_space.h"

enum {
    /* The samples of the larger patch, and room for a vector past them. */
    SIFT_SAMPLE_ROOM = (SIFT_BLOCKS + 1) * (SIFT_BLOCKS + 1) + 31
};

/* Packed rows of `blocks` + 1 samples. What follows them may be overwritten. */
typedef struct sift_samples {
    int32_t values[SIFT_SAMPLE_ROOM];
} sift_samples;

/* `blocks` is SIFT_ANGLE_BLOCKS or SIFT_BLOCKS. */
typedef void sift_sample_fn(const sift_plane *plane, const sift_patch *patch, int blocks,
                            sift_samples *out);
sift_sample_fn sift_sample_c;

/* The smoothed votes of a point's angle patch. */
typedef void sift_votes_fn(const sift_samples *samples, int smoothed[SIFT_ANGLE_BINS]);
sift_votes_fn sift_votes_c;

/* The descriptor that pools `count` patches. */
typedef void sift_describe_fn(const sift_samples *patches, int count, uint8_t out[SIFT_BYTES]);
sift_describe_fn sift_describe_c;
