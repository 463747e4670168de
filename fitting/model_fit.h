/* The homography, fundamental matrix or essential matrix that most matches agree on. */
#pragma once

#include "core/options.h"
#include "core/status.h"
#include "fitting/homography_align.h"

enum {
    MIN_MODEL_INLIERS = 15
};

typedef struct fitted_model {
    /* MODEL_NONE with under MIN_MODEL_INLIERS, no more than random matches would give, or inliers
     * that do not settle the model. */
    model_kind kind;
    /* Rows, all finite. It maps a's (x, y, 1) to a point or an epipolar line in b, in pixels; but
     * an essential matrix is [t]x R, and maps rays. Print 17 digits. */
    double matrix[3][3];
    double rotation[3][3],
        translation[3]; /* of an essential matrix: x_b = R x_a + t, and |t| = 1 */
} fitted_model;

/* Fits a model of `kind`, which is not MODEL_NONE. A corner may be NaN, and is then no inlier.
 * `inliers` has room for matched_count(views) flags, and may be NULL if that is 0. Each says
 * whether b's corner is within `inlier_px` (above 0) of what a's maps to, with both rounded to
 * three decimals, as replies print them, and for an essential matrix also whether the point
 * lies in front of both cameras. It makes a bounded number of passes over the matches.
 * Fails only with STATUS_CANCELLED, or STATUS_OVERLOADED if an allocation does. */
status model_fit(const matched_views *views, model_kind kind, double inlier_px, fitted_model *out,
                 bool *inliers, problem *why);

/* The homography that the matches suggest, even if they do not settle it. Patches may yet. */
typedef struct homography_draft {
    mat3 model;
    int inliers; /* 0 if there is none */
} homography_draft;

/* It is model_fit(), which also leaves a draft if `kind` is MODEL_HOMOGRAPHY. */
status model_fit_with_draft(const matched_views *views, model_kind kind, double inlier_px,
                            fitted_model *out, bool *inliers, homography_draft *draft,
                            problem *why);

/* Replaces that fit's model and flags, if the draft's tracked patches settle a homography that the
 * matches agree with. */
void model_align(const matched_views *views, const homography_draft *draft,
                 const patch_set *patches, double inlier_px, fitted_model *model, bool *inliers);

/* Flags other matches of the same views, by the rule of model_fit(), and leaves the model alone. */
void model_flag_inliers(const matched_views *views, const fitted_model *model, double inlier_px,
                        bool *inliers);

/* The homography, or the fundamental matrix that an essential one stands for. */
mat3 model_in_pixels(const matched_views *views, const fitted_model *model, double inlier_px);

/* The most that model_fit allocates for `match_count` matches; it frees it before returning. */
size_t model_fit_memory(int match_count);
