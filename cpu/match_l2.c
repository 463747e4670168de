/* Exact matching by squared Euclidean distance. The reverse search of the cross-check is made only
 * for the corners that the forward search chose. */
#include "core/cancel.h"
#include "core/match_gate.h"
#include "cpu/match_order.h"
#include "cpu/operations.h"

void l2_rows_c(const l2_block *block, const l2_query *queries, l2_row *rows)
{
    for (int q = 0; q < L2_QUERIES; q++) {
        rows[q].near = 0;
        for (int i = 0; i < L2_BLOCK; i++) {
            uint8_t other[L2_BYTES];
            for (int k = 0; k < L2_BYTES; k += 4)
                memcpy(other + k, block->words[k / 4][i], 4);
            int product = 0;
            for (int k = 0; k < L2_BYTES; k++)
                product += queries[q].descriptor[k] * (int8_t)other[k];
            rows[q].distances[i] = queries[q].bias + block->squared_lengths[i] - 2 * product;
            rows[q].near |= (uint64_t)(rows[q].distances[i] <= queries[q].found.second) << i;
        }
    }
}

/* A search for the neighbours of some corners of one set among all those of the other. */
typedef struct search {
    const cpu_kernels *kernels;
    const matching *rule;
    bool is_reverse;
    corner_list seekers, candidates;
    l2_query *queries; /* one for each seeker, and padding */
    l2_block *block;
} search;

static const uint8_t *descriptor_at(const corner_list *list, int place)
{
    return list->set->descriptors + (ptrdiff_t)listed_index(list, place) * L2_BYTES;
}

/* The last of each list is repeated as padding. */
static void start_queries(const search *self)
{
    const int count = self->seekers.count;
    for (int i = 0; i < count + L2_QUERIES - 1; i++) {
        const uint8_t *descriptor = descriptor_at(&self->seekers, min_int(i, count - 1));
        int bias = 0;
        for (int k = 0; k < L2_BYTES; k++)
            bias += descriptor[k] * (descriptor[k] - 256);
        self->queries[i] = (l2_query){descriptor, bias, l2_no_neighbours()};
    }
}

static void fill_block(l2_block *block, const corner_list *list, int first)
{
    for (int i = 0; i < L2_BLOCK; i++) {
        const uint8_t *descriptor = descriptor_at(list, min_int(first + i, list->count - 1));
        int squared_length = 0;
        for (int k = 0; k < L2_BYTES; k++) {
            block->words[k / 4][i][k % 4] = (int8_t)(descriptor[k] - 128);
            squared_length += descriptor[k] * descriptor[k];
        }
        block->squared_lengths[i] = squared_length;
    }
}

static bool may_match(const search *self, int seeker, int candidate)
{
    const keypoint *from = listed_corner(&self->seekers, seeker);
    const keypoint *to = listed_corner(&self->candidates, candidate);
    const keypoint *a = self->is_reverse ? to : from;
    const keypoint *b = self->is_reverse ? from : to;
    return gate_allows(gate_of(self->rule), locus_of(self->rule, a->x, a->y), b->x, b->y);
}

static void take_row(const search *self, int seeker, int first, const l2_row *row)
{
    l2_neighbours *found = &self->queries[seeker].found;
    for (uint64_t near = row->near; near; near &= near - 1) {
        const int column = __builtin_ctzll(near);
        const int candidate = first + column;
        if (candidate < self->candidates.count && row->distances[column] <= found->second &&
            may_match(self, seeker, candidate))
            *found = l2_merge(*found, l2_one_neighbour(listed_index(&self->candidates, candidate),
                                                       row->distances[column]));
    }
}

static void run_search(const search *self)
{
    if (!self->seekers.count) return;
    start_queries(self);
    list_span reach = {0};
    for (int first = 0; first < self->candidates.count; first += L2_BLOCK) {
        const list_span part = {first, min_int(first + L2_BLOCK, self->candidates.count)};
        advance_reach(&reach, &self->seekers, &self->candidates, part,
                      self->rule->guide.kind ? -1 : self->rule->band);
        fill_block(self->block, &self->candidates, first);
        for (int seeker = reach.first; seeker < reach.end; seeker += L2_QUERIES) {
            if ((seeker - reach.first) % MATCH_BLOCK == 0 && cancelled()) return;
            l2_row rows[L2_QUERIES];
            self->kernels->l2_rows(self->block, self->queries + seeker, rows);
            for (int q = 0; q < min_int(L2_QUERIES, reach.end - seeker); q++)
                take_row(self, seeker + q, first, &rows[q]);
        }
    }
}

/* Leaves in `list` only the corners that are someone's partner, and notes their new places. */
static void keep_partners(corner_list *list, const match *matches, int count, int *places)
{
    memset(places, 0, (size_t)list->set->count * sizeof *places);
    for (int i = 0; i < count; i++)
        if (matches[i].partner >= 0) places[matches[i].partner] = 1;
    int kept = 0;
    for (int place = 0; place < list->count; place++) {
        const int index = listed_index(list, place);
        if (!places[index]) continue;
        places[index] = kept;
        list->keys[kept++] = list->keys[place];
    }
    list->count = kept;
}

void cpu_match_l2(const cpu_operands *on, arena *scratch)
{
    const feature_buffer *a = &on->self->inputs[0]->result.features;
    const feature_buffer *b = &on->self->inputs[1]->result.features;
    const matching *rule = &on->self->rule;
    search forward = {.kernels = on->kernels, .rule = rule};
    forward.seekers = list_corners(a, rule->guide.kind ? -1 : rule->band, scratch);
    forward.candidates = list_corners(b, rule->guide.kind ? -1 : rule->band, scratch);
    forward.queries = arena_take(scratch, (size_t)a->capacity + L2_QUERIES, sizeof(l2_query));
    forward.block = arena_take(scratch, 1, sizeof(l2_block));
    int *places = arena_take(scratch, (size_t)b->capacity, sizeof *places);
    if (!scratch->memory) return;

    match *matches = on->self->result.matches;
    run_search(&forward);
    for (int i = 0; i < a->found.count; i++)
        matches[i] = (match){-1, 0};
    for (int i = 0; i < forward.seekers.count; i++)
        matches[listed_index(&forward.seekers, i)] =
            l2_judge(forward.queries[i].found, rule->ratio);
    if (!rule->cross_check) return;

    search reverse = forward;
    reverse.is_reverse = true;
    reverse.seekers = forward.candidates;
    reverse.candidates = forward.seekers;
    keep_partners(&reverse.seekers, matches, a->found.count, places);
    run_search(&reverse);
    for (int i = 0; i < a->found.count; i++)
        if (matches[i].partner >= 0)
            matches[i] = l2_cross_check(
                i, matches[i], reverse.queries[places[matches[i].partner]].found, rule->ratio);
}
