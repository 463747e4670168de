/* The table of detectors and that of descriptors. Other code asks these, never which one it has. */
#pragma once

#include "core/portable.h"

enum {
    ORB_BYTES = 32,
    SIFT_BYTES = 128,
    MAX_DESCRIPTOR_BYTES = SIFT_BYTES,
    BRIEF_BORDER = 28,
    ORB_BORDER = 31,
    FAST_RADIUS = 3,
    MAX_DETECTOR_OPTIONS = 6
};

typedef enum detector_kind {
    DETECTOR_SHI_TOMASI,
    DETECTOR_HARRIS,
    DETECTOR_FAST,
    DETECTOR_ORB,
    DETECTOR_SIFT,
    DETECTOR_COUNT
} detector_kind;

/* What finds the candidates. Each back end switches on it with no default, so a new one does not
 * compile until both have it. */
typedef enum response_kind {
    RESPONSE_MIN_EIGENVALUE,
    RESPONSE_HARRIS,
    RESPONSE_FAST,
    RESPONSE_SIFT /* extrema of differences of Gaussians, which core/sift_plan.h plans */
} response_kind;

typedef struct detector_traits {
    const char *name;
    response_kind response;
    bool rescores; /* FAST's candidates are ranked by their Harris score */
    bool has_pyramid, measures_angles, measures_sizes;
    int border;
    /* Its own defaults, the descriptor among them, and the options that not all detectors use. */
    struct {
        const char *name, *value;
    } defaults[MAX_DETECTOR_OPTIONS];
    const char *uses[MAX_DETECTOR_OPTIONS];
    const char *ignores[MAX_DETECTOR_OPTIONS]; /* of those that all others use */
} detector_traits;

extern const detector_traits DETECTORS[DETECTOR_COUNT];

typedef enum descriptor_kind {
    DESCRIPTOR_NONE,
    DESCRIPTOR_BRIEF,
    DESCRIPTOR_ORB,
    DESCRIPTOR_SIFT,
    DESCRIPTOR_COUNT
} descriptor_kind;

typedef enum metric_kind {
    METRIC_NONE,
    METRIC_HAMMING,
    METRIC_L2 /* squared, between rows of 128 bytes */
} metric_kind;

typedef struct descriptor_traits {
    const char *name;
    metric_kind metric;
    int border;
    int bytes;
    bool has_any_length; /* the option descriptor_bytes takes the place of `bytes` */
    bool has_one_scale, is_steered;
    bool needs_sizes; /* of the points that it describes */
} descriptor_traits;

extern const descriptor_traits DESCRIPTORS[DESCRIPTOR_COUNT];

/* Each returns NULL past the last. */
const char *detector_name(int index);
const char *descriptor_name(int index);

/* Which of a keypoint's optional fields hold something. */
typedef struct keypoint_fields {
    bool angle, level, size;
} keypoint_fields;
