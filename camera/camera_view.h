/* One camera's undistorted or rectified view, and the query that asks for it.
 * camera/camera_cache.h turns the one into the other. */
#pragma once

#include "calibration/camera_model.h"
#include "core/image.h"
#include "core/lens_map.h"
#include "core/matrix.h"
#include "core/options.h"
#include "core/status.h"

enum {
    MAX_CALIBRATION_TEXT = 1 << 20, /* bytes in one file, by default */
    MAX_CALIBRATION_FILES = 64
};

typedef struct calibration_file {
    const char *name; /* for messages alone, such as a part's file name; may be NULL */
    span content;
} calibration_file;

/* Nothing that it points to is kept beyond a call. Every field may come straight from a client. */
typedef struct camera_query {
    const calibration_file *files; /* calibration files or lookup maps, in the order sent; */
    int file_count;
    const char *name;      /* or, with no files, a file or folder in the cameras folder */
    const char *camera_id; /* a name, or with a `side` two with a comma between; or NULL */
    rig_side side;
    int width, height; /* of the upright image, which has passed the pixel limit */
    bool points_only;  /* for camera_view_undistort_point(), in place of a map */

    /* May refuse the size of a map that is not in the cache, before it is built. Or NULL. */
    status (*admit)(const void *context, int map_width, int map_height, problem *why);
    const void *context;
} camera_query;

/* As OpenCV's stereoRectify gives them. */
typedef struct rectification {
    mat3 rotation[2];           /* R1 and R2 */
    double projection[2][3][4]; /* P1 and P2 */
    double reprojection[4][4];  /* Q */
    bool vertical;              /* one camera is above the other, so columns correspond, not rows */
    bool size_assumed;          /* the calibration states no size, so the image's was taken */
    char names[2][CAMERA_NAME_SIZE];
} rectification;

/* Immutable, so any number of threads may use it. */
typedef struct camera_view camera_view;

/* All that the cache holds for `view`: its map and a copy of its files. */
size_t camera_view_bytes(const camera_view *view);

/* The least that a map of this size takes, whatever the lens. */
size_t camera_map_least_bytes(int width, int height);

/* NULL with `points_only`. Its size need not be the image's. */
const lens_map *camera_view_map(const camera_view *view);

/* NULL unless the query had a `side`. All its numbers are finite. */
const rectification *camera_view_rectification(const camera_view *view);

/* Whether its lens, or that of its partner in a rig, may be a fisheye that was read as another. */
bool camera_view_assumes_lens(const camera_view *view);

/* The matrix of the ideal camera that undistorted pixels belong to. False for lookup maps. */
bool camera_view_matrix(const camera_view *view, mat3 *out);

/* Where the raw image's point lies in the output camera; false where the lens cannot be inverted.
 * Only for a view made with `points_only`. */
bool camera_view_undistort_point(const camera_view *view, vec2 raw, vec2 *out);

/* The same for many, several times as fast and equal to a millionth of a pixel. A row of `out` is
 * NaN where there is no such point, or no raw one. It may be `raw`. It stops if cancelled. */
void camera_view_undistort_rows(const camera_view *view, const float (*raw)[2], int count,
                                float (*out)[2]);
