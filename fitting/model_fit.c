#include "fitting/model_fit.h"

#include <stdlib.h>

#include "core/cancel.h"
#include "fitting/patch_align.h"
#include "fitting/ransac.h"

/* An alignment that loses more of the inliers than this has followed some other surface. */
static const double MIN_KEPT_SHARE = 0.8;

size_t model_fit_memory(int match_count)
{
    return (size_t)match_count * sizeof(point_pair);
}

static void gather_pairs(const matched_views *views, point_pair *pairs)
{
    for (int i = 0; i < views->a->count; i++)
        if (views->matches[i].partner >= 0) *pairs++ = matched_pair(views, i);
}

/* A homography ends in 1, as is the custom; any other matrix gets unit length. */
static mat3 conventionally_scaled(model_kind kind, mat3 model)
{
    double squares = 0;
    for (int row = 0; row < 3; row++)
        squares += vec3_dot(mat3_row(model, row), mat3_row(model, row));
    const double length = sqrt(squares), last = model.at[2][2];
    const double divisor = kind == MODEL_HOMOGRAPHY && fabs(last) > 1e-12 * length ? last : length;
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++)
            model.at[row][column] /= divisor;
    return model;
}

static mat3 aligned_if_it_holds(const matched_views *views, pair_list list, const consensus *found,
                                double inlier_px)
{
    const mat3 aligned = homography_aligned(views, found->model);
    const int kept = consensus_of(&homography_family, list, aligned, inlier_px).inliers;
    const bool holds = kept >= MIN_MODEL_INLIERS && kept >= MIN_KEPT_SHARE * found->inliers;
    return holds ? aligned : found->model;
}

static void fit_pairs(const matched_views *views, pair_list list, model_kind kind, double inlier_px,
                      fitted_model *out, bool *inliers)
{
    const model_family *family =
        kind == MODEL_HOMOGRAPHY ? &homography_family : &fundamental_family;
    gather_pairs(views, list.pairs);
    const consensus found = ransac(family, list, inlier_px);
    if (found.inliers < MIN_MODEL_INLIERS || cancelled()) return;
    if (!model_is_meaningful(family, list, &found.model, inlier_px)) return;

    gather_pairs(views, list.pairs);
    const bool align = kind == MODEL_HOMOGRAPHY && views_have_pictures(views);
    const mat3 model = conventionally_scaled(
        kind, align ? aligned_if_it_holds(views, list, &found, inlier_px) : found.model);
    int inlier_count = 0;
    for (int i = 0; i < list.count; i++) {
        inliers[i] = family->squared_error(&model, &list.pairs[i]) <= inlier_px * inlier_px;
        inlier_count += inliers[i];
    }
    if (inlier_count < MIN_MODEL_INLIERS) return;
    out->kind = kind;
    memcpy(out->matrix, model.at, sizeof out->matrix);
}

status model_fit(const matched_views *views, model_kind kind, double inlier_px, fitted_model *out,
                 bool *inliers, problem *why)
{
    *out = (fitted_model){.kind = MODEL_NONE};
    const int count = matched_count(views);
    if (count < MIN_MODEL_INLIERS) return STATUS_OK;
    const pair_list list = {calloc((size_t)count, sizeof(point_pair)), count};
    if (!list.pairs)
        return problem_set(why, STATUS_OVERLOADED, "there is no memory to fit a model; try again");
    fit_pairs(views, list, kind, inlier_px, out, inliers);
    free(list.pairs);
    return check_cancelled(why);
}
