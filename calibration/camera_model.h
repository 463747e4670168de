/* What a calibration says of one camera. camera/ computes with it. */
#pragma once

#include "calibration/rotation.h"

enum {
    MAX_LENS_TERMS = 8,
    FISHEYE_TERMS = 4,
    CAMERA_NAME_SIZE = 128
};

/* Takes (x, y) on the plane z = 1 to the pixel (fx x + skew y + cx, fy y + cy). */
typedef struct pinhole {
    double fx, fy, cx, cy, skew;
} pinhole;

typedef enum lens_kind {
    LENS_RADIAL_TANGENTIAL, /* terms: k1 k2 p1 p2 k3 k4 k5 k6, in OpenCV's order */
    LENS_FISHEYE,           /* terms: k1 k2 k3 k4 */
    LENS_OMNI,              /* Mei's unified model: xi, at least 0; terms: k1 k2 p1 p2 */
    LENS_EXTENDED_UNIFIED,  /* alpha, from 0 to 1, and beta, over 0; no terms */
    LENS_DOUBLE_SPHERE      /* xi, over -1 and at most 1, and alpha, from 0 to 1; no terms */
} lens_kind;

static inline int lens_term_count(lens_kind kind)
{
    if (kind == LENS_RADIAL_TANGENTIAL) return MAX_LENS_TERMS;
    return kind == LENS_FISHEYE || kind == LENS_OMNI ? FISHEYE_TERMS : 0;
}

typedef struct lens_model {
    lens_kind kind;
    pinhole sensor;               /* as the file gives it */
    double terms[MAX_LENS_TERMS]; /* 0 where the file has none */
    double xi, alpha, beta;       /* 0 where the kind has none */
} lens_model;

/* The ideal camera onto which the raw image is resampled: OpenCV's R and P. */
typedef struct output_camera {
    mat3 rotation; /* from the real camera's frame */
    pinhole sensor;
    vec3 offset; /* P's last column: focal length times baseline */
} output_camera;

/* One calibrated camera, whichever tool wrote its file. */
typedef struct camera {
    char name[CAMERA_NAME_SIZE];
    const char *file; /* what messages call the file that defines it */
    lens_model lens;
    bool is_lens_assumed; /* the file has four terms and names no model, so it may be a fisheye */
    int width, height;    /* 0 where the file does not say */

    bool has_output, has_from_body, has_from_previous;
    output_camera output; /* without has_output, the lens's own sensor, unturned */
    pose from_body;       /* from a frame that the whole rig shares */
    pose from_previous;   /* from the camera before it */

    bool is_implied;                 /* by a baseline, in a file that is about one camera */
    bool is_rectified;               /* its images come as its output would be */
    int output_width, output_height; /* 0 where they are the camera's own */
} camera;

/* A camera of which only the projection is known. */
static inline camera rectified_camera(output_camera output)
{
    output.rotation = mat3_identity();
    return (camera){
        .lens.sensor = output.sensor, .has_output = true, .output = output, .is_rectified = true};
}
