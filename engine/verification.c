#include "engine/verification.h"

#include "camera/camera_files.h"
#include "core/cancel.h"
#include "fitting/point_pairs.h"

static status refuse_lookup_maps(problem *why)
{
    return problem_set(why, STATUS_BAD_REQUEST,
                       "model=essential needs a focal length and a principal point, which lookup "
                       "maps do not give; send a calibration file, or use model=fundamental");
}

status check_calibrated(const camera_query *wanted, problem *why)
{
    if (has_camera(wanted))
        return camera_files_are_maps(wanted) ? refuse_lookup_maps(why) : STATUS_OK;
    return problem_set(why, STATUS_BAD_REQUEST,
                       "model=essential needs a calibration; send one 'camera' part for all "
                       "images or one for each, or name one with camera=NAME");
}

status frame_calibrate(frame *self, camera_query wanted, problem *why)
{
    /* Stored features have no picture to undistort, so they need only the lens and no map. */
    if (self->stored) {
        wanted.points_only = true;
        if (self->stored->width && self->stored->height) {
            wanted.width = self->stored->width;
            wanted.height = self->stored->height;
        }
        if (call_hold_view(self->call, &wanted, &self->view, why)) return why->code;
    }
    mat3 matrix;
    return camera_view_matrix(self->view, &matrix) ? STATUS_OK : refuse_lookup_maps(why);
}

static bool undistorts_for_fit(const options *settings)
{
    return settings->model == MODEL_ESSENTIAL && settings->undistort_points;
}

bool model_moves_corners(const options *settings)
{
    return settings->guided || undistorts_for_fit(settings);
}

/* It starts from the printed position, so that features stored as JSON give the same. */
static keypoint moved_corner(const frame *from, keypoint corner)
{
    vec2 point = printed_position(&corner);
    if (undistorts_for_fit(&from->call->settings) &&
        !camera_view_undistort_point(from->view, point, &point))
        point = (vec2){NAN, NAN};
    corner.x = (float)point.x;
    corner.y = (float)point.y;
    return corner;
}

status model_view_keep_picture(frame *from, bool stays_on_device, model_view *out, problem *why)
{
    if (frame_keep_twin(from, &out->picture, why)) return why->code;
    out->pyramid_id = new_features_id();
    if (stays_on_device)
        task_build_pyramid(&from->entry->task, frame_before_upsampling(from), PATCH_TRACKING,
                           out->pyramid_id);
    return STATUS_OK;
}

status model_view_of(const frame *from, const feature_set *set, model_view *out, problem *why)
{
    const options *settings = &from->call->settings;
    out->found = set->found;
    out->descriptor = set->descriptor;
    out->descriptor_bytes = set->descriptor_bytes;
    out->id = set->id;
    if (settings->model == MODEL_ESSENTIAL) camera_view_matrix(from->view, &out->camera);
    if (!model_moves_corners(settings)) return STATUS_OK;

    out->id = 0;
    out->found.corners =
        job_alloc(from->call->job, (size_t)set->found.count * sizeof(keypoint), why);
    if (!out->found.corners) return why->code;
    for (int i = 0; i < set->found.count && !cancelled(); i++)
        out->found.corners[i] = moved_corner(from, set->found.corners[i]);
    return check_cancelled(why);
}

matching matching_rule(const options *settings, descriptor_kind descriptor)
{
    return (matching){.band = -1,
                      .ratio = settings->ratio,
                      .cross_check = settings->cross_check,
                      .metric = DESCRIPTORS[descriptor].metric};
}

operation *task_recall_view(struct task *task, const model_view *view)
{
    return task_recall(task, view->found, view->descriptor_bytes, view->id);
}

static matched_views matched_by(const verification *self, const match *matches)
{
    const model_view *a = self->views[0], *b = self->views[1];
    return (matched_views){.a = &a->found,
                           .b = &b->found,
                           .matches = matches,
                           .camera_a = a->camera,
                           .camera_b = b->camera};
}

static status fit(verification *self, problem *why)
{
    const struct call *call = self->call;
    const matched_views views = matched_by(self, self->matches);
    reservation fitter;
    if (job_reserve(call->job, model_fit_memory(matched_count(&views)), &fitter, why))
        return why->code;
    const status result =
        model_fit_with_draft(&views, call->settings.model, call->settings.inlier_px, &self->model,
                             self->inliers, &self->draft, why);
    job_unreserve(call->job, fitter);
    return result;
}

static bool wants_patches(const verification *self)
{
    return self->draft.inliers && self->views[0]->picture.width && self->views[1]->picture.width;
}

/* NULL on failure. */
static const operation *add_pyramid(const verification *self, const model_view *of,
                                    struct task *task, problem *why)
{
    const bool is_last_use = !call_takes_many_images(self->call);
    if (!of->repeated)
        return task_recall_pyramid(task, of->picture, PATCH_TRACKING, of->pyramid_id, is_last_use);
    if (frame_repeat(of->repeated, why)) return NULL;
    return task_build_pyramid(task, of->repeated->prepared, PATCH_TRACKING, 0);
}

static status plan_patches(const verification *self, struct task *task, problem *why)
{
    const image pictures[2] = {self->views[0]->picture, self->views[1]->picture};
    patch_set *patches = self->patches;
    patches_choose(&self->views[0]->found, pictures, &self->draft.model, patches);
    const operation *pyramids[2];
    for (int side = 0; side < 2; side++) {
        pyramids[side] = add_pyramid(self, self->views[side], task, why);
        if (!pyramids[side]) return why->code;
    }
    for (int side = 0; side < 2; side++)
        task_track(task, pyramids[side], pyramids[!side], NULL, PATCH_TRACKING,
                   patch_starts(&patches->from[side]), patches->from[side].ends);
    return STATUS_OK;
}

static void align(verification *self)
{
    const matched_views views = matched_by(self, self->matches);
    model_align(&views, &self->draft, self->patches, self->call->settings.inlier_px, &self->model,
                self->inliers);
}

static void plan_guided(const verification *self, struct task *task)
{
    const options *settings = &self->call->settings;
    const matched_views views = matched_by(self, self->matches);
    const mat3 model = model_in_pixels(&views, &self->model, settings->inlier_px);
    matching rule = matching_rule(settings, self->views[0]->descriptor);
    rule.guide.kind = self->model.kind == MODEL_HOMOGRAPHY ? GUIDE_HOMOGRAPHY : GUIDE_EPIPOLAR;
    rule.guide.max_px = (float)settings->inlier_px;
    for (int i = 0; i < 9; i++)
        rule.guide.matrix[i] = (float)model.at[i / 3][i % 3];
    const operation *a = task_recall_view(task, self->views[0]);
    task_match(task, a, task_recall_view(task, self->views[1]), rule, self->guided);
}

/* A lone candidate passes every test, however unlike it is, and Hamming distances have no limit of
 * their own. So a new match may differ in a quarter of its bits at most. */
static void drop_distant_matches(verification *self)
{
    const model_view *a = self->views[0];
    for (int i = 0; i < a->found.count; i++)
        if (self->guided[i].distance > 2 * a->descriptor_bytes &&
            self->guided[i].partner != self->matches[i].partner)
            self->guided[i] = (match){-1, 0};
}

static void settle_guided(verification *self)
{
    if (DESCRIPTORS[self->views[0]->descriptor].metric == METRIC_HAMMING)
        drop_distant_matches(self);
    const matched_views views = matched_by(self, self->guided);
    model_flag_inliers(&views, &self->model, self->call->settings.inlier_px, self->inliers);
}

static size_t patch_bytes(const options *settings)
{
    return settings->model == MODEL_HOMOGRAPHY ? sizeof(patch_set) : 0;
}

size_t verification_bytes(const options *settings, size_t corners)
{
    return patch_bytes(settings) +
           corners * ((settings->guided ? sizeof(match) : 0) + sizeof(bool));
}

verification verification_in(void *room, struct call *call, size_t corners)
{
    const options *settings = &call->settings;
    match *guided = (match *)((uint8_t *)room + patch_bytes(settings));
    return (verification){call, .inliers = (bool *)(guided + (settings->guided ? corners : 0)),
                          .patches = patch_bytes(settings) ? room : NULL,
                          .guided = settings->guided ? guided : NULL};
}

status verification_advance(verification *self, struct task *task, problem *why)
{
    const verification_step done = self->step;
    task_clear(task);
    self->step = AFTER_MATCHING;
    if (self->call->settings.model == MODEL_NONE) return STATUS_OK;
    if (done == AFTER_GUIDED_MATCHING) {
        settle_guided(self);
        return STATUS_OK;
    }
    if (done == AFTER_PATCHES)
        align(self);
    else if (fit(self, why))
        return why->code;

    if (done == AFTER_MATCHING && wants_patches(self)) {
        self->step = AFTER_PATCHES;
        return plan_patches(self, task, why);
    }
    if (self->guided && self->model.kind != MODEL_NONE) {
        self->step = AFTER_GUIDED_MATCHING;
        plan_guided(self, task);
    }
    return STATUS_OK;
}

status list_matches(const struct call *call, const match *matches, int corners, match_list *out,
                    problem *why)
{
    int count = 0;
    for (int i = 0; i < corners; i++)
        count += matches[i].partner >= 0;
    int32_t(*indices)[2] =
        job_alloc(call->job, (size_t)count * (sizeof *indices + sizeof(int32_t)), why);
    if (!indices) return why->code;
    int32_t *distances = (int32_t *)(indices + count);
    /* Which corners match is as good as random, so the loop has no branch on it. */
    for (int i = 0, next = 0; next < count; i++) {
        indices[next][0] = i;
        indices[next][1] = matches[i].partner;
        distances[next] = matches[i].distance;
        next += matches[i].partner >= 0;
    }
    *out = (match_list){count, indices, distances};
    return STATUS_OK;
}
