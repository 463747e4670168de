/* What follows the matching of two views: listing the matches, fitting a model, and matching again
 * where that model allows. Follow-ups may call all of it at once. Private to this folder. */
#pragma once

#include "engine/frame.h"

/* One view, with its corners where a model sees them. */
typedef struct model_view {
    features found;
    descriptor_kind descriptor;
    int descriptor_bytes;
    uint64_t id;   /* as in feature_set */
    image picture; /* or no pixels */
    mat3 camera;   /* only for an essential matrix */
} model_view;

/* Two views, and what is known of them so far. */
typedef struct verification {
    struct call *call;
    const model_view *views[2];
    match *matches;
    match *guided; /* NULL unless the call is guided; it has the room of `matches` */
    fitted_model model;
    bool *inliers; /* it has room for a flag for each match, guided ones too */
} verification;

/* For model=essential. It refuses a missing calibration, and lookup maps. */
status check_calibrated(const camera_query *wanted, problem *why);

/* For model=essential, once an image is prepared. Stored features then get their lens. */
status frame_calibrate(frame *self, camera_query wanted, problem *why);

/* Whether a model sees other corners than the call finds, which must then go up to a device. */
bool model_moves_corners(const options *settings);

/* `set` is the frame's features. With undistort=points this takes a while. */
status model_view_of(const frame *from, const feature_set *set, model_view *out, problem *why);

/* The call's rule for descriptors of that kind, with no band. */
matching matching_rule(const options *settings, descriptor_kind descriptor);

operation *task_recall_view(struct task *task, const model_view *view);

status verification_fit(verification *self, problem *why);

static inline bool verification_wants_guided(const verification *self)
{
    return self->guided && self->model.kind != MODEL_NONE;
}

/* Adds the guided search to an empty task. */
void verification_plan_guided(const verification *self, struct task *task);

/* Once that has run, `guided` holds the pair's matches, and `inliers` their flags. */
void verification_settle_guided(verification *self);

/* `matches` has an entry for each of the first view's `corners`. */
status list_matches(const struct call *call, const match *matches, int corners, match_list *out,
                    problem *why);
