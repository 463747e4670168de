/* Takes a request from its query string to its route's handler. */
#include "api/calibration_parts.h"
#include "api/json_input.h"
#include "api/request.h"
#include "core/match_math.h"
#include "core/text.h"

#include <stdlib.h>

enum {
    MOST_ORDINARY_PARTS = 2 * MAX_CALIBRATION_FILES + MAX_PART_KINDS,
    /* Each takes some tens of microseconds: to search for boundaries, and to find in the cache. */
    MOST_QUICK_FORM_BYTES = 1 << 20,
    MOST_QUICK_CALIBRATION_BYTES = 16 << 10
};

static const route_handler *const handlers[API_ROUTE_COUNT] = {
    [ROUTE_FEATURES] = &features_route, [ROUTE_BATCH] = &batch_route,
    [ROUTE_IMAGE] = &image_route,       [ROUTE_DENSE] = &dense_route,
    [ROUTE_MATCH] = &match_route,       [ROUTE_STEREO] = &stereo_route,
    [ROUTE_CAMERA] = &camera_route,
};

const char *api_route_path(api_route route)
{
    return handlers[route]->path;
}

status api_create(const api_config *config, api **out, problem *why)
{
    *out = NULL;
    json_input_install();
    api *self = calloc(1, sizeof *self);
    if (!self) return problem_set(why, STATUS_OVERLOADED, "there is no memory to start with");
    self->limits = config->limits;
    self->limits.max_points = min_size(config->limits.max_points, 1U << NEIGHBOUR_INDEX_BITS);
    const camera_cache_config cameras = {
        .folder = config->camera_folder,
        .folder_name = "--cameras",
        .keep_bytes = config->map_cache_bytes,
        .max_text = {config->limits.max_calibration_bytes, "--max-calibration-bytes"},
        .budget =
            camera_allowance_begin(&self->camera_memory, config->map_cache_bytes, config->memory),
    };
    if (camera_cache_create(&cameras, &self->cameras, why)) {
        api_destroy(self);
        return why->code;
    }
    *out = self;
    return STATUS_OK;
}

void api_destroy(api *self)
{
    if (!self) return;
    camera_cache_destroy(self->cameras);
    free(self);
}

void api_list_cameras(api *self, void (*visit)(void *context, const char *name), void *context)
{
    camera_cache_list(self->cameras, visit, context);
}

camera_cache_counts api_count_cameras(api *self)
{
    return camera_cache_count(self->cameras);
}

static bool starts_slowly(const request *self)
{
    return self->route == ROUTE_BATCH || self->route == ROUTE_STEREO ||
           self->route == ROUTE_CAMERA ||
           (self->is_multipart && self->work->body.size > MOST_QUICK_FORM_BYTES);
}

static bool has_slow_parts(const form *parts)
{
    size_t calibration_bytes = 0;
    for (const form_part *part = parts->parts; part < parts->parts + parts->count; part++) {
        if (text_is(part->name, "camera"))
            calibration_bytes += part->content.size;
        else if (text_is(part->name, "points") || looks_like_json(part->content))
            return true;
    }
    return calibration_bytes > MOST_QUICK_CALIBRATION_BYTES;
}

static status read_parts(request *self, form *parts, problem *why)
{
    const span body = self->work->body;
    const form_rules *rules = handlers[self->route]->parts;
    if (body.size == 0 && !rules->kinds[0].required) return STATUS_OK;
    if (body.size == 0)
        return problem_set(why, STATUS_BAD_REQUEST, "the body is empty; send %s", rules->usage);
    if (!self->is_multipart) {
        parts->parts[parts->count++] = (form_part){span_of(rules->bare_part), span_of(""), body};
        return STATUS_OK;
    }
    if (self->route == ROUTE_BATCH) {
        parts->capacity += (int)min_size(self->service->limits.max_batch_images, body.size / 32);
        parts->parts = job_alloc(self->work, (size_t)parts->capacity * sizeof(form_part), why);
        if (!parts->parts) return why->code;
    }
    if (form_read(parts, rules, self->reader, body, why)) return why->code;
    const size_t most_images = self->service->limits.max_batch_images;
    if (self->route == ROUTE_BATCH && (size_t)form_count(parts, "image") > most_images)
        return problem_set(
            why, STATUS_TOO_LARGE,
            "the batch has more than %zu images; split it, or raise --max-batch-images",
            most_images);
    return parts->overflowed ? refuse_many_calibrations(why) : STATUS_OK;
}

static step_result prepare(job *work, bool on_worker, problem *why)
{
    request *self = work->context;
    if (!on_worker && starts_slowly(self)) return STEP_NEEDS_WORKER;
    form_part room[MOST_ORDINARY_PARTS];
    form parts = {.parts = room, .capacity = ARRAY_LEN(room)};
    if (read_parts(self, &parts, why)) return STEP_FAILED;
    if (!on_worker && has_slow_parts(&parts)) return STEP_NEEDS_WORKER;
    self->on_worker = on_worker;
    self->needs_worker = false;
    if (handlers[self->route]->prepare(self, &parts, why) == STATUS_OK) return STEP_DONE;
    return self->needs_worker ? STEP_NEEDS_WORKER : STEP_FAILED;
}

static status finish(job *work, problem *why)
{
    request *self = work->context;
    const route_handler *handler = handlers[self->route];
    return handler->finish ? handler->finish(self, why) : STATUS_OK;
}

static void release(job *work)
{
    const request *self = work->context;
    for (int i = 0; self->views && i < work->task_count; i++)
        for (int input = 0; input < MAX_TASK_INPUTS; input++)
            camera_view_release(self->views[i][input]);
}

static status begin_body(request *self, const char *content_type, problem *why)
{
    self->is_multipart = is_multipart(content_type);
    if (self->is_multipart) return multipart_begin(&self->reader, content_type, why);
    const route_handler *handler = handlers[self->route];
    if (handler->parts->bare_part) return STATUS_OK;
    return problem_set(why, STATUS_BAD_REQUEST,
                       "%s takes multipart/form-data, as curl -F sends it; send %s", handler->path,
                       handler->parts->usage);
}

status api_begin(api *self, const api_request *source, job *work, problem *why)
{
    static const job_steps steps = {prepare, finish, release};
    request *context = job_alloc(work, sizeof *context, why);
    if (!context) return why->code;
    *context = (request){.work = work, .service = self, .route = source->route};
    if (parameters_read(&context->values, source, why) ||
        begin_body(context, source->content_type, why))
        return why->code;
    work->steps = &steps;
    work->context = context;
    work->timeout_ms = context->values.timeout_ms;
    return STATUS_OK;
}
