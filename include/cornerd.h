/* cornerd: corners, descriptors, matches, tracks and stereo depth, on an NVIDIA GPU or on the CPU.
 *
 * A call gives the same result as the HTTP route of its name, and takes the same options.
 * Every function is safe from any thread. None prints, exits or changes the state of the process.
 * A function that can fail returns a status, and fills its `error` unless that is NULL. */
#ifndef CORNERD_H
#define CORNERD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Such as "1.0.0". */
const char *cornerd_version(void);

/* Errors */

typedef enum cornerd_status {
    CORNERD_OK = 0,
    CORNERD_BAD_REQUEST = 1, /* an option, a calibration or an argument is wrong */
    CORNERD_NOT_FOUND = 2,   /* no camera has that name, or there is no such folder of them */
    CORNERD_TOO_LARGE = 3,   /* past a limit, or more than the engine's memory can ever hold */
    CORNERD_UNSUPPORTED_IMAGE = 4,
    CORNERD_DAMAGED_IMAGE = 5,
    CORNERD_SIZE_MISMATCH = 6, /* between an image and its mask or calibration */
    CORNERD_UNREADABLE = 7,    /* a path; see `system_error` */
    CORNERD_DEADLINE = 8,      /* timeout_ms has passed */
    CORNERD_CANCELLED = 9,
    CORNERD_OVERLOADED = 10,  /* the system has no memory to give */
    CORNERD_UNAVAILABLE = 11, /* the GPU is missing, or has failed for the rest of the process */
    CORNERD_INTERNAL = 12
} cornerd_status;

typedef struct cornerd_error {
    cornerd_status status;
    int system_error;  /* the errno of CORNERD_UNREADABLE, and otherwise 0 */
    char message[512]; /* the cause and the remedy; it may quote any bytes of the input */
} cornerd_error;

/* Such as "damaged-image": the last part of the problem's type over HTTP. */
const char *cornerd_status_name(cornerd_status code);

/* Inputs. Make them with the functions below, which copy nothing. */

typedef enum cornerd_input_kind {
    CORNERD_INPUT_BYTES = 1,
    CORNERD_INPUT_PATH = 2,
    CORNERD_INPUT_PIXELS = 3,
    CORNERD_INPUT_DEVICE_PIXELS = 4,
    CORNERD_INPUT_POINTS = 5,
    CORNERD_INPUT_FEATURES = 6,
    CORNERD_INPUT_PAIRS = 7,
    CORNERD_INPUT_RIGHT_HALF = 8
} cornerd_input_kind;

/* A byte for each sample, or where the name says 16 a uint16_t, which the option `range` maps to 8
 * bits. Alpha is ignored. */
typedef enum cornerd_pixel_format {
    CORNERD_GREY = 1,
    CORNERD_RGB = 2,
    CORNERD_BGR = 3,
    CORNERD_RGBA = 4,
    CORNERD_BGRA = 5,
    CORNERD_GREY16 = 17,
    CORNERD_RGB16 = 18,
    CORNERD_BGR16 = 19,
    CORNERD_RGBA16 = 20,
    CORNERD_BGRA16 = 21
} cornerd_pixel_format;

typedef struct cornerd_input {
    cornerd_input_kind kind;
    cornerd_pixel_format format;
    const void *data;
    size_t size;
    int32_t width, height;
    size_t stride;
    void *stream;
} cornerd_input;

typedef struct cornerd_features cornerd_features;

/* A file's content: a JPEG, PNG, PGM or PPM, a calibration, a lookup map, JSON or npz. */
cornerd_input cornerd_from_bytes(const void *content, size_t size);

/* A regular file, which one of the engine's threads reads. */
cornerd_input cornerd_from_path(const char *path);

/* `stride` is the bytes from one row to the next, or 0 for rows with no gap. */
cornerd_input cornerd_from_pixels(const void *pixels, cornerd_pixel_format format, int32_t width,
                                  int32_t height, size_t stride);

/* Likewise, in the memory of the engine's GPU. Submitting a call first waits for what is queued on
 * `stream`, a cudaStream_t; NULL is the default stream. */
cornerd_input cornerd_from_device_pixels(const void *pixels, cornerd_pixel_format format,
                                         int32_t width, int32_t height, size_t stride,
                                         void *stream);

/* `count` rows of x and y, or with 3 `columns` of x, y and an angle in degrees. SIFT needs 4: x, y,
 * an angle or NaN to measure it, and a size. */
cornerd_input cornerd_from_points(const float *rows, size_t count, int32_t columns);

/* `count` rows of two images' positions. */
cornerd_input cornerd_from_pairs(const int32_t *rows, size_t count);

/* As the right image of a stereo pair: the left one holds both, side by side. */
cornerd_input cornerd_from_right_half(void);

/* An earlier result, or a zeroed struct of your own with at least `descriptor`,
 * `descriptor_bytes`, `count`, `corners` and `descriptors`. */
#define cornerd_from_features(features) cornerd_from_sized_features(features, sizeof *(features))
cornerd_input cornerd_from_sized_features(const cornerd_features *stored, size_t struct_size);

/* Options: of an engine, or of a call. Many threads may use one set, while none changes it. */

typedef struct cornerd_options cornerd_options;

/* NULL without memory. Wherever options are taken, NULL stands for the defaults. */
cornerd_options *cornerd_options_create(void);

/* Accepts NULL. */
void cornerd_options_destroy(cornerd_options *settings);

/* Copies a name and its value, which replaces any earlier one; NULL restores the default.
 * For a call the names are the query's, as in "max_corners". For an engine they are the server's
 * flags, as in "host_memory". A wrong value fails here, and a name that does not apply fails where
 * the options are used. */
cornerd_status cornerd_options_set(cornerd_options *settings, const char *name, const char *value,
                                   cornerd_error *error);

/* Adds a further input, by the name of its part over HTTP: "mask", "points", "guesses", "right",
 * "pairs", "camera", "left_map" or "right_map". The last three may come several times. What `input`
 * points to is not copied. */
cornerd_status cornerd_options_attach(cornerd_options *settings, const char *name,
                                      cornerd_input input, cornerd_error *error);

/* Leaves the features that a call finds on the GPU too, while there is room, so that matching them
 * uploads nothing. Otherwise they go up when they are first matched, and then stay. */
void cornerd_options_keep_on_device(cornerd_options *settings, bool keep);

/* Engines */

typedef struct cornerd_engine cornerd_engine;

/* Starts threads, and takes the GPU's memory if there is one. It reads no CORNERD_ variable but
 * CORNERD_SIMD. An engine does not work in a forked child, where every call fails. */
cornerd_status cornerd_engine_open(const cornerd_options *settings, cornerd_engine **out,
                                   cornerd_error *error);

/* Call it once every call has been waited for. Results stay valid. Accepts NULL. */
void cornerd_engine_close(cornerd_engine *engine);

/* "cuda" or "cpu". */
const char *cornerd_engine_backend(const cornerd_engine *engine);

/* The JSON of /v1/info, for cornerd_free(); NULL without memory. */
char *cornerd_engine_info(cornerd_engine *engine);

/* Results. The library allocates them, and a later version may add members at their ends.
 * Row i of an array belongs to corner or match i. What a call does not produce is NULL. */

/* Frees any result, with all that it points to. Accepts NULL. */
void cornerd_free(const void *result);

/* Input that is legal, but probably not what was meant. Every result has a list of these, which is
 * NULL if there are none. Those of one image of a batch are with its features. */
typedef struct cornerd_warning {
    const struct cornerd_warning *next; /* or NULL */
    const char *type;                   /* such as "narrow-range" */
    const char *detail;                 /* the cause and the remedy */
} cornerd_warning;

struct cornerd_features {
    int32_t width, height, exif_orientation; /* 0 where stored features lack them */
    int32_t count, descriptor_bytes;
    const char *detector, *descriptor;
    const float *corners; /* rows of x and y */
    const float *scores;
    const uint8_t *descriptors; /* rows of descriptor_bytes */
    const float *angles;        /* in degrees */
    const uint16_t *levels;
    const bool *valid; /* of points and stored features: false where there is no descriptor */
    const float *undistorted; /* rows of x and y, NaN where there is no such point */

    /* The library's: they name its copy on the GPU, for as long as this struct is unchanged. */
    uint64_t private_id, private_seal;

    const float *sizes; /* SIFT's: twice sigma, in pixels */
    const cornerd_warning *warnings;
};

typedef struct cornerd_batch {
    int32_t count;
    const cornerd_features *const *features; /* NULL for an image that failed */
    const cornerd_error *const *errors;      /* NULL for one that did not */
    const cornerd_warning *warnings;
} cornerd_batch;

typedef struct cornerd_picture {
    int32_t width, height, channels; /* grey or RGB, in rows with no gap */
    const uint8_t *pixels;
    const uint8_t *file; /* the same picture encoded, if the option `format` is set */
    size_t file_size;
    const cornerd_warning *warnings;
} cornerd_picture;

typedef struct cornerd_dense {
    int32_t rows, columns, descriptor_bytes;
    const uint8_t *descriptors;
    const cornerd_warning *warnings;
} cornerd_dense;

typedef struct cornerd_matches {
    const cornerd_features *a, *b;
    int32_t count;
    const int32_t *matches; /* rows of an index into a and one into b */
    const int32_t *distances;
    const char *model;    /* as the option names it; NULL if none was wanted or found */
    const double *matrix; /* 3 by 3, in rows */
    const bool *inliers;
    /* For an essential matrix, else NULL: x_b = R x_a + t, with R in rows and t of length 1. */
    const double *rotation, *translation;
    const cornerd_warning *warnings;
} cornerd_matches;

/* The members after `a` and `b` are as in cornerd_matches. */
typedef struct cornerd_pair {
    int32_t a, b; /* the images' positions */
    int32_t count;
    const int32_t *matches, *distances;
    const char *model;
    const double *matrix;
    const bool *inliers;
    const double *rotation, *translation;
} cornerd_pair;

typedef struct cornerd_pairs {
    int32_t image_count;
    const cornerd_features *const *features; /* NULL for stored features, and after a failure */
    const cornerd_error *const *errors;      /* NULL for an image that did not fail */
    int32_t count;
    const cornerd_pair *const *pairs;
    int32_t neighbor_count;           /* the option `neighbors`, or 0 */
    const int32_t *neighbors, *votes; /* a row of neighbor_count for each image */
    const cornerd_warning *warnings;
} cornerd_pairs;

/* As OpenCV's stereoRectify gives them. */
typedef struct cornerd_rectification {
    double R1[3][3], R2[3][3], P1[3][4], P2[3][4], Q[4][4];
} cornerd_rectification;

typedef struct cornerd_stereo {
    const cornerd_features *left, *right;
    int32_t count;
    const int32_t *matches; /* rows of an index into left and one into right */
    const int32_t *distances;
    const float *disparities;
    const float *points; /* rows of X, Y and Z, NaN where there is none; NULL without a rig */
    const cornerd_rectification *rectification; /* NULL without a rig */
    float row_error_px;                         /* NaN if it cannot be told */
    const cornerd_warning *warnings;
} cornerd_stereo;

typedef struct cornerd_disparity {
    int32_t width, height; /* of the rectified left view */
    /* Rows with no gap, NaN where unknown: disparities, or depths with output=depth or format=ply.
     */
    const float *values;
    const uint8_t *file; /* with format=png or ply */
    size_t file_size;
    const cornerd_rectification *rectification; /* NULL without a rig */
    const cornerd_warning *warnings;
} cornerd_disparity;

/* Where points went between two frames. A position that does not exist is NaN. */
typedef struct cornerd_flow {
    int32_t width, height, count;
    const float *corners, *tracked; /* rows of x and y: in the first frame, and in the second */
    const uint8_t *lost;            /* 0, or a reason for cornerd_loss_name() */
    const float *undistorted, *disparities; /* of `tracked` */
    int32_t added_count;
    const float *added, *added_undistorted, *added_disparities;
    const cornerd_warning *warnings;
} cornerd_flow;

/* Such as "outside"; NULL for 0, and past the last reason. */
const char *cornerd_loss_name(int reason);

/* A tracker's points in one frame, oldest first. */
typedef struct cornerd_tracks {
    int32_t count;
    const int64_t *ids;       /* ascending; a tracker never gives one to a second track */
    const int32_t *ages;      /* the frames that each has been followed through: 0 for a new one */
    const float *positions;   /* rows of x and y */
    const float *undistorted; /* likewise, with a calibration; NaN where there is no such point */
    const float *disparities; /* with a right frame; NaN where the point was not found in it */
    const cornerd_warning *warnings;
} cornerd_tracks;

typedef struct cornerd_camera {
    const char *name;
    const char *model;     /* "pinhole", "fisheye", "omni", "eucm" or "ds" */
    int32_t width, height; /* 0 where the file does not say */
    double camera_matrix[3][3];
    int32_t distortion_count;
    const double *distortion;
    const cornerd_warning *warnings;
    double xi, alpha, beta; /* of the last three models; NaN where the model has none */
} cornerd_camera;

/* Calls. Each waits for its result, and sets `*out` to it, or to NULL on failure.
 * Unlike a request, a call has no deadline unless timeout_ms is set. */

/* /v1/features */
cornerd_status cornerd_find_features(cornerd_engine *engine, cornerd_input photo,
                                     const cornerd_options *settings, cornerd_features **out,
                                     cornerd_error *error);

/* /v1/batch */
cornerd_status cornerd_find_batch(cornerd_engine *engine, const cornerd_input *images, size_t count,
                                  const cornerd_options *settings, cornerd_batch **out,
                                  cornerd_error *error);

/* /v1/image */
cornerd_status cornerd_prepare_image(cornerd_engine *engine, cornerd_input photo,
                                     const cornerd_options *settings, cornerd_picture **out,
                                     cornerd_error *error);

/* /v1/dense */
cornerd_status cornerd_describe_densely(cornerd_engine *engine, cornerd_input photo,
                                        const cornerd_options *settings, cornerd_dense **out,
                                        cornerd_error *error);

/* /v1/match. Each side is an image, features, or their JSON or npz. */
cornerd_status cornerd_match(cornerd_engine *engine, cornerd_input a, cornerd_input b,
                             const cornerd_options *settings, cornerd_matches **out,
                             cornerd_error *error);

/* /v1/pairs. Each image may be what a side may be above. The options may attach "pairs". */
cornerd_status cornerd_match_pairs(cornerd_engine *engine, const cornerd_input *images,
                                   size_t count, const cornerd_options *settings,
                                   cornerd_pairs **out, cornerd_error *error);

/* /v1/stereo */
cornerd_status cornerd_match_stereo(cornerd_engine *engine, cornerd_input left, cornerd_input right,
                                    const cornerd_options *settings, cornerd_stereo **out,
                                    cornerd_error *error);

/* /v1/disparity, with the same inputs. */
cornerd_status cornerd_find_disparity(cornerd_engine *engine, cornerd_input left,
                                      cornerd_input right, const cornerd_options *settings,
                                      cornerd_disparity **out, cornerd_error *error);

/* /v1/track. The options may attach "points", "guesses" and a "right" frame. */
cornerd_status cornerd_track(cornerd_engine *engine, cornerd_input a, cornerd_input b,
                             const cornerd_options *settings, cornerd_flow **out,
                             cornerd_error *error);

/* /v1/camera. The options attach the calibration, or name it. */
cornerd_status cornerd_read_camera(cornerd_engine *engine, const cornerd_options *settings,
                                   cornerd_camera **out, cornerd_error *error);

/* The same calls, submitted now and waited for later, so that one thread can fill the GPU's
 * batches. Any number may be submitted: those that do not fit yet wait their turn.
 *
 * Pass each call to cornerd_wait() exactly once. Until then `out`, and all that the inputs and the
 * attached inputs point to, must stay as they are; the options themselves need not. Every failure
 * shows there, also that of a NULL call, which means that there was no memory. */

typedef struct cornerd_call cornerd_call;

cornerd_call *cornerd_submit_features(cornerd_engine *engine, cornerd_input photo,
                                      const cornerd_options *settings, cornerd_features **out);
cornerd_call *cornerd_submit_batch(cornerd_engine *engine, const cornerd_input *images,
                                   size_t count, const cornerd_options *settings,
                                   cornerd_batch **out);
cornerd_call *cornerd_submit_image(cornerd_engine *engine, cornerd_input photo,
                                   const cornerd_options *settings, cornerd_picture **out);
cornerd_call *cornerd_submit_dense(cornerd_engine *engine, cornerd_input photo,
                                   const cornerd_options *settings, cornerd_dense **out);
cornerd_call *cornerd_submit_match(cornerd_engine *engine, cornerd_input a, cornerd_input b,
                                   const cornerd_options *settings, cornerd_matches **out);
cornerd_call *cornerd_submit_pairs(cornerd_engine *engine, const cornerd_input *images,
                                   size_t count, const cornerd_options *settings,
                                   cornerd_pairs **out);
cornerd_call *cornerd_submit_stereo(cornerd_engine *engine, cornerd_input left, cornerd_input right,
                                    const cornerd_options *settings, cornerd_stereo **out);
cornerd_call *cornerd_submit_disparity(cornerd_engine *engine, cornerd_input left,
                                       cornerd_input right, const cornerd_options *settings,
                                       cornerd_disparity **out);
cornerd_call *cornerd_submit_track(cornerd_engine *engine, cornerd_input a, cornerd_input b,
                                   const cornerd_options *settings, cornerd_flow **out);
cornerd_call *cornerd_submit_camera(cornerd_engine *engine, const cornerd_options *settings,
                                    cornerd_camera **out);

/* Waits for the call's end, sets its `*out` and frees the call. */
cornerd_status cornerd_wait(cornerd_call *call, cornerd_error *error);

/* Whether the call has ended, after waiting for that for up to `milliseconds`. */
bool cornerd_poll(cornerd_call *call, int milliseconds);

/* Stops the call's work, unless it has ended. It must still be waited for, which then takes at most
 * about 200 ms. Another thread may cancel while one polls, but not once cornerd_wait() has begun.
 */
void cornerd_cancel(cornerd_call *call);

/* Trackers. One follows corners through the frames of a camera or a stereo rig, and keeps the last
 * frame's pyramid on the GPU. It takes one frame at a time: from submitting a frame until that has
 * been waited for, any other use of it fails. Frames of different trackers share batches. */

typedef struct cornerd_tracker cornerd_tracker;

/* Zero the members that you do not give. */
typedef struct cornerd_frame {
    cornerd_input image;
    cornerd_input right;   /* the rig's other frame of that moment */
    cornerd_input guesses; /* a position or NaN for each row of the last result */
    cornerd_input mask;    /* new corners are sought only where it is not zero */
} cornerd_frame;

/* The options are those of /v1/track, and may attach "camera", which is read and copied now.
 * It always refills. `thin` is on by default, and with a calibration so is undistort=points. */
cornerd_status cornerd_tracker_create(cornerd_engine *engine, const cornerd_options *settings,
                                      cornerd_tracker **out, cornerd_error *error);

/* Call it once its last frame has been waited for. The engine may be closed. Accepts NULL. */
void cornerd_tracker_destroy(cornerd_tracker *tracker);

/* Follows the tracks into `frame`, and adds new ones. A failure leaves the tracker as it was. */
cornerd_status cornerd_tracker_update(cornerd_tracker *tracker, const cornerd_frame *frame,
                                      cornerd_tracks **out, cornerd_error *error);

/* The same, for cornerd_wait(). */
cornerd_call *cornerd_submit_frame(cornerd_tracker *tracker, const cornerd_frame *frame,
                                   cornerd_tracks **out);

/* Ends these tracks, such as a fit's outliers. It ignores those that have ended. */
cornerd_status cornerd_tracker_drop(cornerd_tracker *tracker, const int64_t *ids, size_t count,
                                    cornerd_error *error);

/* Ends all tracks, so that the next frame begins a sequence, of any size. */
cornerd_status cornerd_tracker_reset(cornerd_tracker *tracker, cornerd_error *error);

#ifdef __cplusplus
}
#endif

#endif
