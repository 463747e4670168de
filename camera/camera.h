/* One calibrated camera, whichever tool described it. */
#pragma once

#include "camera/lens_model.h"
#include "camera/rotation.h"

enum {
    CAMERA_NAME_SIZE = 128
};

/* The ideal camera onto which the raw image is resampled: OpenCV's R and P. */
typedef struct output_camera {
    mat3 rotation; /* from the real camera's frame */
    pinhole sensor;
    vec3 offset; /* P's last column: focal length times baseline */
} output_camera;

typedef struct camera {
    char name[CAMERA_NAME_SIZE];
    const char *file; /* what messages call the file that defines it */
    lens_model lens;
    int width, height; /* 0 where the file does not say */

    bool has_output, has_from_body, has_from_previous;
    output_camera output; /* without has_output, the lens's own sensor, unturned */
    pose from_body;       /* from a frame that the whole rig shares */
    pose from_previous;   /* from the camera before it */
} camera;
