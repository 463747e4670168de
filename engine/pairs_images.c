/* Gets the features of each image of a call for pairs: by reading them, or by finding them. */
#include "core/cancel.h"
#include "engine/pairs.h"

enum {
    /* Of the device's budget. It is half of what a device keeps, so that nothing is pushed out. */
    UPLOADED_SHARE = 16
};

/* A lack of memory is not the file's fault, whatever status it has. */
static void *take_or_fail_call(void *own_task, size_t bytes, problem *why)
{
    const job_task *entry = own_task;
    pairs_work *work = ((const pairs_image *)entry->context)->work;
    void *taken = job_alloc(work->call->job, bytes, why);
    if (!taken) pairs_fail(work, entry);
    return taken;
}

/* JSON takes two turns, because the first tells how much memory the second must wait for. */
static bool read_stored(job_task *entry)
{
    pairs_image *self = entry->context;
    const struct call *call = self->work->call;
    if (!entry->follow_up_bytes) {
        if (call_check_stored(call, self->input, &self->text, &entry->failure)) return false;
        entry->follow_up_bytes = self->text.tree_bytes;
        if (entry->follow_up_bytes) return true;
    }
    call_read_stored(call, self->input, self->text, (allocator){take_or_fail_call, entry},
                     &self->result->found, &entry->failure);
    return false;
}

status pairs_read_stored(pairs_work *work, problem *why)
{
    struct job *job = work->call->job;
    if (job_add_tasks(job, work->image_count, why)) return why->code;
    for (int i = 0; i < work->image_count; i++) {
        job->tasks[i].context = &work->images[i];
        if (work->images[i].result->was_stored) job->tasks[i].follow_up = read_stored;
    }
    return STATUS_OK;
}

void pairs_note_failures(pairs_work *work)
{
    const job_task *tasks = work->call->job->tasks;
    for (int i = 0; i < work->image_count; i++)
        if (tasks[i].failure.code != STATUS_OK) work->images[i].result->failure = &tasks[i].failure;
}

static const pairs_image *first_stored(const pairs_work *work)
{
    for (const pairs_image *one = work->images; one < work->images + work->image_count; one++)
        if (one->result->was_stored && !one->result->failure) return one;
    return NULL;
}

/* Images follow the first stored features, as far as the options leave that open. */
static void settle_descriptor(pairs_work *work, const pairs_image *leader)
{
    options *settings = &work->call->settings;
    const feature_set *stored = leader ? &leader->result->found : NULL;
    if (stored && stored->descriptor != DESCRIPTOR_ORB)
        options_follow(settings, CALL_PAIRS, stored);
    work->descriptor = stored ? stored->descriptor : settings->descriptor;
    work->descriptor_bytes = stored ? stored->descriptor_bytes : settings->descriptor_bytes;
}

/* Nothing says which of two kinds is the wrong one, so this fails the call. */
static status check_descriptor(const pairs_image *self, const pairs_image *leader, problem *why)
{
    const pairs_work *work = self->work;
    const options *settings = &work->call->settings;
    const feature_set *stored = self->planned->stored;
    const descriptor_kind kind = stored ? stored->descriptor : settings->descriptor;
    const int bytes = stored ? stored->descriptor_bytes : settings->descriptor_bytes;
    if (kind == work->descriptor && bytes == work->descriptor_bytes) return STATUS_OK;
    return problem_set(why, STATUS_BAD_REQUEST,
                       "image %td has %d-byte %s descriptors, but image %td has %d-byte %s ones; "
                       "use the same detector, descriptor and descriptor_bytes for all",
                       leader - work->images, work->descriptor_bytes,
                       descriptor_name(work->descriptor), self - work->images, bytes,
                       descriptor_name(kind));
}

/* Of so many bytes for each image. Otherwise the first batches of all lanes would each bring their
 * own copy. */
static bool is_worth_uploading(const pairs_work *work, size_t bytes)
{
    const backend *device = work->call->engine->device;
    return device && pairs_may_be_matched(work) &&
           bytes * (size_t)work->image_count <= device->device_bytes / UPLOADED_SHARE;
}

static bool make_view(job_task *entry)
{
    pairs_image *self = entry->context;
    feature_set *set = &self->result->found;
    const bool is_stored = self->result->was_stored;
    if ((!is_stored && frame_collect_features(self->planned, set, &entry->failure)) ||
        model_view_of(self->planned, set, &self->view, &entry->failure))
        return pairs_fail(self->work, entry);
    if (self->work->previews.count) preview_fill(self);
    const struct call *call = self->work->call;
    if (call->count_step) call->count_step("photos", self->work->image_count);
    const bool is_on_device = !is_stored && self->view.id;
    if (!self->view.id) self->view.id = new_features_id();
    const size_t bytes = (size_t)self->view.found.count * (size_t)self->view.descriptor_bytes;
    if (is_on_device || !is_worth_uploading(self->work, bytes)) return false;
    task_clear(&entry->task);
    task_recall_view(&entry->task, &self->view);
    entry->follow_up = NULL;
    return true;
}

static status keep_picture(pairs_image *self, problem *why)
{
    const size_t bytes = image_bytes(&frame_before_upsampling(self->planned)->result.picture);
    return model_view_keep_picture(self->planned, is_worth_uploading(self->work, 2 * bytes),
                                   &self->view, why);
}

/* As a batch does it: a bad file or a wrong size is the image's own failure. */
static status plan_image(pairs_image *self, const camera_query *wanted, bool keeps_picture,
                         problem *why)
{
    frame *planned = self->planned;
    problem *failure = &planned->entry->failure;
    if (self->result->was_stored) {
        planned->stored = &self->result->found;
    } else {
        if (frame_plan_among_many(planned, self->input, wanted, why)) return why->code;
        if (failure->code) return STATUS_OK;
        if (keeps_picture && keep_picture(self, why)) return why->code;
    }
    if (planned->call->settings.model != MODEL_ESSENTIAL) return STATUS_OK;
    if (!frame_calibrate(planned, *wanted, failure) || failure->code == STATUS_SIZE_MISMATCH)
        return STATUS_OK;
    *why = *failure;
    return why->code;
}

static status choose_camera_of(const pairs_image *self, camera_choice *out, problem *why)
{
    const struct call *call = self->work->call;
    if (self->camera ? choose_own_camera(call, self->camera, out, why)
                     : choose_camera(call, "camera", out, why))
        return why->code;
    return call->settings.model == MODEL_ESSENTIAL ? check_calibrated(&out->wanted, why)
                                                   : STATUS_OK;
}

status pairs_find_features(pairs_work *work, problem *why)
{
    struct call *call = work->call;
    const pairs_image *leader = first_stored(work);
    settle_descriptor(work, leader);
    if (!model_moves_corners(&call->settings)) call->keeps_on_device = true;
    const bool aligns = call->settings.model == MODEL_HOMOGRAPHY;
    camera_choice choice;
    if (call_add_frames(call, work->image_count, 1, why) || previews_allocate(work, why))
        return why->code;
    for (int i = 0; i < work->image_count; i++) {
        pairs_image *one = &work->images[i];
        one->planned = &call->frames[i];
        job_task *entry = one->planned->entry;
        if ((i == 0 || one->camera) && choose_camera_of(one, &choice, why)) return why->code;
        if (one->result->failure) continue;
        if (check_cancelled(why) || plan_image(one, &choice.wanted, aligns, why) ||
            (!entry->failure.code && check_descriptor(one, leader, why)))
            return why->code;
        entry->follow_up = make_view;
        entry->context = one;
    }
    return STATUS_OK;
}
