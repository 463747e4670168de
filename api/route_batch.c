/* POST /v1/batch: a task for each image, and a result or an error for each. */
#include "api/calibration_parts.h"
#include "api/input_results.h"
#include "api/problems.h"
#include "core/text.h"

static status check_corner_limit(const request *self, int images, problem *why)
{
    const int each = self->values.settings.max_corners;
    const size_t most = self->service->limits.max_batch_corners;
    if ((size_t)images * (size_t)each <= most) return STATUS_OK;
    return problem_set(why, STATUS_TOO_LARGE,
                       "%d images with max_corners=%d are past a batch's limit of %zu corners; "
                       "split the batch, lower max_corners, or raise --max-batch-corners",
                       images, each, most);
}

/* What is wrong with one image is its own result. What is wrong with the calibration, or with the
 * server, fails the batch. */
static status prepare_image(input_slot slot, span file, const camera_query *wanted, problem *why)
{
    problem *failure = &slot.item->failure;
    const bool is_image = input_attach_image(slot, file, false, failure) == STATUS_OK;
    if (is_image && input_fix_frame(slot, wanted, failure) == STATUS_OK)
        return input_want_detection(slot, why);
    if (is_image ? failure->code == STATUS_SIZE_MISMATCH : !is_transient(failure->code))
        return STATUS_OK;
    *why = *failure;
    return why->code;
}

static status prepare(request *self, const form *parts, problem *why)
{
    const int images = form_count(parts, "image");
    camera_choice choice;
    if (check_corner_limit(self, images, why) ||
        choose_camera(self, parts, "camera", &choice, why) ||
        request_add_tasks(self, images, 1, why))
        return why->code;
    for (int i = 0, next = 0; i < parts->count; i++)
        if (text_is(parts->parts[i].name, "image") &&
            prepare_image(slot_of(self, next++, 0), parts->parts[i].content, &choice.wanted, why))
            return why->code;
    self->work->finish_on_worker = true;
    return STATUS_OK;
}

typedef struct batch_results {
    const job *work;
    feature_set *sets;
} batch_results;

static void describe_batch(document *doc, const void *subject)
{
    const batch_results *results = subject;
    document_open_list(doc, "results");
    for (int i = 0; i < results->work->task_count; i++) {
        const problem *failure = &results->work->tasks[i].failure;
        document_open_object(doc, NULL);
        if (failure->code) {
            document_open_object(doc, "error");
            describe_problem(doc, failure);
            document_close(doc);
        } else {
            describe_features(doc, &results->sets[i]);
        }
        document_close(doc);
    }
    document_close(doc);
}

static status finish(request *self, problem *why)
{
    job *work = self->work;
    const batch_results results = {
        work, job_alloc(work, (size_t)work->task_count * sizeof(feature_set), why)};
    if (!results.sets) return why->code;
    for (int i = 0; i < work->task_count; i++) {
        const problem *failure = &work->tasks[i].failure;
        if (is_transient(failure->code)) { /* a 200 must depend on the request alone */
            *why = *failure;
            return why->code;
        }
        if (!failure->code && input_results(slot_of(self, i, 0), &results.sets[i], why))
            return why->code;
    }
    return request_reply(self, describe_batch, &results, why);
}

static const form_rules taken = {
    {{"image", .required = true, .repeats = true}, {"camera", .repeats = true}},
    "a multipart form with one or more 'image' parts and perhaps 'camera'",
    NULL,
};

const route_handler batch_route = {"/v1/batch", &taken, prepare, finish};
