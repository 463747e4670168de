/* Matching within a band or a guide, by the sweep of core/match_sweep.h. Both sets are sorted into
 * buckets of keys, and each warp's worth of b then meets only its span of a. Each distance serves
 * both directions. Ties go by the corners' own indices, so a bucket needs no order. */
#include "gpu/hamming_search.cuh"

namespace
{

constexpr int STRAYS = SWEEP_BUCKETS, NO_BUCKET = -1;
constexpr unsigned long long NONE_YET = 0x7FFFFFFF7FFFFFFF; /* NO_DISTANCE twice */

/* NaN for a corner that cannot match. */
DEVICE_INLINE float key_of(const gated_record &record, const keypoint &corner)
{
    const float key = sweep_key(&record.sweep, locus_of(&record.rule, corner.x, corner.y));
    return corner.undescribed ? NAN : key;
}

/* Buckets end at a sorted sample of a's keys, so they fill evenly however the corners cluster. */
struct bucket_ends {
    float keys[SWEEP_BUCKETS + SWEEP_BUCKETS / WARP];

    /* Without gaps, the first steps of a binary search would all read one bank. */
    DEVICE_INLINE static unsigned spaced(unsigned bucket)
    {
        return bucket + bucket / WARP;
    }

    /* The whole block makes the call. It is a bitonic sort, with a key for each thread. */
    DEVICE_INLINE void choose(const gated_record &record)
    {
        const int mine = thread_index();
        const device_features &a = record.sides[0].found;
        float key = *a.count ? key_of(record, a.corners[mine * *a.count / SWEEP_BUCKETS]) : NAN;
        if (isnan(key)) key = INFINITY;
        UNROLL
        for (int run = 2; run <= SWEEP_BUCKETS; run *= 2) {
            UNROLL
            for (int apart = run / 2; apart > 0; apart /= 2) {
                const float other = exchange(key, apart);
                const bool takes_less = !(mine & run) == !(mine & apart);
                if (takes_less ? other < key : other > key) key = other;
            }
        }
        keys[spaced(mine)] = key;
        __syncthreads();
    }

    DEVICE_INLINE float exchange(float key, int apart)
    {
        if (apart < WARP) return __shfl_xor_sync(ALL_LANES, key, apart);
        keys[thread_index()] = key;
        __syncthreads();
        const float other = keys[thread_index() ^ apart];
        __syncthreads();
        return other;
    }

    /* The last bucket has no end. */
    DEVICE_INLINE int bucket_of(float key) const
    {
        int bucket = 0;
        UNROLL
        for (int step = SWEEP_BUCKETS / 2; step > 0; step /= 2)
            if (keys[spaced(bucket + step - 1)] < key) bucket += step;
        return bucket;
    }
};

DEVICE_INLINE int bucket_in_a(const gated_record &record, const bucket_ends &ends,
                              const keypoint &corner)
{
    const float key = key_of(record, corner);
    if (isnan(key)) return NO_BUCKET;
    return key_is_stray(&record.sweep, key) ? STRAYS : ends.bucket_of(key);
}

/* Broad ranges come first: they take the longest, and should start the soonest. */
DEVICE_INLINE int bucket_in_b(const gated_record &record, const bucket_ends &ends,
                              const keypoint &corner)
{
    if (corner.undescribed || !sweep_takes(&record.sweep, corner.x, corner.y)) return NO_BUCKET;
    const key_range range = sweep_range(&record.sweep, corner.x, corner.y);
    return (ends.bucket_of(range.low) + (range.is_broad ? 0 : SWEEP_BUCKETS)) / 2;
}

DEVICE_INLINE swept_b entry_in_b(const gated_record &record, const bucket_ends &ends,
                                 const keypoint &corner, int index)
{
    const key_range range = sweep_range(&record.sweep, corner.x, corner.y);
    const int first = ends.bucket_of(range.low);
    const int end = ends.bucket_of(range.high) + 1 + (range.low > range.high ? SWEEP_BUCKETS : 0);
    return {corner.x, corner.y, static_cast<uint16_t>(first), static_cast<uint16_t>(end), index};
}

/* Calls visit(index, corner) for a thread's share of the set. It reads a step ahead, since a lone
 * block has little else to do while it waits for memory. */
template <class Visit>
DEVICE_INLINE void for_my_corners(const device_features &set, Visit visit)
{
    const int count = *set.count;
    if (thread_index() >= count) return;
    keypoint corner = set.corners[thread_index()];
    for (int i = thread_index(); i < count; i += SWEEP_BUCKETS) {
        const keypoint following = set.corners[min(i + SWEEP_BUCKETS, count - 1)];
        visit(i, corner);
        corner = following;
    }
}

/* A counting sort of one side. The blocks of both sides choose the same buckets. */
__global__ void __launch_bounds__(SWEEP_BUCKETS, 1) gated_order_kernel(tile_list list)
{
    __shared__ bucket_ends ends;
    __shared__ int next[STRAYS + 1];
    __shared__ gated_record record;
    const tile<gated_record> work = my_tile<gated_record>(list);
    const int mine = thread_index();
    block_copy(&record, &work.record, 1);
    next[mine] = 0;
    if (mine == 0) next[STRAYS] = 0;
    __syncthreads();
    const bool is_a = work.row == 0;
    const gated_side side = record.sides[work.row];
    ends.choose(record);

    for_my_corners(side.found, [&](int i, const keypoint &corner) {
        const int bucket =
            is_a ? bucket_in_a(record, ends, corner) : bucket_in_b(record, ends, corner);
        side.buckets[i] = static_cast<int16_t>(bucket);
        side.best[i] = {NONE_YET, NO_DISTANCE};
        if (bucket != NO_BUCKET) atomicAdd(&next[bucket], 1);
    });
    __syncthreads();
    const prefix_sum<int> sums = block_prefix_sum(next[mine]);
    side.starts[mine] = next[mine] = sums.before;
    if (mine == 0) {
        side.starts[STRAYS + 1] = sums.total + next[STRAYS];
        side.starts[STRAYS] = next[STRAYS] = sums.total;
    }
    __syncthreads();

    for_my_corners(side.found, [&](int i, const keypoint &corner) {
        const int bucket = side.buckets[i];
        if (is_a) {
            const swept_a entry = {locus_of(&record.rule, corner.x, corner.y), i};
            if (bucket != NO_BUCKET) record.list_a[atomicAdd(&next[bucket], 1)] = entry;
        } else {
            const swept_b entry = entry_in_b(record, ends, corner, i);
            if (bucket != NO_BUCKET) record.list_b[atomicAdd(&next[bucket], 1)] = entry;
        }
    });
}

DEVICE_INLINE void share(shared_best &with, best_two found)
{
    if (found.nearest == NO_DISTANCE) return;
    const auto key = static_cast<unsigned long long>(found.nearest) << 32 | found.index;
    const auto displaced = static_cast<int>(atomicMin(&with.nearest, key) >> 32);
    const int second = min(found.second, max(displaced, found.nearest));
    if (second != NO_DISTANCE) atomicMin(&with.second, second);
}

DEVICE_INLINE best_two unpack(const shared_best &best)
{
    return {static_cast<int>(best.nearest & UINT32_MAX), static_cast<int>(best.nearest >> 32),
            best.second};
}

/* Only descriptors of this length are compared by squared distance. */
constexpr int L2_WORDS = L2_BYTES / 4;

DEVICE_INLINE int dot_product(const uint32_t *a, const uint32_t *b)
{
    uint32_t sums[2] = {};
    UNROLL
    for (int i = 0; i < L2_WORDS; i++)
        sums[i % 2] = __dp4a(a[i], b[i], sums[i % 2]);
    return static_cast<int>(sums[0] + sums[1]);
}

template <int WORDS>
struct descriptor {
    alignas(16) uint32_t words[WORDS];
    int squared_length; /* It also pads the rows of shared memory against bank conflicts. */

    DEVICE_INLINE static descriptor load(const device_features &set, int index)
    {
        descriptor loaded = {};
        load_descriptor<WORDS>(set, index, loaded.words);
        if (WORDS == L2_WORDS) loaded.squared_length = dot_product(loaded.words, loaded.words);
        return loaded;
    }

    DEVICE_INLINE int distance_to(const descriptor &other) const
    {
        if (WORDS != L2_WORDS) return hamming<WORDS>(words, other.words);
        return squared_length + other.squared_length - 2 * dot_product(words, other.words);
    }
};

/* A warp's view of a chunk of its span, which has a corner of a for each lane. */
template <int WORDS>
struct chunk {
    swept_a corners[WARP];
    descriptor<WORDS> descriptors[WARP];
    int distances[WARP][WARP + 1]; /* by the corner of a, and then of b */
    int indices_b[WARP];
};

template <gate_kind KIND>
DEVICE_INLINE uint32_t allowed_by(match_gate gate, const swept_a *corners, const swept_b &b)
{
    gate.kind = KIND;
    uint32_t allowed = 0;
    UNROLL
    for (int i = 0; i < WARP; i++)
        if (gate_allows(gate, corners[i].expected, b.x, b.y)) allowed |= 1U << i;
    return allowed;
}

/* A bit for each corner of the chunk. */
DEVICE_INLINE uint32_t allowed_in(match_gate gate, const swept_a *corners, const swept_b &b)
{
    if (gate.kind == GATE_BAND) return allowed_by<GATE_BAND>(gate, corners, b);
    if (gate.kind == GATE_VERTICAL_BAND) return allowed_by<GATE_VERTICAL_BAND>(gate, corners, b);
    if (gate.kind == GATE_POINT) return allowed_by<GATE_POINT>(gate, corners, b);
    return allowed_by<GATE_LINE>(gate, corners, b);
}

/* The span that serves the corners of all lanes. */
DEVICE_INLINE sweep_span span_of_warp(const int *starts, const swept_b &b)
{
    const int ordered = starts[STRAYS];
    const int end = b.end_bucket > SWEEP_BUCKETS ? ordered + starts[b.end_bucket - SWEEP_BUCKETS]
                                                 : starts[b.end_bucket];
    return span_between(static_cast<int>(warp_min(starts[b.first_bucket])), warp_max(end), ordered,
                        starts[STRAYS + 1]);
}

/* Each lane compares its corner of b with those of the chunk that any lane is allowed. Then it
 * reads the distances across, for its corner of a. */
template <int WORDS>
DEVICE_INLINE void search_chunk(chunk<WORDS> &shared, const gated_side &a,
                                const descriptor<WORDS> &mine, uint32_t allowed, best_two &back)
{
    const int lane = warp_lane();
    const uint32_t wanted = warp_reduce(allowed, [](uint32_t p, uint32_t q) { return p | q; });
    const bool is_wanted = wanted >> lane & 1;
    const int index_a = shared.corners[lane].index;
    if (is_wanted) shared.descriptors[lane] = descriptor<WORDS>::load(a.found, index_a);
    __syncwarp();
    for (uint32_t left = wanted; left; left &= left - 1) {
        const int i = __ffs(static_cast<int>(left)) - 1;
        const int measured = mine.distance_to(shared.descriptors[i]);
        const int distance = allowed >> i & 1 ? measured : NO_DISTANCE;
        shared.distances[i][lane] = distance;
        back = best_two_merge(back, best_two_of(shared.corners[i].index, distance));
    }
    __syncwarp();
    if (!is_wanted) return;
    best_two forward = best_two_empty();
    UNROLL
    for (int i = 0; i < WARP; i++)
        forward =
            best_two_merge(forward, best_two_of(shared.indices_b[i], shared.distances[lane][i]));
    share(a.best[index_a], forward);
}

/* A lane holds a corner of b, and the parts take turns at the chunks of their warp's span. */
template <int WORDS>
DEVICE_INLINE void search_span(const gated_record &record, int column, int part)
{
    chunk<WORDS> &shared = reinterpret_cast<chunk<WORDS> *>(launch_shared_memory)[warp_index()];
    const int lane = warp_lane();
    const int listed_b = record.sides[1].starts[STRAYS];
    const int first_b = (record.first_column + column) * GATED_TILE_CORNERS + warp_index() * WARP;
    if (first_b >= listed_b) return;
    const bool has_b = first_b + lane < listed_b;
    const swept_b b = record.list_b[min(first_b + lane, listed_b - 1)];
    const sweep_span swept = span_of_warp(record.sides[0].starts, b);
    int step = part * WARP;
    if (step >= swept.steps) return;

    const auto mine = descriptor<WORDS>::load(record.sides[1].found, b.index);
    shared.indices_b[lane] = b.index;
    best_two back = best_two_empty();
    for (; step < swept.steps; step += record.parts * WARP) {
        shared.corners[lane] = record.list_a[span_place(swept, min(step + lane, swept.steps - 1))];
        __syncwarp();
        const uint32_t present = has_b ? ALL_LANES >> max(step + WARP - swept.steps, 0) : 0;
        const uint32_t allowed = present & allowed_in(record.sweep.gate, shared.corners, b);
        search_chunk(shared, record.sides[0], mine, allowed, back);
    }
    share(record.sides[1].best[b.index], back);
}

constexpr int THREADS = GATED_TILE_CORNERS, WARPS = THREADS / WARP;
constexpr int MOST_HAMMING_WORDS = MAX_HAMMING_BYTES / 4;

__global__ void __launch_bounds__(THREADS, 6) gated_hamming_kernel(tile_list list)
{
    const auto [record, column, part] = my_tile<gated_record>(list);
    if (record.descriptor_bytes == 16) search_span<4>(record, column, part);
    if (record.descriptor_bytes == 32) search_span<8>(record, column, part);
    if (record.descriptor_bytes == 64) search_span<16>(record, column, part);
}

__global__ void __launch_bounds__(THREADS, 5) gated_l2_kernel(tile_list list)
{
    const auto [record, column, part] = my_tile<gated_record>(list);
    search_span<L2_WORDS>(record, column, part);
}

DEVICE_INLINE match judge_hamming(best_two found, double ratio)
{
    const bool passes =
        found.nearest != NO_DISTANCE &&
        (found.second == NO_DISTANCE || hamming_is_clear(found.nearest, found.second, ratio));
    return passes ? match{found.index, found.nearest} : match{-1, 0};
}

__global__ void gated_judge_kernel(tile_list list)
{
    const auto [record, column, row] = my_tile<gated_record>(list);
    const int index = column * MATCH_TILE_SIDE + thread_index();
    if (index >= *record.sides[0].found.count) return;
    const double ratio = record.rule.ratio;
    const bool is_l2 = record.rule.metric == METRIC_L2;
    const best_two forward = unpack(record.sides[0].best[index]);
    match found = is_l2 ? l2_judge(forward, ratio) : judge_hamming(forward, ratio);
    if (found.partner >= 0 && record.rule.cross_check) {
        const best_two back = unpack(record.sides[1].best[found.partner]);
        if ((is_l2 ? l2_judge(back, ratio).partner : back.index) != index) found = {-1, 0};
    }
    record.matches[index] = found;
}

} // namespace

LAUNCHER launch_gated_order(tile_list list)
{
    launch(gated_order_kernel, list, SWEEP_BUCKETS);
}

LAUNCHER launch_gated_hamming(tile_list list)
{
    launch(gated_hamming_kernel, list, THREADS, WARPS * sizeof(chunk<MOST_HAMMING_WORDS>));
}

LAUNCHER launch_gated_l2(tile_list list)
{
    launch(gated_l2_kernel, list, THREADS, WARPS * sizeof(chunk<L2_WORDS>));
}

LAUNCHER launch_gated_judge(tile_list list)
{
    launch(gated_judge_kernel, list, MATCH_TILE_SIDE);
}
