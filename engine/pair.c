#include "engine/pair.h"

status pair_begin(struct call *call, const char *first, const char *second, problem *why)
{
    if (call_add_frames(call, 1, 2, why)) return why->code;
    call->frames[0].name = first;
    call->frames[1].name = second;
    return STATUS_OK;
}

status pair_load(frame *side, problem *why)
{
    if (frame_load(side, call_find_input(side->call, side->name), false, why))
        return blame_part(why, side->name);
    return STATUS_OK;
}

status pair_find_features(frame *side, const camera_query *wanted, bool keep_picture, problem *why)
{
    if (frame_prepare(side, wanted, why))
        return why->code == STATUS_SIZE_MISMATCH ? blame_part(why, side->name) : why->code;
    if (keep_picture && frame_keep_picture(side, why)) return why->code;
    return frame_find_features(side, why);
}

status pair_add_matching(struct call *call, int index, float band, float min_disparity,
                         problem *why)
{
    const operation *a = call->frames[0].found;
    const operation *b = call->frames[1].found;
    const size_t capacity = (size_t)a->result.features.capacity;
    match *room = job_alloc(call->job, capacity * sizeof(match), why);
    if (!room) return why->code;
    const feature_set *stored = call->frames[0].stored;
    const options *settings = &call->settings;
    const matching rule = {
        band, min_disparity, settings->ratio, settings->cross_check,
        .metric = DESCRIPTORS[stored ? stored->descriptor : settings->descriptor].metric};
    call->matchings[index] = task_match(&call->job->tasks[0].task, a, b, rule, room);
    call_expect_corners(call, capacity + (size_t)b->result.features.capacity);
    return STATUS_OK;
}

static image picture_of(const frame *side)
{
    return side->prepared ? side->prepared->result.picture : (image){0};
}

matched_views pair_views(const struct call *call, int index)
{
    return (matched_views){
        .a = &call->frames[0].found->result.features.found,
        .b = &call->frames[1].found->result.features.found,
        .matches = call->matchings[index]->result.matches,
        .picture_a = picture_of(&call->frames[0]),
        .picture_b = picture_of(&call->frames[1]),
        .upsample = call->settings.upsample,
    };
}

status pair_collect(struct call *call, pair_result *out, problem *why)
{
    if (call_check_outcome(call, why) ||
        frame_collect_features(&call->frames[0], &out->sides[0], why) ||
        frame_collect_features(&call->frames[1], &out->sides[1], why))
        return why->code;
    const matched_views views = pair_views(call, 0);
    out->count = matched_count(&views);
    out->indices =
        job_alloc(call->job, (size_t)out->count * (sizeof *out->indices + sizeof(int32_t)), why);
    if (!out->indices) return why->code;
    out->distances = (int32_t *)(out->indices + out->count);
    for (int i = 0, next = 0; next < out->count; i++) {
        if (views.matches[i].partner < 0) continue;
        out->indices[next][0] = i;
        out->indices[next][1] = views.matches[i].partner;
        out->distances[next++] = views.matches[i].distance;
    }
    return STATUS_OK;
}
