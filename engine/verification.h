/* What follows the matching of two views: listing the matches, fitting a model, refining it on the
 * pictures, and matching again where it allows. Follow-ups may call all of it at once. Private to
 * this folder. */
#pragma once

#include "engine/frame.h"

/* One view, with its corners where a model sees them. */
typedef struct model_view {
    features found;
    descriptor_kind descriptor;
    int descriptor_bytes;
    uint64_t id; /* as in feature_set */
    /* For a homography's patches: the picture before upsampling, which is empty for stored
     * features. It is either kept, or has only its size and is made again from a frame. */
    image picture;
    uint64_t pyramid_id;
    frame *repeated;
    mat3 camera; /* only for an essential matrix */
} model_view;

/* What a verification's task has last done. */
typedef enum verification_step {
    AFTER_MATCHING,
    AFTER_PATCHES,
    AFTER_GUIDED_MATCHING
} verification_step;

/* Two views, and what is known of them so far. */
typedef struct verification {
    struct call *call;
    const model_view *views[2];
    const match *matches;
    verification_step step;
    fitted_model model;
    bool *inliers; /* it has room for a flag for each match, guided ones too */
    homography_draft draft;
    patch_set *patches; /* NULL unless the call fits homographies */
    match *guided;      /* NULL unless the call is guided */
} verification;

/* For model=essential. It refuses a missing calibration, and lookup maps. */
status check_calibrated(const camera_query *wanted, problem *why);

/* For model=essential, once an image is prepared. Stored features then get their lens. */
status frame_calibrate(frame *self, camera_query wanted, problem *why);

/* Whether a model sees other corners than the call finds, which must then go up to a device. */
bool model_moves_corners(const options *settings);

/* For a homography, once an image is prepared. It keeps the picture for the patches, and with
 * `stays_on_device` leaves its pyramid there, so that it need not go up again. */
status model_view_keep_picture(frame *from, bool stays_on_device, model_view *out, problem *why);

/* Fills in the rest. `set` is the frame's features. With undistort=points this takes a while. */
status model_view_of(const frame *from, const feature_set *set, model_view *out, problem *why);

/* The call's rule for descriptors of that kind, with no band. */
matching matching_rule(const options *settings, descriptor_kind descriptor);

operation *task_recall_view(struct task *task, const model_view *view);

/* Of the room for a verification whose first views have up to so many corners. */
size_t verification_bytes(const options *settings, size_t corners);

/* The caller sets `views` and `matches`. */
verification verification_in(void *room, struct call *call, size_t corners);

/* Call it once `task` has matched the views, and again whenever it has left `task` with operations
 * and those have run. When it leaves none, `model` and `inliers` go with verified_matches(), and
 * the verification may start on other views. */
status verification_advance(verification *self, struct task *task, problem *why);

static inline const match *verified_matches(const verification *self)
{
    return self->guided && self->model.kind != MODEL_NONE ? self->guided : self->matches;
}

/* `matches` has an entry for each of the first view's `corners`. */
status list_matches(const struct call *call, const match *matches, int corners, match_list *out,
                    problem *why);
