#include "gpu/planning.h"

enum {
    MAX_L2_PARTS = 16,
    BROAD_SHARE = 16 /* about one corner in so many is near an epipole that is in view */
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

static int capacity_of(const gpu_operands *on, int side)
{
    return on->self->inputs[side]->result.features.capacity;
}

static int descriptor_bytes_of(const gpu_operands *on)
{
    return on->self->inputs[0]->result.features.descriptor_bytes;
}

static int tiles_for(int corners)
{
    return divide_up(corners, MATCH_TILE_SIDE);
}

static void *take_array(struct batch *batch, int count, size_t size)
{
    return batch_scratch(batch, (size_t)count * size);
}

static match *take_matches(struct batch *batch, const gpu_operands *on)
{
    return batch_result(batch, (size_t)capacity_of(on, 0) * sizeof(match));
}

static placement placed_matches(const gpu_operands *on, const match *matches)
{
    return (placement){.matches = matches, .matched = {on->inputs[0]->found, on->inputs[1]->found}};
}

/* A small batch splits its searches into parts, so that it still fills the device many times over.
 * The other tasks are taken to be like this one. */
static int parts_to_fill(const struct batch *batch, const gpu_operands *on, int columns)
{
    int searches = 0;
    for (int i = 0; i < on->task->count; i++)
        searches += on->task->operations[i].kind == OPERATION_MATCH;
    const int blocks = batch->offered_tasks * searches * columns;
    return divide_up(batch->resident_warps / 2, max_int(blocks, 1));
}

static placement plan_hamming(struct batch *batch, const gpu_operands *on)
{
    const int most_a = capacity_of(on, 0);
    const int most_b = capacity_of(on, 1);
    const match_record matcher = {
        .a = on->inputs[0]->found,
        .b = on->inputs[1]->found,
        .descriptor_bytes = descriptor_bytes_of(on),
        .ratio = on->self->rule.ratio,
        .cross_check = on->self->rule.cross_check,
        .nearest = take_array(batch, most_a, sizeof(uint32_t)),
        .second = take_array(batch, most_a, sizeof(uint32_t)),
        .nearest_back = take_array(batch, most_b, sizeof(uint32_t)),
        .matches = take_matches(batch, on),
    };
    const void *record = batch_record(batch, &matcher, sizeof matcher);
    const int columns = tiles_for(most_a);
    const int rows = tiles_for(most_b);
    batch_queue(batch, STAGE_MATCH_CLEAR, record, max_int(columns, rows), 1);
    batch_queue(batch, STAGE_MATCH, record, columns, rows);
    batch_queue(batch, STAGE_MATCH_JUDGE, record, columns, 1);
    return placed_matches(on, matcher.matches);
}

static l2_terms *take_terms(struct batch *batch, int corners)
{
    return take_array(batch, tiles_for(corners) * MATCH_TILE_SIDE, sizeof(l2_terms));
}

static l2_set plan_l2_set(struct batch *batch, const gpu_operands *on, int side, bool has_claims)
{
    const int capacity = capacity_of(on, side);
    const l2_set set = {on->inputs[side]->found, take_terms(batch, capacity),
                        has_claims ? take_array(batch, capacity, sizeof(l2_claims)) : NULL};
    batch_queue(batch, STAGE_L2_TERMS, batch_record(batch, &set, sizeof set), tiles_for(capacity),
                1);
    return set;
}

static l2_results plan_l2_results(struct batch *batch, const gpu_operands *on, int side)
{
    const int capacity = capacity_of(on, side);
    const int wanted = parts_to_fill(batch, on, tiles_for(capacity));
    const int parts =
        clamp_int(min_int(wanted, capacity_of(on, 1 - side) / MATCH_TILE_SIDE), 1, MAX_L2_PARTS);
    return (l2_results){take_array(batch, parts * capacity, sizeof(best_two)), parts, capacity};
}

static l2_reverse plan_l2_reverse(struct batch *batch, const gpu_operands *on)
{
    const int rivals = capacity_of(on, 0);
    const int partners = min_int(rivals, capacity_of(on, 1));
    return (l2_reverse){
        .rival_counts = batch_record(batch, NULL, L2_LEVELS * sizeof(int)),
        .partner_counts = batch_record(batch, NULL, L2_LEVELS * sizeof(int)),
        .partner_total = take_array(batch, 1, sizeof(int)),
        .rival_slots = take_array(batch, rivals, sizeof(l2_slot)),
        .partner_slots = take_array(batch, rivals, sizeof(l2_slot)),
        .rival_places = take_array(batch, rivals, sizeof(int)),
        .rival_descriptors = take_array(batch, rivals, L2_BYTES),
        .rival_terms = take_terms(batch, rivals),
        .partners = take_array(batch, partners, sizeof(int)),
        .rivals_needed = take_array(batch, partners, sizeof(int)),
        .results = plan_l2_results(batch, on, 1),
    };
}

static placement plan_l2(struct batch *batch, const gpu_operands *on)
{
    const matching *rule = &on->self->rule;
    const l2_record matcher = {
        .a = plan_l2_set(batch, on, 0, false),
        .b = plan_l2_set(batch, on, 1, rule->cross_check),
        .ratio = rule->ratio,
        .cross_check = rule->cross_check,
        .forward = plan_l2_results(batch, on, 0),
        .reverse = rule->cross_check ? plan_l2_reverse(batch, on) : (l2_reverse){0},
        .matches = take_matches(batch, on),
    };
    const void *record = batch_record(batch, &matcher, sizeof matcher);
    const int columns = tiles_for(capacity_of(on, 0));
    batch_queue(batch, STAGE_L2_FORWARD, record, columns, matcher.forward.parts);
    batch_queue(batch, STAGE_L2_JUDGE, record, columns, 1);
    if (rule->cross_check) {
        batch_queue(batch, STAGE_L2_GATHER, record, columns, 1);
        batch_queue(batch, STAGE_L2_REVERSE, record,
                    min_int(columns, tiles_for(capacity_of(on, 1))), matcher.reverse.results.parts);
        batch_queue(batch, STAGE_L2_CROSS_CHECK, record, columns, 1);
    }
    return placed_matches(on, matcher.matches);
}

static gated_side plan_gated_side(struct batch *batch, const gpu_operands *on, int side)
{
    return (gated_side){
        .found = on->inputs[side]->found,
        .buckets = take_array(batch, capacity_of(on, side), sizeof(int16_t)),
        .starts = take_array(batch, SWEEP_BUCKETS + 2, sizeof(int)),
        .best = take_array(batch, capacity_of(on, side), sizeof(shared_best)),
    };
}

/* Queues the search's columns from matcher->first_column up to `end`. */
static void queue_gated_search(struct batch *batch, const gated_record *matcher, int end)
{
    batch_queue(batch, matcher->rule.metric == METRIC_L2 ? STAGE_GATED_L2 : STAGE_GATED_HAMMING,
                batch_record(batch, matcher, sizeof *matcher), end - matcher->first_column,
                matcher->parts);
}

/* The list of b begins with the broad ranges. They get more parts, or they would end last. */
static void plan_gated_search(struct batch *batch, const gpu_operands *on, gated_record matcher)
{
    const int columns = divide_up(capacity_of(on, 1), GATED_TILE_CORNERS);
    const int most_chunks = max_int(capacity_of(on, 0) / WARP, 1);
    const int parts = clamp_int(parts_to_fill(batch, on, columns) / 2, 1, 4 + most_chunks / 64);
    if (matcher.sweep.gate.kind == GATE_LINE) {
        matcher.parts = min_int(BROAD_SHARE * parts, divide_up(most_chunks, 4));
        queue_gated_search(batch, &matcher, divide_up(columns, BROAD_SHARE));
        matcher.first_column = divide_up(columns, BROAD_SHARE);
    }
    matcher.parts = parts;
    queue_gated_search(batch, &matcher, columns);
}

static placement plan_gated(struct batch *batch, const gpu_operands *on)
{
    const matching *rule = &on->self->rule;
    const int most_a = capacity_of(on, 0);
    const gated_record matcher = {
        .sides = {plan_gated_side(batch, on, 0), plan_gated_side(batch, on, 1)},
        .list_a = take_array(batch, most_a, sizeof(swept_a)),
        .list_b = take_array(batch, capacity_of(on, 1), sizeof(swept_b)),
        .rule = *rule,
        .sweep = sweep_for(rule),
        .descriptor_bytes = descriptor_bytes_of(on),
        .matches = take_matches(batch, on),
    };
    const void *record = batch_record(batch, &matcher, sizeof matcher);
    batch_queue(batch, STAGE_GATED_ORDER, record, 1, 2);
    plan_gated_search(batch, on, matcher);
    batch_queue(batch, STAGE_GATED_JUDGE, record, tiles_for(most_a), 1);
    return placed_matches(on, matcher.matches);
}

placement plan_match(struct batch *batch, const gpu_operands *on)
{
    if (gate_of(&on->self->rule).kind != GATE_OPEN) return plan_gated(batch, on);
    return on->self->rule.metric == METRIC_L2 ? plan_l2(batch, on) : plan_hamming(batch, on);
}

placement plan_count_matches(struct batch *batch, const gpu_operands *on)
{
    const matching *rule = &on->self->rule;
    const bool is_l2 = rule->metric == METRIC_L2;
    const int rows = preview_count(on->self->inputs[0]);
    const int columns = preview_count(on->self->inputs[1]);
    const count_record counter = {
        .a = is_l2 ? plan_l2_set(batch, on, 0, false) : (l2_set){.found = on->inputs[0]->found},
        .b = is_l2 ? plan_l2_set(batch, on, 1, false) : (l2_set){.found = on->inputs[1]->found},
        .descriptor_bytes = descriptor_bytes_of(on),
        .columns = columns,
        .ratio = rule->ratio,
        .cross_check = rule->cross_check,
        .counts = batch_result(batch, (size_t)rows * (size_t)columns * sizeof(uint16_t)),
    };
    batch_queue(batch, is_l2 ? STAGE_PREVIEWS_L2 : STAGE_PREVIEWS_HAMMING,
                batch_record(batch, &counter, sizeof counter), columns, rows);
    return (placement){.match_counts = counter.counts};
}
