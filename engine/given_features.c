/* Points and stored features that come as inputs, read within the engine's limits and budget. */
#include "engine/call_types.h"
#include "formats/features_npz.h"
#include "formats/points.h"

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

status call_read_points(const struct call *call, const call_input *input, const options *describing,
                        features *out, problem *why)
{
    const point_reader reader = {describing, limits_of(call).points, call_allocator(call)};
    if (input->kind == INPUT_POINTS) {
        const point_input *points = &input->points;
        return points_from_rows(&reader, points->rows, points->count, points->columns, out, why);
    }
    if (input->kind != INPUT_FILE) return refuse_input_kind("points, or their JSON or .npy", why);
    if (points_are_binary(input->file)) return points_from_binary(&reader, input->file, out, why);
    json_text text;
    bool is_json = true;
    if (call_check_json(call, input->file, JSON_LIST, &text, why)) return why->code;
    if (points_from_json(&reader, text.bytes, out, &is_json, why) == STATUS_OK) return STATUS_OK;
    reservation tree;
    if (is_json || job_reserve(call->job, text.tree_bytes, &tree, why)) return why->code;
    json_decref(json_input_parse(text, why));
    job_unreserve(call->job, tree);
    return why->code;
}

bool input_is_stored(const call_input *input)
{
    if (input->kind != INPUT_FILE) return input->kind == INPUT_FEATURES;
    return looks_like_json(input->file) || looks_like_npz(input->file);
}

status call_check_stored(const struct call *call, const call_input *input, json_text *text,
                         problem *why)
{
    *text = (json_text){0};
    if (input->kind == INPUT_FEATURES || looks_like_npz(input->file)) return STATUS_OK;
    return call_check_json(call, input->file, JSON_OBJECT_OF_LISTS, text, why);
}

status call_read_stored(const struct call *call, const call_input *input, json_text text,
                        allocator memory, feature_set *out, problem *why)
{
    if (text.tree_bytes) return features_read(text, memory, out, why);
    if (input->kind == INPUT_FILE)
        return features_read_npz(input->file, limits_of(call).points, memory, out, why);
    *out = *input->stored;
    return STATUS_OK;
}
