#include "gpu/planning.h"

enum {
    MAX_L2_PARTS = 16
};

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

static placement plan_hamming(struct batch *batch, const gpu_operands *on)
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

/* A small batch splits its searches further, so that it still fills the device many times over. */
static l2_side plan_l2_side(struct batch *batch, const gpu_operands *on, int side)
{
    const int capacity = on->self->inputs[side]->result.features.capacity;
    const int others = on->self->inputs[1 - side]->result.features.capacity;
    const int columns = max_int(divide_up(capacity, MATCH_TILE_SIDE), 1);
    const int wanted = divide_up(batch->resident_warps / 2, batch->offered_tasks * columns);
    const int parts = clamp_int(min_int(wanted, others / MATCH_TILE_SIDE), 1, MAX_L2_PARTS);
    return (l2_side){
        .set = on->inputs[side]->found,
        .terms = batch_scratch(batch, (size_t)columns * MATCH_TILE_SIDE * sizeof(l2_terms)),
        .found = batch_scratch(batch, (size_t)parts * (size_t)capacity * sizeof(l2_neighbours)),
        .parts = parts,
        .capacity = capacity,
    };
}

static placement plan_l2(struct batch *batch, const gpu_operands *on)
{
    const l2_side a = plan_l2_side(batch, on, 0);
    const l2_side b = plan_l2_side(batch, on, 1);
    const l2_record matcher = {
        .sides = {a, b},
        .rule = on->self->rule,
        .is_partner = batch_scratch(batch, (size_t)b.capacity * sizeof(int)),
        .partners = batch_scratch(batch, (size_t)b.capacity * sizeof(int)),
        .partner_count = batch_scratch(batch, sizeof(int)),
        .matches = batch_result(batch, (size_t)a.capacity * sizeof(match)),
    };
    const void *record = batch_record(batch, &matcher, sizeof matcher);
    const int columns_a = divide_up(a.capacity, MATCH_TILE_SIDE);
    const int columns_b = divide_up(b.capacity, MATCH_TILE_SIDE);
    const bool banded = matcher.rule.band >= 0;
    batch_queue(batch, STAGE_L2_TERMS, record, max_int(columns_a, columns_b), 2);
    batch_queue(batch, banded ? STAGE_L2_FORWARD_BANDED : STAGE_L2_FORWARD, record, columns_a,
                a.parts);
    batch_queue(batch, STAGE_L2_JUDGE, record, columns_a, 1);
    if (matcher.rule.cross_check) {
        batch_queue(batch, banded ? STAGE_L2_REVERSE_BANDED : STAGE_L2_REVERSE, record,
                    min_int(columns_a, columns_b), b.parts);
        batch_queue(batch, STAGE_L2_CROSS_CHECK, record, columns_a, 1);
    }
    return (placement){.matches = matcher.matches};
}

placement plan_match(struct batch *batch, const gpu_operands *on)
{
    if (on->self->rule.guide.kind) batch->used.overflow = OVERFLOW_OTHER;
    return on->self->rule.metric == METRIC_L2 ? plan_l2(batch, on) : plan_hamming(batch, on);
}

placement plan_count_matches(struct batch *batch, const gpu_operands *on)
{
    (void)on;
    batch->used.overflow = OVERFLOW_OTHER;
    return (placement){0};
}
