/* The settings of a call. core/option_table.h reads and checks them, and all below trusts them. */
#pragma once

#include "core/detectors.h"
#include "core/image.h"

enum {
    MAX_CORNERS = 100000,
    MAX_LEVELS = 16,
    FIRST_OCTAVE_AUTO = -2,
    MAX_FIRST_OCTAVE = 4,
    MAX_BLOCK_SIZE = 31,
    MAX_GRID_SIDE = 64,
    MAX_NAME_BYTES = 255,
    MAX_OPTION_RULES = 96
};

/* What the engine can be asked. Each is a route, a function of the library and a Python method. */
typedef enum call_kind {
    CALL_FEATURES,
    CALL_BATCH,
    CALL_IMAGE,
    CALL_DENSE,
    CALL_MATCH,
    CALL_STEREO,
    CALL_CAMERA,
    CALL_PAIRS,
    CALL_TRACK,
    CALL_DISPARITY,
    CALL_KIND_COUNT
} call_kind;

typedef enum filter_kind {
    FILTER_NONE,
    FILTER_RED,
    FILTER_GREEN,
    FILTER_BLUE
} filter_kind;

typedef struct sample_extent {
    int least, greatest;
} sample_extent;

typedef enum range_kind {
    RANGE_NONE, /* a sample of two bytes keeps its high one */
    RANGE_GIVEN,
    RANGE_AUTO
} range_kind;

typedef struct sample_range {
    range_kind kind;
    sample_extent ends; /* with RANGE_GIVEN: the samples that become 0 and 255 */
} sample_range;

typedef enum equalize_kind {
    EQUALIZE_NONE,
    EQUALIZE_GLOBAL,
    EQUALIZE_CLAHE
} equalize_kind;

typedef struct equalization {
    equalize_kind kind;
    int tile_columns, tile_rows;
    double clip_limit; /* in mean counts of a level; 0 for none */
} equalization;

typedef enum rig_side {
    RIG_NEITHER,
    RIG_LEFT,
    RIG_RIGHT
} rig_side;

typedef enum model_kind {
    MODEL_NONE,
    MODEL_HOMOGRAPHY,
    MODEL_FUNDAMENTAL,
    MODEL_ESSENTIAL
} model_kind;

typedef enum image_format {
    IMAGE_JPEG,
    IMAGE_PNG,
    IMAGE_PNM
} image_format;

typedef enum document_format {
    FORMAT_JSON,
    FORMAT_NPZ
} document_format;

typedef enum disparity_format {
    DISPARITY_NPY,
    DISPARITY_PNG,
    DISPARITY_PLY
} disparity_format;

typedef struct options {
    bool ignore_exif;
    sample_range range;
    filter_kind filter;
    equalization equalize;
    int upsample; /* 1 or 2 */
    bool nearest; /* upsample by repeating pixels */

    detector_kind detector;
    int max_corners;
    double quality;
    double min_distance; /* before upsampling */
    int block_size;
    float harris_k;
    int fast_threshold;
    int levels;
    float scale_factor;
    int first_octave;            /* from -1, or FIRST_OCTAVE_AUTO */
    int grid_columns, grid_rows; /* both 0 for no grid */
    bool has_roi;
    rect roi; /* before upsampling; may reach past the image */
    bool subpixel;

    descriptor_kind descriptor;
    int descriptor_bytes; /* the descriptor's true length: 0 for none */
    bool pooling;
    int dense_stride;

    double ratio; /* 1 turns the test off */
    bool cross_check;
    model_kind model;
    double inlier_px, band_px;
    double min_disparity, max_disparity; /* only where given */
    bool guided;
    int neighbors; /* or 0 */
    bool match_neighbors;

    int window, flow_levels;
    double back_px;
    bool refill, thin;

    int disparities;
    bool fill, gives_depth;
    enum disparity_format disparity_format;
    double png_scale; /* or 0 for the output's usual one */

    bool color, draw;
    image_format picture_format;
    document_format format;
    int timeout_ms;

    rig_side view;
    bool undistort_points;
    char camera[MAX_NAME_BYTES + 1], camera_id[MAX_NAME_BYTES + 1]; /* or empty */

    bool given[MAX_OPTION_RULES]; /* for each rule of the table, whether a value came */
} options;

/* The defaults that go with `detector`, for one image. */
options options_for(detector_kind detector);

static inline const detector_traits *detector_of(const options *settings)
{
    return &DETECTORS[settings->detector];
}

static inline const descriptor_traits *descriptor_of(const options *settings)
{
    return &DESCRIPTORS[settings->descriptor];
}

/* Whether detected corners get an angle. */
static inline bool corners_are_oriented(const options *settings)
{
    return detector_of(settings)->measures_angles || descriptor_of(settings)->is_steered;
}

static inline keypoint_fields detected_fields(const options *settings)
{
    return (keypoint_fields){corners_are_oriented(settings), detector_of(settings)->has_pyramid,
                             detector_of(settings)->measures_sizes};
}

/* Of points that were supplied. */
static inline keypoint_fields described_fields(const options *settings)
{
    return (keypoint_fields){descriptor_of(settings)->is_steered, false,
                             descriptor_of(settings)->needs_sizes};
}
