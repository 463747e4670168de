/* Points and stored features that come as inputs, read within the engine's limits and budget. */
#include "engine/call_types.h"

static void *take_from_job(void *job, size_t bytes, problem *why)
{
    return job_alloc(job, bytes, why);
}

allocator call_allocator(const struct call *call)
{
    return (allocator){take_from_job, call->job};
}

static json_limits limits_of(const struct call *call)
{
    const engine_settings *settings = &call->engine->settings;
    return (json_limits){.bytes = {settings->max_json_bytes, "--max-json-bytes"},
                         .points = {settings->max_points, "--max-points"}};
}

status call_check_point_count(const struct call *call, size_t count, problem *why)
{
    const named_limit points = limits_of(call).points;
    return count <= points.most ? STATUS_OK : refuse_many_points(points, why);
}

status call_check_json(const struct call *call, span content, json_shape shape, json_text *out,
                       problem *why)
{
    const json_limits limits = limits_of(call);
    return json_input_check(content, shape, &limits, call_allocator(call), out, why);
}

status call_read_points(const struct call *call, const call_input *input, features *out,
                        problem *why)
{
    if (input->kind == INPUT_POINTS) {
        const point_input *points = &input->points;
        if (call_check_point_count(call, points->count, why)) return why->code;
        return points_take(points->rows, (int)points->count, points->columns, &call->settings,
                           call_allocator(call), out, why);
    }
    if (input->kind != INPUT_FILE) return refuse_input_kind("points, or their JSON", why);
    json_text text;
    reservation tree;
    if (call_check_json(call, input->file, JSON_LIST, &text, why) ||
        job_reserve(call->job, text.tree_bytes, &tree, why))
        return why->code;
    const status result = points_read(text, &call->settings, call_allocator(call), out, why);
    job_unreserve(call->job, tree);
    return result;
}

status call_read_features(const struct call *call, json_text text, feature_set *out, problem *why)
{
    reservation tree;
    if (job_reserve(call->job, text.tree_bytes, &tree, why)) return why->code;
    const status result = features_read(text, call_allocator(call), out, why);
    job_unreserve(call->job, tree);
    return result;
}
