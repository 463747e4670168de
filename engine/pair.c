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

status pair_find_features(frame *side, const camera_query *wanted, problem *why)
{
    if (frame_prepare(side, wanted, why))
        return why->code == STATUS_SIZE_MISMATCH ? blame_part(why, side->name) : why->code;
    return frame_find_features(side, why);
}

matching pair_rule(const struct call *call)
{
    const feature_set *stored = call->frames[0].stored;
    return matching_rule(&call->settings, stored ? stored->descriptor : call->settings.descriptor);
}

const operation *pair_add_matching(struct call *call, matching rule, problem *why)
{
    const operation *a = call->frames[0].found;
    const operation *b = call->frames[1].found;
    const size_t capacity = (size_t)a->result.features.capacity;
    match *room = job_alloc(call->job, capacity * sizeof(match), why);
    if (!room) return NULL;
    call_expect_corners(call, capacity + (size_t)b->result.features.capacity);
    return task_match(&call->job->tasks[0].task, a, b, rule, room);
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
