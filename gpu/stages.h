/* The kernels that a batch may launch, in the order in which they run. An operation that
 * reads the result of a later stage waits for another pass through them. */
#pragma once

#include "core/sift_plan.h"
#include "gpu/disparity.h"
#include "gpu/flow.h"
#include "gpu/tile_list.h"

typedef enum stage {
    STAGE_JPEG_TABLES,
    STAGE_JPEG_COUNT,
    STAGE_JPEG_UNSTUFF,
    STAGE_JPEG_SYNCHRONISE,
    STAGE_JPEG_REPAIR,
    STAGE_JPEG_TALLY,
    STAGE_JPEG_INDEX,
    STAGE_JPEG_CHROMA_DC,
    STAGE_JPEG_PIXELS,
    STAGE_JPEG_RGB,
    STAGE_CROP,
    STAGE_EXTENT,
    STAGE_RANGE,
    STAGE_UNPACK,
    STAGE_COLOUR,
    STAGE_HISTOGRAM,
    STAGE_CURVES,
    STAGE_EQUALIZE,
    STAGE_CLAHE,
    STAGE_RELIGHT,
    STAGE_REMAP,
    STAGE_REMAP_COLOUR,
    STAGE_REMAP_ENTRIES,
    STAGE_UPSAMPLE,
    STAGE_UPSAMPLE_COLOUR,
    STAGE_MASK,
    STAGE_RESIZE, /* and one more for each further level, since each reads the one before */
    STAGE_SCORE = STAGE_RESIZE + MAX_LEVELS - 1,
    STAGE_SCORE_GUARDED,
    STAGE_SCORE_ANY_BLOCK,
    STAGE_FAST,
    STAGE_SHORTLIST,
    STAGE_RESCORE,
    STAGE_SIFT_FIRST_OCTAVE,
    STAGE_SIFT_OCTAVE, /* likewise, one for each further octave */
    STAGE_SIFT_EXTREMA = STAGE_SIFT_FIRST_OCTAVE + SIFT_MAX_OCTAVES,
    STAGE_LIST_TRACKS,
    STAGE_AVOID_TRACKS,
    STAGE_SELECT,
    STAGE_SIFT_CELLS,
    STAGE_GRID,
    STAGE_SIFT_GATHER,
    STAGE_SIFT_ANGLES,
    STAGE_SIFT_KEYPOINTS,
    STAGE_SIFT_DESCRIPTORS,
    STAGE_KEYPOINTS,
    STAGE_SUBPIXEL,
    STAGE_BRIEF,
    STAGE_ORB,
    STAGE_FEATURE_TEXT,
    STAGE_FLOW_PYRAMID, /* and more for deep pyramids */
    STAGE_TRACK_SMALL = STAGE_FLOW_PYRAMID + PYRAMID_STAGES,
    STAGE_TRACK_SMALL_ALONE,
    STAGE_TRACK_MEDIUM,
    STAGE_TRACK_LARGE,
    STAGE_TRACK_HUGE,
    STAGE_TRACK_WARPED,
    STAGE_TRACK_ANY,
    STAGE_THIN,
    STAGE_BOX_SUMS,
    STAGE_DENSE,
    STAGE_CENSUS,
    STAGE_DOWNWARD, /* and one more for each doubling of the disparities */
    STAGE_SIDEWAYS = STAGE_DOWNWARD + PATH_KERNELS, /* likewise */
    STAGE_REGIONS = STAGE_SIDEWAYS + PATH_KERNELS,
    STAGE_JOIN_REGIONS,
    STAGE_COUNT_REGIONS,
    STAGE_DISPARITY_VALUES,
    STAGE_FILL_HOLES,
    STAGE_MATCH_CLEAR,
    STAGE_MATCH,
    STAGE_MATCH_JUDGE,
    STAGE_L2_TERMS,
    STAGE_L2_FORWARD,
    STAGE_L2_JUDGE,
    STAGE_L2_GATHER,
    STAGE_L2_REVERSE,
    STAGE_L2_CROSS_CHECK,
    STAGE_GATED_ORDER,
    STAGE_GATED_HAMMING,
    STAGE_GATED_L2,
    STAGE_GATED_JUDGE,
    STAGE_PREVIEWS_HAMMING,
    STAGE_PREVIEWS_L2,
    STAGE_COUNT
} stage;

const char *stage_name(stage which);

/* Launches the stage inside an NVTX range of its name. */
void stage_launch(stage which, tile_list list);

/* Loads every kernel on the current device. A failure shows in cudaGetLastError(). */
void stages_load(void);
