/* What a tracker holds between frames. Only this folder and command/ use it. */
#pragma once

#include "library/library.h"

struct cornerd_tracker {
    cornerd_engine *engine;
    options settings;
    cornerd_input *calibrations; /* the content of each is the tracker's own */
    int calibration_count;

    /* Whoever sets it may use the rest: from submitting a frame until it has been waited for. */
    atomic_bool is_in_use;
    int count; /* of the last result's rows; a dropped one has NaN for its position */
    int64_t *ids;
    int32_t *ages;
    position_row *positions;
    int64_t next_id;
    /* `next` is filled as a call delivers, and takes the place of `last` if it then succeeds. */
    kept_frame last, next;
};

/* Adds the last frame and its points to the inputs of the tracker's call. */
status tracker_gather(const cornerd_tracker *tracker, struct call *call, problem *why);

/* Copies the call's frame out of its memory. */
status tracker_keep_frame(cornerd_tracker *tracker, const struct call *call, problem *why);

/* Moves on to the frame of a call that has ended, if that has a result, and frees the tracker for
 * the next. */
void tracker_conclude(const cornerd_call *call);
