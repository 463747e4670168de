/* One thing that the engine is asked: its options, its named inputs and its typed result. The call
 * checks them, plans the tasks of a job, and does on the host whatever follows those. */
#pragma once

#include "camera/camera.h"
#include "core/option_table.h"
#include "engine/engine.h"
#include "fitting/model_fit.h"
#include "formats/json_input.h"

typedef enum input_kind {
    INPUT_FILE, /* its content, of any kind */
    INPUT_PIXELS,
    INPUT_POINTS,
    INPUT_FEATURES,
    INPUT_KEPT_FRAME, /* as the first frame of a CALL_TRACK, which then keeps its last one too */
    INPUT_PAIRS,
    INPUT_FAILED /* an image among many that could not be had, which fails no other */
} input_kind;

typedef struct pixel_input {
    image pixels; /* of 1, 3 or 4 samples; its `channels` counts their bytes */
    bool is_bgr, is_on_device;
    bool is_wide; /* a sample has two bytes */
} pixel_input;

typedef struct point_input {
    const float *rows;
    size_t count;
    int columns;
} point_input;

typedef struct pair_input {
    const int32_t *rows; /* of two positions */
    size_t count;
} pair_input;

/* A prepared frame, whose pyramid a device may hold. */
typedef struct kept_frame {
    image pixels;
    int width, height; /* before it was prepared */
    uint64_t id;       /* or 0 before a sequence's first frame */
} kept_frame;

/* All that it points to lasts as long as the call's work. */
typedef struct call_input {
    span name;
    span filename; /* for messages, or empty */
    input_kind kind;
    union {
        span file;
        pixel_input given;
        point_input points;
        pair_input pairs;
        const feature_set *stored; /* which has passed features_check() */
        const kept_frame *kept;
        const problem *failure;
    };
} call_input;

typedef struct batch_result {
    int count;
    struct image_result {
        const problem *failure; /* or NULL, and then */
        feature_set found;
        bool was_stored; /* and so is not given back */
    } * images;
} batch_result;

typedef struct picture_result {
    image pixels;
    span file; /* empty until call_encode_picture() */
} picture_result;

enum {
    DENSE_HEADROOM = 128 /* free bytes before the descriptors, so that a file needs no copy */
};

typedef struct dense_result {
    int rows, columns, descriptor_bytes;
    uint8_t *descriptors;
} dense_result;

typedef struct match_list {
    int count;
    int32_t (*indices)[2];
    int32_t *distances;
} match_list;

typedef struct pair_result {
    feature_set sides[2];
    match_list matched;
} pair_result;

typedef struct match_result {
    pair_result pair;
    fitted_model model;
    bool *inliers;
} match_result;

typedef struct listed_pair {
    int32_t a, b; /* the images' positions */
    match_list matched;
    const fitted_model *model; /* or NULL */
    const bool *inliers;
} listed_pair;

typedef struct pairs_result {
    batch_result images;
    int count;
    listed_pair *pairs;
    int neighbor_count;         /* or 0 */
    int32_t *neighbors, *votes; /* a row of neighbor_count for each image */
} pairs_result;

typedef struct stereo_result {
    pair_result pair;
    const rectification *rig; /* NULL with lookup maps, and then there are no points */
    float *disparities;
    float (*points)[3];
    float row_error;
} stereo_result;

typedef struct disparity_result {
    int width, height;
    float *values;            /* disparities or depths, in packed rows; NaN where unknown */
    const rectification *rig; /* or NULL */
    span file;                /* in the format that the options ask for */
} disparity_result;

typedef float position_row[2]; /* NaN where there is none */

/* What was not asked for is NULL. */
typedef struct frame_points {
    int count;
    position_row *positions, *undistorted;
    float *disparities;
} frame_points;

typedef struct track_result {
    int width, height;
    const position_row *corners; /* these two have a row for each of `tracked` */
    uint8_t *losses;
    frame_points tracked, added;
    kept_frame last; /* its pixels may be the input's */
} track_result;

/* A calibrated camera in OpenCV's terms. */
typedef struct camera_result {
    char name[CAMERA_NAME_SIZE];
    const char *model;
    int width, height; /* 0 where the file does not say */
    double matrix[3][3];
    int distortion_count;
    double distortion[MAX_LENS_TERMS];
    double xi, alpha, beta; /* NaN where the model has none */
} camera_result;

struct call;

/* What a call needs of whoever made it. */
typedef struct call_client {
    /* Adds the inputs. Where that would take long, it returns call_needs_worker(). */
    status (*gather)(struct call *call, problem *why);
    /* Takes the result, which lies in the job's memory. */
    status (*deliver)(struct call *call, problem *why);
} call_client;

/* It lives in its job's memory, as that job's context. */
struct call {
    struct engine *engine;
    struct job *job;
    call_kind kind;
    options settings;
    bool keeps_on_device; /* the features that it finds; its client may set this */
    bool takes_text;      /* a feature_text will do for its client, who may set this */
    const call_client *client;
    void *client_state;
    /* Its client may set this, to hear from any thread that one more of `total` is done. */
    void (*count_step)(const char *unit, int total);

    call_input *inputs; /* in the order given */
    int input_count, input_room;
    bool is_gathered;
    bool on_worker, needs_worker; /* of the try at planning that is under way */

    int round;      /* how many plans have made their tasks */
    void *progress; /* what its type keeps from one round to the next */

    struct frame *frames;
    int frame_count;
    struct track_steps *tracking;
    struct held_view *views;
    size_t view_bytes;
    const operation *matcher;

    warning *warnings; /* they go with the result */
    union {
        feature_set features;
        batch_result batch;
        picture_result picture;
        dense_result dense;
        match_result match;
        pairs_result pairs;
        stereo_result stereo;
        disparity_result disparity;
        track_result track;
        camera_result camera;
    } result;
};

/* As in "/v1/features": what its route and all messages call it. */
const char *call_path(call_kind kind);

/* Completes "send". */
const char *call_usage(call_kind kind);

/* Whether the call can do with no input at all. */
bool call_may_lack_inputs(call_kind kind);

/* The limit on a call's images, if it takes many; otherwise 0. One that is bad fails no other. */
size_t call_image_limit(const struct engine *engine, call_kind kind);

/* Makes `job` run a call, once it is submitted to the engine's scheduler. NULL on failure. */
struct call *call_create(struct engine *engine, struct job *job, call_kind kind,
                         const options *settings, const call_client *client, problem *why);

/* For gather. It refuses a name that the call does not take, or takes only once. */
status call_add_input(struct call *call, call_input input, problem *why);

/* Ends a try at planning that is not `on_worker` and would take long. Return what it returns. */
status call_needs_worker(struct call *call, problem *why);

/* For deliver: the picture of a CALL_IMAGE as a file of the format that its options ask for. */
status call_encode_picture(struct call *call, problem *why);

/* Whether an input is stored features rather than an image. It reads only a file's first bytes. */
bool input_is_stored(const call_input *input);

/* Whether several calibrations are one for each image, rather than a set to pick from. */
static inline bool cameras_go_by_position(const options *asked)
{
    return asked->model == MODEL_ESSENTIAL && !asked->camera_id[0] && asked->view == RIG_NEITHER;
}

allocator call_allocator(const struct call *call);

status call_check_point_count(const struct call *call, size_t count, problem *why);

/* A number for feature_set.id that this process has not used. */
uint64_t new_features_id(void);
