/* Brute-force Hamming matching. */
#include "core/cancel.h"
#include "core/match_gate.h"
#include "cpu/match_order.h"
#include "cpu/operations.h"

enum {
    BANDED_BLOCK = 64 /* a smaller block spans fewer rows */
};

void match_row_c(match_block *block, const match_query *query, const matching *rule,
                 neighbours *best)
{
    const match_gate gate = gate_of(rule);
    const locus expected = locus_of(rule, query->x, query->y);
    for (int i = 0; i < block->count; i++) {
        if (block->index[i] == NO_NEIGHBOUR ||
            !gate_allows(gate, expected, block->x[i], block->y[i]))
            continue;
        int distance = 0;
        for (int word = 0; word < block->word_count; word++)
            distance += __builtin_popcount(query->words[word] ^ block->words[word][i]);
        neighbours_add(best, neighbour_key(distance, (int)block->index[i]));
        const uint32_t back = neighbour_key(distance, query->index);
        if (back < block->nearest_back[i]) block->nearest_back[i] = back;
    }
}

static match_query query_for(const features *set, int index, int bytes)
{
    match_query query = {.x = set->corners[index].x, .y = set->corners[index].y, .index = index};
    memcpy(query.words, set->descriptors + (ptrdiff_t)index * bytes, (size_t)bytes);
    return query;
}

static void fill_block(match_block *block, const corner_list *list, list_span part, int bytes)
{
    const int count = part.end - part.first;
    block->count = (int)round_up((size_t)count, ROW_PADDING);
    block->word_count = bytes / (int)sizeof(uint32_t);
    for (int i = 0; i < block->count; i++) {
        const match_query corner =
            i < count ? query_for(list->set, listed_index(list, part.first + i), bytes)
                      : (match_query){0};
        for (int word = 0; word < block->word_count; word++)
            block->words[word][i] = corner.words[word];
        block->x[i] = corner.x;
        block->y[i] = corner.y;
        block->index[i] = i < count ? (uint32_t)corner.index : NO_NEIGHBOUR;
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
    const matching *rule = &on->self->rule;
    const float band = rule->guide.kind ? -1 : rule->band;
    const corner_list a = list_corners(first_set, band, scratch);
    const corner_list b = list_corners(second_set, band, scratch);
    if (!scratch->memory) return;

    const int bytes = first_set->descriptor_bytes;
    const int block_size = band < 0 ? MATCH_BLOCK : BANDED_BLOCK;
    for (int i = 0; i < a.set->count; i++)
        best[i] = (neighbours){NO_NEIGHBOUR, NO_NEIGHBOUR};
    list_span reach = {0};
    for (int first = 0; first < b.count; first += block_size) {
        const list_span part = {first, min_int(first + block_size, b.count)};
        advance_reach(&reach, &a, &b, part, band);
        fill_block(block, &b, part, bytes);
        for (int place = reach.first; place < reach.end; place++) {
            if ((place - reach.first) % MATCH_BLOCK == 0 && cancelled()) return;
            const match_query query = query_for(a.set, listed_index(&a, place), bytes);
            (rule->guide.kind ? match_row_c : on->kernels->match_row)(block, &query, rule,
                                                                      &best[query.index]);
        }
        for (int i = 0; i < part.end - first; i++)
            nearest_back[block->index[i]] = block->nearest_back[i];
    }
    for (int i = 0; i < a.set->count; i++)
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
