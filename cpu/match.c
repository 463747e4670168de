/* Brute-force Hamming matching. */
#include "core/cancel.h"
#include "cpu/match_order.h"
#include "cpu/operations.h"

enum {
    GATED_BLOCK = 64 /* a smaller block has a shorter span */
};

void match_row_c(match_block *block, const match_query *query, const match_gate *gate,
                 neighbours *best)
{
    for (int i = 0; i < block->count; i++) {
        if (block->index[i] == NO_NEIGHBOUR ||
            !gate_allows(*gate, query->expected, block->x[i], block->y[i]))
            continue;
        int distance = 0;
        for (int word = 0; word < block->word_count; word++)
            distance += __builtin_popcount(query->words[word] ^ block->words[word][i]);
        neighbours_add(best, neighbour_key(distance, (int)block->index[i]));
        const uint32_t back = neighbour_key(distance, query->index);
        if (back < block->nearest_back[i]) block->nearest_back[i] = back;
    }
}

static match_query query_for(const corner_list *list, int place, const matching *rule, int bytes)
{
    const keypoint *corner = listed_corner(list, place);
    match_query query = {.expected = locus_of(rule, corner->x, corner->y),
                         .index = listed_index(list, place)};
    memcpy(query.words, list->set->descriptors + (ptrdiff_t)query.index * bytes, (size_t)bytes);
    return query;
}

/* The last corner is repeated as padding. */
static void fill_block(match_block *block, const corner_list *list, int first, int count, int bytes)
{
    block->count = (int)round_up((size_t)count, ROW_PADDING);
    block->word_count = bytes / (int)sizeof(uint32_t);
    for (int i = 0; i < block->count; i++) {
        const int index = listed_index(list, first + min_int(i, count - 1));
        const uint8_t *descriptor = list->set->descriptors + (ptrdiff_t)index * bytes;
        for (int word = 0; word < block->word_count; word++)
            memcpy(&block->words[word][i], descriptor + word * sizeof(uint32_t), sizeof(uint32_t));
        block->x[i] = list->set->corners[index].x;
        block->y[i] = list->set->corners[index].y;
        block->index[i] = i < count ? (uint32_t)index : NO_NEIGHBOUR;
        block->nearest_back[i] = NO_NEIGHBOUR;
    }
}

static void match_hamming(const cpu_operands *on, arena *scratch)
{
    const feature_buffer *first_set = &on->self->inputs[0]->result.features;
    const feature_buffer *second_set = &on->self->inputs[1]->result.features;
    match_block *block = arena_take(scratch, 1, sizeof *block);
    neighbours *best = arena_take(scratch, (size_t)first_set->capacity, sizeof *best);
    uint32_t *nearest_back = arena_take(scratch, (size_t)second_set->capacity, sizeof(uint32_t));
    const match_order order = order_corners(on->self, scratch);
    if (!scratch->memory) return;

    const matching *rule = &on->self->rule;
    const match_gate *gate = &order.sweep.gate;
    const int bytes = first_set->descriptor_bytes;
    const int block_size = gate->kind == GATE_OPEN ? MATCH_BLOCK : GATED_BLOCK;
    for (int i = 0; i < first_set->found.count; i++)
        best[i] = (neighbours){NO_NEIGHBOUR, NO_NEIGHBOUR};
    for (int first = 0; first < order.b.count; first += block_size) {
        const int count = min_int(block_size, order.b.count - first);
        const sweep_span swept = span_for_block(&order, first, first + count);
        fill_block(block, &order.b, first, count, bytes);
        for (int step = 0; step < swept.steps; step++) {
            if (step % MATCH_BLOCK == 0 && cancelled()) return;
            const match_query query = query_for(&order.a, span_place(swept, step), rule, bytes);
            on->kernels->match_row(block, &query, gate, &best[query.index]);
        }
        for (int i = 0; i < count; i++)
            nearest_back[block->index[i]] = block->nearest_back[i];
    }
    for (int i = 0; i < first_set->found.count; i++)
        on->self->result.matches[i] = judge_match(i, best[i].nearest, best[i].second, nearest_back,
                                                  rule->ratio, rule->cross_check);
}

void cpu_match(const cpu_operands *on, arena *scratch)
{
    if (on->self->rule.metric == METRIC_L2)
        cpu_match_l2(on, scratch);
    else
        match_hamming(on, scratch);
}
