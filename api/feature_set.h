/* One image's features, as a reply holds them. */
#pragma once

#include "formats/document.h"
#include "scheduler/job.h"

typedef struct feature_set {
    /* Stored features may lack these four, which are then 0 or NULL. */
    int width, height, exif_orientation;
    const char *detector;

    descriptor_kind descriptor;
    int descriptor_bytes;
    features found;
    bool has_scores, has_angles, has_levels;
    float (*undistorted)[2]; /* or NULL; NaN where there is no such point */
    bool *valid;             /* or NULL: which corners have a descriptor, since npz has no null */
} feature_set;

/* Uninitialised room for `count` corners and their descriptors. out->count is left alone. */
status features_allocate(job *work, int count, int descriptor_bytes, features *out, problem *why);

/* Adds the members of a feature_set to the open object. */
void describe_features(document *doc, const void *subject);
