/* Matching of every pair by squared distance.
 *
 * The forward search settles much of the cross-check. A match at distance d is spoiled only by a
 * rival, another corner of a, that is nearer to the partner than about d / ratio^2. If the partner
 * is the rival's nearest, their distance is known, and is noted as a claim. If not, it is at least
 * the rival's second least. So rivals are ordered by that, partners by d, and the reverse search
 * takes each partner only through the rivals that could matter. */
#include "gpu/l2_search.cuh"

namespace
{

constexpr int LEVEL_BITS = 12;

__global__ void l2_terms_kernel(tile_list list)
{
    const auto [set, column, row] = my_tile<l2_set>(list);
    const int index = column * MATCH_TILE_SIDE + thread_index();
    const int count = *set.found.count;
    if (set.claims && index < count) set.claims[index] = {NO_DISTANCE, NO_DISTANCE, 0};

    l2_terms terms = terms_of_nothing();
    if (index < count && !set.found.corners[index].undescribed) {
        uint32_t squared_length = 0;
        UNROLL
        for (int i = 0; i < L2_VECTORS; i++) {
            const uint4 bytes = __ldg(rows_of(set, index).descriptors + i);
            squared_length = __dp4a(bytes.x, bytes.x, __dp4a(bytes.y, bytes.y, squared_length));
            squared_length = __dp4a(bytes.z, bytes.z, __dp4a(bytes.w, bytes.w, squared_length));
        }
        terms = terms_at(index, static_cast<int>(squared_length));
    }
    set.terms[index] = terms;
}

DEVICE_INLINE void search_part(const seeker_list &listed, int column, l2_rows among, int count,
                               const l2_results &results, int part)
{
    const int length = divide_up(count, results.parts * CANDIDATES) * CANDIDATES;
    const int first = part * length;
    l2_search({listed, column * MATCH_TILE_SIDE, results.found + part * results.capacity}, among,
              first, min(first + length, count));
}

DEVICE_INLINE best_two merge_parts(const l2_results &results, int index)
{
    best_two found = best_two_empty();
    for (int part = 0; part < results.parts; part++)
        found = best_two_merge(found, results.found[part * results.capacity + index]);
    return found;
}

__global__ void __launch_bounds__(SEARCH_THREADS, SEARCHES_PER_PROCESSOR)
    l2_forward_kernel(tile_list list)
{
    const auto [record, column, part] = my_tile<l2_record>(list);
    const seeker_list all = {rows_of(record.a), nullptr, *record.a.found.count};
    if (column * MATCH_TILE_SIDE >= all.count) return;
    search_part(all, column, rows_of(record.b), *record.b.found.count, record.forward, part);
}

DEVICE_INLINE int level_of(int distance)
{
    return min(distance >> LEVEL_BITS, L2_LEVELS - 1);
}

/* Counts a thread at its level, unless that is -1. The whole block makes the call. */
DEVICE_INLINE l2_slot take_slot(int level, int *counts)
{
    __shared__ int in_block[L2_LEVELS], before_block[L2_LEVELS];
    const int mine = thread_index();
    if (mine < L2_LEVELS) in_block[mine] = 0;
    __syncthreads();
    const int rank = level < 0 ? 0 : atomicAdd(&in_block[level], 1);
    __syncthreads();
    if (mine < L2_LEVELS && in_block[mine])
        before_block[mine] = atomicAdd(&counts[mine], in_block[mine]);
    __syncthreads();
    return {level, level < 0 ? 0 : before_block[level] + rank};
}

/* A partner is listed by whichever corner comes first. A nearer one would need no more rivals. */
__global__ void l2_judge_kernel(tile_list list)
{
    const auto [record, column, row] = my_tile<l2_record>(list);
    const int index = column * MATCH_TILE_SIDE + thread_index();
    const bool exists = index < *record.a.found.count;
    const best_two found = exists ? merge_parts(record.forward, index) : best_two_empty();
    const match forward = l2_judge(found, record.ratio);
    if (exists) record.matches[index] = forward;
    if (!record.cross_check) return;

    int partner_level = -1;
    if (found.nearest != NO_DISTANCE) {
        l2_claims &claims = record.b.claims[found.index];
        atomicMin(&claims.second, max(atomicMin(&claims.nearest, found.nearest), found.nearest));
        if (forward.partner >= 0 && !atomicExch(&claims.is_listed, 1))
            partner_level = level_of(l2_harmless_distance(found.nearest, record.ratio));
    }
    /* Without a ratio test, ties go to the lowest index, so the rivals must keep their order. */
    const bool keeps_order = record.ratio >= 1;
    const int rival_level = keeps_order ? 0 : level_of(found.second);
    const l2_reverse &reverse = record.reverse;
    const l2_slot rival = take_slot(exists ? rival_level : -1, reverse.rival_counts);
    const l2_slot partner = take_slot(partner_level, reverse.partner_counts);
    if (!exists) return;
    reverse.rival_slots[index] = keeps_order ? l2_slot{0, index} : rival;
    reverse.partner_slots[index] = partner;
}

/* Where each level begins in the two lists, and how many rivals are needed at all. */
struct list_layout {
    int rival_starts[L2_LEVELS + 1], partner_starts[L2_LEVELS + 1];
    int rivals_needed;
};

/* The whole block makes the call. */
DEVICE_INLINE void lay_out(list_layout &layout, const l2_reverse &reverse)
{
    const int level = thread_index();
    const int rivals = level < L2_LEVELS ? reverse.rival_counts[level] : 0;
    const int partners = level < L2_LEVELS ? reverse.partner_counts[level] : 0;
    const prefix_sum<int> rival_sums = block_prefix_sum(rivals);
    const prefix_sum<int> partner_sums = block_prefix_sum(partners);
    if (level <= L2_LEVELS) {
        layout.rival_starts[level] = rival_sums.before;
        layout.partner_starts[level] = partner_sums.before;
    }
    /* Searches take whole tiles. */
    const int most = block_max(partners ? rival_sums.before + rivals : 0);
    if (level == 0)
        layout.rivals_needed = min(divide_up(most, CANDIDATES) * CANDIDATES, rival_sums.total);
    __syncthreads();
}

/* Writes the list of partners, and copies the rivals into their order. */
__global__ void l2_gather_kernel(tile_list list)
{
    __shared__ list_layout layout;
    __shared__ int places[MATCH_TILE_SIDE];
    const auto [record, column, row] = my_tile<l2_record>(list);
    const l2_reverse &reverse = record.reverse;
    lay_out(layout, reverse);
    const int first = column * MATCH_TILE_SIDE;
    const int index = first + thread_index();
    const int count = *record.a.found.count;
    if (index == 0) *reverse.partner_total = layout.partner_starts[L2_LEVELS];

    int place = index;
    l2_terms terms = terms_of_nothing();
    if (index < count) {
        const l2_slot rival = reverse.rival_slots[index];
        reverse.rival_places[index] = place = layout.rival_starts[rival.level] + rival.rank;
        const l2_terms own = record.a.terms[index];
        if (own.scale) terms = terms_at(place, squared_length_of(own));
        const l2_slot partner = reverse.partner_slots[index];
        if (partner.level >= 0) {
            const int listed = layout.partner_starts[partner.level] + partner.rank;
            const int needed = layout.rival_starts[partner.level + 1];
            reverse.partners[listed] = record.matches[index].partner;
            reverse.rivals_needed[listed] = min(divide_up(needed, CANDIDATES) * CANDIDATES, count);
        }
    }
    reverse.rival_terms[place] = terms;
    places[thread_index()] = place;
    __syncthreads();

    auto *copies = reinterpret_cast<uint4 *>(reverse.rival_descriptors);
    const uint4 *originals = rows_of(record.a, first).descriptors;
    for (int i = thread_index(); i < MATCH_TILE_SIDE * L2_VECTORS; i += MATCH_TILE_SIDE) {
        const int to = places[i / L2_VECTORS];
        if (to < layout.rivals_needed)
            copies[to * L2_VECTORS + i % L2_VECTORS] = __ldg(originals + i);
    }
}

__global__ void __launch_bounds__(SEARCH_THREADS, SEARCHES_PER_PROCESSOR)
    l2_reverse_kernel(tile_list list)
{
    const auto [record, column, part] = my_tile<l2_record>(list);
    const l2_reverse &reverse = record.reverse;
    const seeker_list partners = {rows_of(record.b), reverse.partners, *reverse.partner_total};
    if (column * MATCH_TILE_SIDE >= partners.count) return;
    const int last = min((column + 1) * MATCH_TILE_SIDE, partners.count) - 1;
    const l2_rows rivals = {reinterpret_cast<const uint4 *>(reverse.rival_descriptors),
                            reverse.rival_terms};
    search_part(partners, column, rivals, reverse.rivals_needed[last], reverse.results, part);
}

__global__ void l2_cross_check_kernel(tile_list list)
{
    const auto [record, column, row] = my_tile<l2_record>(list);
    const int index = column * MATCH_TILE_SIDE + thread_index();
    if (index >= *record.a.found.count) return;
    const match forward = record.matches[index];
    if (forward.partner < 0) return;

    /* The search may have left this corner out. If it only lost there, it now loses again. */
    const int place = record.reverse.rival_places[index];
    best_two back = merge_parts(record.reverse.results, forward.partner);
    if (back.index != place) back = best_two_merge(back, best_two_of(place, forward.distance));
    const l2_claims claims = record.b.claims[forward.partner];
    back.second = min(back.second, claims.second);
    record.matches[index] = claims.nearest < forward.distance
                                ? match{-1, 0}
                                : l2_cross_check(place, forward, back, record.ratio);
}

} // namespace

LAUNCHER launch_l2_terms(tile_list list)
{
    launch(l2_terms_kernel, list, MATCH_TILE_SIDE);
}

LAUNCHER launch_l2_forward(tile_list list)
{
    launch(l2_forward_kernel, list, SEARCH_THREADS);
}

LAUNCHER launch_l2_judge(tile_list list)
{
    launch(l2_judge_kernel, list, MATCH_TILE_SIDE);
}

LAUNCHER launch_l2_gather(tile_list list)
{
    launch(l2_gather_kernel, list, MATCH_TILE_SIDE);
}

LAUNCHER launch_l2_reverse(tile_list list)
{
    launch(l2_reverse_kernel, list, SEARCH_THREADS);
}

LAUNCHER launch_l2_cross_check(tile_list list)
{
    launch(l2_cross_check_kernel, list, MATCH_TILE_SIDE);
}
