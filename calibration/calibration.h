/* The cameras that a set of calibration files defines. */
#pragma once

#include "calibration/camera_model.h"
#include "core/image.h"
#include "core/status.h"

/* OpenCV keeps a rig's geometry apart from its two cameras, often in another file. */
typedef struct opencv_rig {
    const char *pose_file, *outputs_file; /* NULL until those are read */
    pose between;                         /* R and T */
    output_camera outputs[2];             /* R1, P1, R2 and P2 */
    bool lacks_rotations;                 /* there were only P1 and P2 */
    int width, height;                    /* stated beside any of those, or 0 */
} opencv_rig;

/* Starts as zeros. */
typedef struct calibration {
    camera *cameras; /* in the order read */
    int count, capacity;
    opencv_rig rig;
} calibration;

/* Adds a file's cameras. `file` is what messages call it, and must outlive `set`. */
status calibration_read(calibration *set, const char *file, span content, problem *why);

/* Once all files are read: joins what they say. */
status calibration_finish(calibration *set, problem *why);

void calibration_free(calibration *set);

/* The most that reading `text_bytes` of files allocates. */
size_t calibration_memory(size_t text_bytes);
