/* Brute-force Hamming matching. */
#include "core/cancel.h"
#include "cpu/operations.h"

void match_row_c(match_block *block, const match_query *query, const matching *rule,
                 neighbours *best)
{
    for (int i = 0; i < block->count; i++) {
        if (block->index[i] == NO_NEIGHBOUR ||
            !pair_is_allowed(rule->band, rule->min_disparity, query->x, query->y, block->x[i],
                             block->y[i]))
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

static void fill_block(match_block *block, const features *set, int first, int count, int bytes)
{
    block->count = (int)round_up((size_t)count, ROW_PADDING);
    block->word_count = bytes / (int)sizeof(uint32_t);
    for (int i = 0; i < block->count; i++) {
        const bool described = i < count && !set->corners[first + i].undescribed;
        const match_query corner = described ? query_for(set, first + i, bytes) : (match_query){0};
        for (int word = 0; word < block->word_count; word++)
            block->words[word][i] = corner.words[word];
        block->x[i] = corner.x;
        block->y[i] = corner.y;
        block->index[i] = described ? (uint32_t)corner.index : NO_NEIGHBOUR;
        block->nearest_back[i] = NO_NEIGHBOUR;
    }
}

void cpu_match(const cpu_operands *on, arena *scratch)
{
    const feature_buffer *first_set = &on->self->inputs[0]->result.features;
    const feature_buffer *second_set = &on->self->inputs[1]->result.features;
    match_block *block = arena_take(scratch, 1, sizeof *block);
    neighbours *best = arena_take(scratch, (size_t)first_set->capacity, sizeof *best);
    uint32_t *nearest_back = arena_take(scratch, (size_t)second_set->capacity, sizeof(uint32_t));
    if (!scratch->memory) return;

    const features *a = &first_set->found;
    const features *b = &second_set->found;
    const int bytes = first_set->descriptor_bytes;
    const matching *rule = &on->self->rule;
    for (int i = 0; i < a->count; i++)
        best[i] = (neighbours){NO_NEIGHBOUR, NO_NEIGHBOUR};
    for (int first = 0; first < b->count; first += MATCH_BLOCK) {
        const int count = min_int(b->count - first, MATCH_BLOCK);
        fill_block(block, b, first, count, bytes);
        for (int i = 0; i < a->count; i++) {
            if (i % MATCH_BLOCK == 0 && cancelled()) return;
            if (a->corners[i].undescribed) continue;
            const match_query query = query_for(a, i, bytes);
            on->kernels->match_row(block, &query, rule, &best[i]);
        }
        memcpy(nearest_back + first, block->nearest_back, (size_t)count * sizeof(uint32_t));
    }
    for (int i = 0; i < a->count; i++)
        on->self->result.matches[i] = judge_match(i, best[i].nearest, best[i].second, nearest_back,
                                                  rule->ratio, rule->cross_check);
}
