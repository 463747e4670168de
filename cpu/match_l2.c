/* Exact matching by squared Euclidean distance. With a band or a guide, each distance serves both
 * directions. Otherwise only the corners that the forward search chose seek in reverse. */
#include "core/cancel.h"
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

uint64_t l2_allowed_c(const l2_block *block, const match_gate *gate, locus expected)
{
    uint64_t allowed = 0;
    for (int i = 0; i < L2_BLOCK; i++)
        allowed |= (uint64_t)gate_allows(*gate, expected, block->x[i], block->y[i]) << i;
    return allowed;
}

/* A search for the neighbours of some corners of one set among those of the other. */
typedef struct search {
    const cpu_kernels *kernels;
    const matching *rule;
    corner_list seekers, candidates;
    l2_query *queries; /* one for each seeker, and padding */
    l2_block *block;
    best_two *backs; /* what each corner of the second set has found, by its index */
} search;

static const uint8_t *descriptor_at(const corner_list *list, int place)
{
    return list->set->descriptors + (ptrdiff_t)listed_index(list, place) * L2_BYTES;
}

/* A search starts with a second neighbour that can spoil no match, and so skips all beyond it. */
static best_two nothing_found(const matching *rule)
{
    return (best_two){NO_DISTANCE, NO_DISTANCE, l2_harmless_distance(MAX_L2_DISTANCE, rule->ratio)};
}

static void offer(best_two *found, int index, int distance)
{
    if (distance <= found->second) *found = best_two_merge(*found, best_two_of(index, distance));
}

/* The last of each list is repeated as padding. */
static void start_queries(const search *self)
{
    const int count = self->seekers.count;
    const best_two nothing = nothing_found(self->rule);
    for (int i = 0; count && i < count + L2_QUERIES - 1; i++) {
        const uint8_t *descriptor = descriptor_at(&self->seekers, min_int(i, count - 1));
        int bias = 0;
        for (int k = 0; k < L2_BYTES; k++)
            bias += descriptor[k] * (int16_t)(descriptor[k] - 256);
        self->queries[i] = (l2_query){descriptor, bias, nothing};
    }
}

/* Returns a bit for each column that is not padding. */
static uint64_t fill_block(l2_block *block, const corner_list *list, int first)
{
    const int count = min_int(list->count - first, L2_BLOCK);
    for (int i = 0; i < L2_BLOCK; i++) {
        const int place = first + min_int(i, count - 1);
        const uint8_t *descriptor = descriptor_at(list, place);
        int squared_length = 0;
        for (int k = 0; k < L2_BYTES; k++)
            squared_length += descriptor[k] * descriptor[k];
        for (int k = 0; k < L2_BYTES; k += 4) {
            uint32_t word;
            memcpy(&word, descriptor + k, sizeof word);
            word ^= 0x80808080;
            memcpy(block->words[k / 4][i], &word, sizeof word);
        }
        block->squared_lengths[i] = squared_length;
        block->x[i] = listed_corner(list, place)->x;
        block->y[i] = listed_corner(list, place)->y;
    }
    return UINT64_MAX >> (L2_BLOCK - count);
}

static void search_everywhere(const search *self)
{
    const int count = self->seekers.count;
    start_queries(self);
    for (int first = 0; count && first < self->candidates.count; first += L2_BLOCK) {
        const uint64_t filled = fill_block(self->block, &self->candidates, first);
        for (int seeker = 0; seeker < count; seeker += L2_QUERIES) {
            if (seeker % MATCH_BLOCK == 0 && cancelled()) return;
            l2_row rows[L2_QUERIES];
            self->kernels->l2_rows(self->block, self->queries + seeker, rows);
            for (int q = 0; q < L2_QUERIES; q++)
                for (uint64_t near = rows[q].near & filled; near; near &= near - 1) {
                    const int column = __builtin_ctzll(near);
                    offer(&self->queries[seeker + q].found,
                          listed_index(&self->candidates, first + column),
                          rows[q].distances[column]);
                }
        }
    }
}

/* Seekers that have candidates in the block, and wait to be compared with it together. */
typedef struct waiting_seekers {
    int count, places[L2_QUERIES];
    uint64_t allowed[L2_QUERIES];
} waiting_seekers;

static void compare_waiting(const search *self, int first, waiting_seekers *waiting)
{
    l2_query queries[L2_QUERIES];
    l2_row rows[L2_QUERIES];
    for (int q = 0; q < L2_QUERIES; q++)
        queries[q] = self->queries[waiting->places[min_int(q, waiting->count - 1)]];
    self->kernels->l2_rows(self->block, queries, rows);
    for (int q = 0; q < waiting->count; q++) {
        const int seeker = listed_index(&self->seekers, waiting->places[q]);
        for (uint64_t allowed = waiting->allowed[q]; allowed; allowed &= allowed - 1) {
            const int column = __builtin_ctzll(allowed);
            const int candidate = listed_index(&self->candidates, first + column);
            offer(&queries[q].found, candidate, rows[q].distances[column]);
            offer(&self->backs[candidate], seeker, rows[q].distances[column]);
        }
        self->queries[waiting->places[q]].found = queries[q].found;
    }
    waiting->count = 0;
}

static void search_within_gate(const search *self, const match_order *order)
{
    start_queries(self);
    for (int i = 0; i < order->b.set->count; i++)
        self->backs[i] = nothing_found(self->rule);
    for (int first = 0; first < order->b.count; first += L2_BLOCK) {
        const uint64_t filled = fill_block(self->block, &order->b, first);
        const sweep_span swept =
            span_for_block(order, first, min_int(first + L2_BLOCK, order->b.count));
        waiting_seekers waiting = {0};
        for (int step = 0; step < swept.steps; step++) {
            if (step % MATCH_BLOCK == 0 && cancelled()) return;
            const int place = span_place(swept, step);
            const keypoint *corner = listed_corner(&order->a, place);
            const uint64_t allowed =
                filled & self->kernels->l2_allowed(self->block, &order->sweep.gate,
                                                   locus_of(self->rule, corner->x, corner->y));
            if (!allowed) continue;
            waiting.places[waiting.count] = place;
            waiting.allowed[waiting.count++] = allowed;
            if (waiting.count == L2_QUERIES) compare_waiting(self, first, &waiting);
        }
        if (waiting.count) compare_waiting(self, first, &waiting);
    }
}

/* It uses up the forward search's queries and its list of candidates. */
static void search_from_partners(const search *forward, const match *matches)
{
    search reverse = *forward;
    reverse.seekers = (corner_list){forward->candidates.set, forward->candidates.keys, 0};
    reverse.candidates = forward->seekers;
    for (int i = 0; i < reverse.seekers.set->count; i++)
        reverse.backs[i] = best_two_empty();
    for (int i = 0; i < reverse.candidates.set->count; i++) {
        const int partner = matches[i].partner;
        if (partner < 0 || reverse.backs[partner].index != NO_DISTANCE) continue;
        reverse.backs[partner].index = i;
        reverse.seekers.keys[reverse.seekers.count++] = (uint64_t)partner;
    }
    search_everywhere(&reverse);
    for (int place = 0; place < reverse.seekers.count; place++)
        reverse.backs[listed_index(&reverse.seekers, place)] = reverse.queries[place].found;
}

void cpu_match_l2(const cpu_operands *on, arena *scratch)
{
    const feature_buffer *a = &on->self->inputs[0]->result.features;
    const feature_buffer *b = &on->self->inputs[1]->result.features;
    const matching *rule = &on->self->rule;
    const match_order order = order_corners(on->self, scratch);
    search forward = {on->kernels, rule, .seekers = order.a, .candidates = order.b};
    forward.queries = arena_take(scratch, (size_t)a->capacity + L2_QUERIES, sizeof(l2_query));
    forward.block = arena_take(scratch, 1, sizeof(l2_block));
    forward.backs = arena_take(scratch, (size_t)b->capacity, sizeof(best_two));
    if (!scratch->memory) return;

    const bool is_open = order.sweep.gate.kind == GATE_OPEN;
    if (is_open)
        search_everywhere(&forward);
    else
        search_within_gate(&forward, &order);
    match *matches = on->self->result.matches;
    for (int i = 0; i < a->found.count; i++)
        matches[i] = (match){-1, 0};
    for (int i = 0; i < order.a.count; i++)
        matches[listed_index(&order.a, i)] = l2_judge(forward.queries[i].found, rule->ratio);
    if (!rule->cross_check) return;

    if (is_open) search_from_partners(&forward, matches);
    for (int i = 0; i < a->found.count; i++)
        if (matches[i].partner >= 0)
            matches[i] =
                l2_cross_check(i, matches[i], forward.backs[matches[i].partner], rule->ratio);
}
