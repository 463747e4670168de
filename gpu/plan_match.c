#include "gpu/planning.h"

placement plan_recall(struct batch *batch, const gpu_operands *on)
{
    const feature_buffer *stored = &on->self->result.features;
    const features *found = &stored->found;
    const size_t count = (size_t)found->count;
    device_features placed;
    placed.count = batch_record(batch, &found->count, sizeof found->count);
    placed.corners = batch_upload_once(batch, (cache_key){stored->id, CACHED_CORNERS},
                                       found->corners, count * sizeof(keypoint));
    placed.descriptors =
        batch_upload_once(batch, (cache_key){stored->id, CACHED_DESCRIPTORS}, found->descriptors,
                          count * (size_t)stored->descriptor_bytes);
    return (placement){.found = placed};
}

placement plan_match(struct batch *batch, const gpu_operands *on)
{
    const feature_buffer *first = &on->self->inputs[0]->result.features;
    const int most_a = first->capacity;
    const int most_b = on->self->inputs[1]->result.features.capacity;
    const matching *rule = &on->self->rule;
    const match_record matcher = {
        .a = on->inputs[0]->found,
        .b = on->inputs[1]->found,
        .descriptor_bytes = first->descriptor_bytes,
        .band = rule->band,
        .min_disparity = rule->min_disparity,
        .ratio = rule->ratio,
        .cross_check = rule->cross_check,
        .nearest = batch_scratch(batch, (size_t)most_a * sizeof(uint32_t)),
        .second = batch_scratch(batch, (size_t)most_a * sizeof(uint32_t)),
        .nearest_back = batch_scratch(batch, (size_t)most_b * sizeof(uint32_t)),
        .matches = batch_result(batch, (size_t)most_a * sizeof(match)),
    };
    const void *record = batch_record(batch, &matcher, sizeof matcher);
    const int columns = divide_up(most_a, MATCH_TILE_SIDE);
    const int rows = divide_up(most_b, MATCH_TILE_SIDE);
    batch_queue(batch, STAGE_MATCH_CLEAR, record, max_int(columns, rows), 1);
    batch_queue(batch, STAGE_MATCH, record, columns, rows);
    batch_queue(batch, STAGE_MATCH_JUDGE, record, columns, 1);
    return (placement){.matches = matcher.matches};
}
