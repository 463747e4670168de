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
    matching rule =
        matching_rule(&call->settings, stored ? stored->descriptor : call->settings.descriptor);
    rule.band = band;
    rule.min_disparity = min_disparity;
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

status pair_collect_sides(struct call *call, pair_result *out, problem *why)
{
    if (call_check_outcome(call, why) ||
        frame_collect_features(&call->frames[0], &out->sides[0], why))
        return why->code;
    return frame_collect_features(&call->frames[1], &out->sides[1], why);
}

status pair_list_matches(const struct call *call, const match *matches, pair_result *out,
                         problem *why)
{
    return list_matches(call, matches, out->sides[0].found.count, &out->matched, why);
}
