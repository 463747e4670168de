/* Each distance is computed once and serves both directions. Neighbour keys are distinct and are
 * merged by minimum, so the order in which tiles finish does not matter. */
#include "core/match_math.h"
#include "gpu/collective.cuh"
#include "gpu/match.h"

namespace
{

constexpr int EACH = 2; /* corners of a, for each thread */
constexpr int THREADS = MATCH_TILE_SIDE / EACH;

/* `tag` is the corner's index, or all ones if it takes no part: an OR then spoils its keys. */
struct tagged_corner {
    float x, y;
    uint32_t tag;
};

template <int WORDS>
DEVICE_INLINE tagged_corner load_corner(const device_features &set, int index, uint32_t *descriptor)
{
    const int row = min(index, *set.count - 1);
    UNROLL
    for (int i = 0; i < WORDS; i += 4) {
        const uint4 words =
            __ldg(reinterpret_cast<const uint4 *>(set.descriptors + row * WORDS + i));
        descriptor[i] = words.x;
        descriptor[i + 1] = words.y;
        descriptor[i + 2] = words.z;
        descriptor[i + 3] = words.w;
    }
    const keypoint &corner = set.corners[row];
    return {corner.x, corner.y, row != index || corner.undescribed ? NO_NEIGHBOUR : index};
}

/* Counting bits is slow, so a full adder first turns three words into two. */
template <int WORDS>
DEVICE_INLINE int hamming(const uint32_t *a, const uint32_t *b)
{
    int distance = 0;
    UNROLL
    for (int i = 0; i < WORDS; i += 4) {
        const uint32_t p = a[i] ^ b[i];
        const uint32_t q = a[i + 1] ^ b[i + 1];
        const uint32_t r = a[i + 2] ^ b[i + 2];
        distance +=
            __popc(p ^ q ^ r) + 2 * __popc((p & q) | (r & (p | q))) + __popc(a[i + 3] ^ b[i + 3]);
    }
    return distance;
}

struct two_nearest {
    uint32_t nearest = NO_NEIGHBOUR, second = NO_NEIGHBOUR;

    DEVICE_INLINE void offer(uint32_t key)
    {
        second = min(second, max(nearest, key));
        nearest = min(nearest, key);
    }
};

struct b_tile {
    uint32_t descriptors[MATCH_TILE_SIDE * MAX_HAMMING_BYTES / 4];
    tagged_corner corners[MATCH_TILE_SIDE];
};

template <int WORDS, bool BANDED>
DEVICE_INLINE void match_tile(const match_record &record, int first_a, int first_b, b_tile &tile)
{
    uint32_t descriptors[EACH][WORDS];
    tagged_corner mine[EACH];
    UNROLL
    for (int k = 0; k < EACH; k++) {
        const int slot = k * THREADS + thread_index();
        tile.corners[slot] =
            load_corner<WORDS>(record.b, first_b + slot, &tile.descriptors[slot * WORDS]);
        mine[k] = load_corner<WORDS>(record.a, first_a + slot, descriptors[k]);
    }
    __syncthreads();

    const float band = BANDED ? record.band : -1;
    const float min_disparity = record.min_disparity;
    const int count = min(*record.b.count - first_b, MATCH_TILE_SIDE + 0);
    two_nearest found[EACH];
    for (int group = 0; group < count; group += WARP) {
        uint32_t lane_back = NO_NEIGHBOUR;
        UNROLL
        for (int i = 0; i < WARP; i++) {
            const tagged_corner other = tile.corners[group + i];
            uint32_t back = NO_NEIGHBOUR;
            UNROLL
            for (int k = 0; k < EACH; k++) {
                uint32_t key = neighbour_key(
                    hamming<WORDS>(descriptors[k], &tile.descriptors[(group + i) * WORDS]), 0);
                if (!pair_is_allowed(band, min_disparity, mine[k].x, mine[k].y, other.x, other.y))
                    key = NO_NEIGHBOUR;
                found[k].offer(key | other.tag);
                back = min(back, key | mine[k].tag);
            }
            back = warp_min(back);
            if (i == warp_lane()) lane_back = back;
        }
        if (group + warp_lane() < count)
            atomicMin(&record.nearest_back[first_b + group + warp_lane()], lane_back);
    }
    UNROLL
    for (int k = 0; k < EACH; k++) {
        if (mine[k].tag == NO_NEIGHBOUR) continue;
        const uint32_t displaced = atomicMin(&record.nearest[mine[k].tag], found[k].nearest);
        atomicMin(&record.second[mine[k].tag],
                  min(found[k].second, max(displaced, found[k].nearest)));
    }
}

template <int WORDS>
DEVICE_INLINE void match_words(const match_record &record, int first_a, int first_b, b_tile &tile)
{
    if (record.band < 0)
        match_tile<WORDS, false>(record, first_a, first_b, tile);
    else
        match_tile<WORDS, true>(record, first_a, first_b, tile);
}

/* A thread keeps two of a's descriptors in registers, and b's pass by in shared memory. */
__global__ void match_kernel(tile_list list)
{
    __shared__ __align__(16) b_tile tile;
    const auto [record, column, row] = my_tile<match_record>(list);
    const int first_a = column * MATCH_TILE_SIDE;
    const int first_b = row * MATCH_TILE_SIDE;
    if (first_a >= *record.a.count || first_b >= *record.b.count) return;
    if (record.descriptor_bytes == 16) match_words<4>(record, first_a, first_b, tile);
    if (record.descriptor_bytes == 32) match_words<8>(record, first_a, first_b, tile);
    if (record.descriptor_bytes == 64) match_words<16>(record, first_a, first_b, tile);
}

__global__ void match_clear_kernel(tile_list list)
{
    const auto [record, column, row] = my_tile<match_record>(list);
    const int index = column * MATCH_TILE_SIDE + thread_index();
    if (index < *record.a.count) record.nearest[index] = record.second[index] = NO_NEIGHBOUR;
    if (index < *record.b.count) record.nearest_back[index] = NO_NEIGHBOUR;
}

__global__ void match_judge_kernel(tile_list list)
{
    const auto [record, column, row] = my_tile<match_record>(list);
    const int index = column * MATCH_TILE_SIDE + thread_index();
    if (index < *record.a.count)
        record.matches[index] = judge_match(index, record.nearest[index], record.second[index],
                                            record.nearest_back, record.ratio, record.cross_check);
}

} // namespace

LAUNCHER launch_match_clear(tile_list list)
{
    launch(match_clear_kernel, list, MATCH_TILE_SIDE);
}

LAUNCHER launch_match(tile_list list)
{
    launch(match_kernel, list, THREADS);
}

LAUNCHER launch_match_judge(tile_list list)
{
    launch(match_judge_kernel, list, MATCH_TILE_SIDE);
}
