/* Results as pictures, drawn on the images as the engine saw them. Each file is in the worklist's
 * picture_format. */
#pragma once

#include "command/run.h"

enum {
    TRAIL_POINTS = 12
};

/* Where a tracked point has been, newest first. */
typedef struct trail {
    int64_t id;
    int length;
    position_row points[TRAIL_POINTS];
} trail;

/* Of a call that has concluded well. The file lies in its job's memory. */
status draw_call(const worklist *work, const struct call *call, span *out, problem *why);

/* Of a sequence's frame, which a tracker has had with `settings`. The file lies in `job`. */
status draw_frame(const run *owner, struct job *job, const options *settings,
                  const input_file *frame, const trail *trails, int count, span *out, problem *why);
