#include "fitting/model_fit.h"

#include <stdlib.h>

#include "core/cancel.h"
#include "fitting/essential.h"
#include "fitting/ransac.h"

/* An alignment that loses more of the inliers than this has followed some other surface. */
static const double MIN_KEPT_SHARE = 0.8;

/* Of a homography, as a share of the frame's diagonal. */
static const double MAX_UNCERTAINTY = 0.01;

typedef struct fit {
    const matched_views *views;
    model_family family;
    double threshold;
    pair_list all;
    point_pair *scratch;
    search_set independent;
    homography_draft *draft;
    point_pair room[]; /* for those three */
} fit;

size_t model_fit_memory(int match_count)
{
    const int searched = min_int(match_count, MAX_SEARCH_PAIRS);
    return sizeof(fit) + ((size_t)match_count + 2 * (size_t)searched) * sizeof(point_pair);
}

static void gather_pairs(fit *self)
{
    self->all = (pair_list){self->room, 0};
    for (int i = 0; i < self->views->a->count; i++) {
        if (self->views->matches[i].partner < 0) continue;
        const point_pair pair = matched_pair(self->views, i);
        if (isfinite(pair.a.x + pair.a.y + pair.b.x + pair.b.y))
            self->room[self->all.count++] = pair;
    }
    shuffle_pairs(self->all);
    self->scratch = self->room + self->all.count;
    search_set_fill(&self->independent, self->all,
                    self->scratch + min_int(self->all.count, MAX_SEARCH_PAIRS));
}

static bool search(fit *self, mat3 *model)
{
    const pair_list list = self->independent.list;
    if (list.count <= self->family.sample_size) return false;
    *model = ransac(&self->family, &self->independent, self->threshold).model;
    return !cancelled() && model_is_meaningful(&self->family, list, model, self->threshold) &&
           !rests_on_a_line(self->views, &self->family, list, model, self->threshold,
                            self->scratch);
}

static consensus refined(const fit *self, mat3 model)
{
    return consensus_refitted(&self->family, self->all, model, self->threshold);
}

/* A homography ends in 1, as is the custom, unless it ends in 0. */
static mat3 conventionally_scaled(mat3 model)
{
    const double length = sqrt(mat3_dot(model, model)), last = model.at[2][2];
    const double divisor = fabs(last) > 1e-12 * length ? last : length;
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++)
            model.at[row][column] /= divisor;
    return model;
}

static bool finish_homography(const fit *self, mat3 *model)
{
    const consensus found = refined(self, *model);
    *model = conventionally_scaled(found.model);
    *self->draft = (homography_draft){found.model, found.inliers};
    return homography_uncertainty(self->views, self->independent.list, model, self->threshold) <=
           MAX_UNCERTAINTY;
}

static bool finish_essential(const fit *self, mat3 *model, motion *moved)
{
    const model_family *family = &self->family;
    const pair_list list = self->independent.list;
    if (!settle_motion(family, list, model, self->threshold, self->scratch, moved)) return false;
    /* A wrong match that lies near its epipolar line, but behind a camera, must not pull. */
    pair_list seen = {self->all.pairs, 0};
    for (int i = 0; i < self->all.count; i++)
        if (!lies_behind(family, moved, &self->all.pairs[i]))
            seen.pairs[seen.count++] = self->all.pairs[i];
    *model = consensus_refitted(family, seen, motion_model(family, moved), self->threshold).model;
    *moved = motion_of(family, list, model, self->threshold);
    *model = motion_model(family, moved);
    return true;
}

/* `moved` is NULL but for an essential matrix. */
static int flag_inliers(const matched_views *views, const model_family *family, const mat3 *model,
                        const motion *moved, double threshold, bool *inliers)
{
    int count = 0;
    for (int i = 0; i < views->a->count; i++) {
        if (views->matches[i].partner < 0) continue;
        const point_pair pair = matched_pair(views, i);
        *inliers = is_inlier(family, model, &pair, threshold) &&
                   !(moved && lies_behind(family, moved, &pair));
        count += *inliers++;
    }
    return count;
}

static void fit_pairs(fit *self, model_kind kind, fitted_model *out, bool *inliers)
{
    mat3 model;
    motion moved = {0};
    const bool is_essential = kind == MODEL_ESSENTIAL;
    if (!search(self, &model)) return;
    if (kind == MODEL_FUNDAMENTAL)
        model = mat3_unit(refined(self, model).model);
    else if (!(is_essential ? finish_essential(self, &model, &moved)
                            : finish_homography(self, &model)))
        return;
    if (flag_inliers(self->views, &self->family, &model, is_essential ? &moved : NULL,
                     self->threshold, inliers) < MIN_MODEL_INLIERS)
        return;
    if (is_essential) model = essential_matrix(&moved);
    out->kind = kind;
    memcpy(out->matrix, &model, sizeof out->matrix);
    memcpy(out->rotation, &moved.rotation, sizeof out->rotation);
    memcpy(out->translation, &moved.translation, sizeof out->translation);
}

static model_family family_of(const matched_views *views, model_kind kind, double inlier_px)
{
    if (kind == MODEL_ESSENTIAL)
        return essential_family(views->camera_a, views->camera_b, inlier_px);
    return kind == MODEL_HOMOGRAPHY ? homography_family : fundamental_family;
}

status model_fit_with_draft(const matched_views *views, model_kind kind, double inlier_px,
                            fitted_model *out, bool *inliers, homography_draft *draft, problem *why)
{
    draft->inliers = 0;
    *out = (fitted_model){.kind = MODEL_NONE};
    const int count = matched_count(views);
    if (count < MIN_MODEL_INLIERS) return STATUS_OK;
    fit *self = malloc(model_fit_memory(count));
    if (!self)
        return problem_set(why, STATUS_OVERLOADED, "there is no memory to fit a model; try again");
    self->views = views;
    self->family = family_of(views, kind, inlier_px);
    self->threshold = inlier_px;
    self->draft = draft;
    gather_pairs(self);
    fit_pairs(self, kind, out, inliers);
    free(self);
    return check_cancelled(why);
}

status model_fit(const matched_views *views, model_kind kind, double inlier_px, fitted_model *out,
                 bool *inliers, problem *why)
{
    homography_draft unused;
    return model_fit_with_draft(views, kind, inlier_px, out, inliers, &unused, why);
}

void model_align(const matched_views *views, const homography_draft *draft,
                 const patch_set *patches, double inlier_px, fitted_model *model, bool *inliers)
{
    mat3 aligned = draft->model;
    if (!(homography_aligned(views, patches, &aligned) <= MAX_UNCERTAINTY)) return;
    aligned = conventionally_scaled(aligned);
    const int kept = flag_inliers(views, &homography_family, &aligned, NULL, inlier_px, inliers);
    if (kept >= MIN_MODEL_INLIERS && kept >= MIN_KEPT_SHARE * draft->inliers) {
        model->kind = MODEL_HOMOGRAPHY;
        memcpy(model->matrix, &aligned, sizeof model->matrix);
    } else if (model->kind != MODEL_NONE) {
        model_flag_inliers(views, model, inlier_px, inliers);
    }
}

static motion motion_in(const fitted_model *model)
{
    motion moved;
    memcpy(&moved.rotation, model->rotation, sizeof moved.rotation);
    memcpy(&moved.translation, model->translation, sizeof moved.translation);
    return moved;
}

mat3 model_in_pixels(const matched_views *views, const fitted_model *model, double inlier_px)
{
    mat3 matrix;
    memcpy(&matrix, model->matrix, sizeof matrix);
    if (model->kind != MODEL_ESSENTIAL) return matrix;
    const model_family family = family_of(views, model->kind, inlier_px);
    const motion moved = motion_in(model);
    return motion_model(&family, &moved);
}

void model_flag_inliers(const matched_views *views, const fitted_model *model, double inlier_px,
                        bool *inliers)
{
    const model_family family = family_of(views, model->kind, inlier_px);
    const mat3 matrix = model_in_pixels(views, model, inlier_px);
    const motion moved = motion_in(model);
    flag_inliers(views, &family, &matrix, model->kind == MODEL_ESSENTIAL ? &moved : NULL, inlier_px,
                 inliers);
}
