/* The homography or fundamental matrix that most matches agree on. */
#pragma once

#include "core/options.h"
#include "core/status.h"
#include "fitting/matched_views.h"

enum {
    MIN_MODEL_INLIERS = 15
};

typedef struct fitted_model {
    /* MODEL_NONE with under MIN_MODEL_INLIERS, or no more than random matches would give. */
    model_kind kind;
    /* Rows, all finite. It maps a's (x, y, 1) to a point or an epipolar line in b. Print 17 digits.
     */
    double matrix[3][3];
} fitted_model;

/* Fits a model of `kind`, which is not MODEL_NONE. A homography is refined on the pictures where
 * `views` has them; a fundamental matrix never reads them.
 * `inliers` has room for matched_count(views) flags, and may be NULL if that is 0. Each says
 * whether b's corner is within `inlier_px` (above 0) of what a's maps to, with both rounded to
 * three decimals, as replies print them. It makes a bounded number of passes over the matches.
 * Fails only with STATUS_CANCELLED, or STATUS_OVERLOADED if an allocation does. */
status model_fit(const matched_views *views, model_kind kind, double inlier_px, fitted_model *out,
                 bool *inliers, problem *why);

/* The most that model_fit allocates for `match_count` matches; it frees it before returning. */
size_t model_fit_memory(int match_count);
