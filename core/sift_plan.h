/* SIFT's octaves for one image, and the places in it that may hold a point, for all back ends. */
#pragma once

#include "core/plan.h"

enum {
    SIFT_MAX_OCTAVES = 16,
    SIFT_LEAST_SIDE = 16,         /* of an octave */
    SIFT_LONGEST_AUTO_SIDE = 6400 /* of the first octave, with first_octave=auto */
};

typedef struct sift_plan {
    /* The first octave has 2^-first_octave times the prepared image's pixels on a side. Each later
     * one has half of the one before, rounded down. Octaves are numbered from 0 all the same. */
    int first_octave;
    int first_width, first_height;
    int octave_count; /* 0 for a tiny image */
    int base_sigma;   /* of each octave's level 0, in 1/4096 of its pixels */

    /* A coordinate u of the first octave is u * pixel + origin in the prepared image. */
    float pixel, origin;
    int width, height, upsample; /* of the prepared image */

    rect roi;                  /* in the prepared image */
    const uint16_t *clearance; /* the lens map's, or NULL when there is no fill */
    int grid_columns, grid_rows;
    int quota;        /* the most points to choose, and then the most features to give */
    int orientations; /* the most features that one point gives */
    bool pooling;
} sift_plan;

/* For a prepared image of that size, which came through `map` unless that is NULL. */
sift_plan plan_sift(const options *settings, const image *prepared, const lens_map *map);

SHARED_INLINE bool sift_is_doubled(const sift_plan *layout)
{
    return layout->first_octave < 0;
}

SHARED_INLINE int sift_octave_width(const sift_plan *layout, int octave)
{
    return layout->first_width >> octave;
}

SHARED_INLINE int sift_octave_height(const sift_plan *layout, int octave)
{
    return layout->first_height >> octave;
}
