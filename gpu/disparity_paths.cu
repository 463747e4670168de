/* The three paths of dense stereo, and each pixel's winner. The downward path leaves a byte for
 * each pixel and disparity, the rightward one adds to it, and the leftward one completes the sum on
 * the chip. A word holds one disparity of a quad, so the rubbish of one outside the search stays
 * there. */
#include "gpu/disparity_paths.cuh"

namespace
{

constexpr int DOWNWARD_THREADS = CHUNK_QUADS * WARP;
constexpr int CHUNK_COLUMNS = 2 * CHUNK_QUADS;

/* Elsewhere the registers that twelve warps leave each other are too few. */
#if __CUDA_ARCH__ == 900
[[maybe_unused]] constexpr int RESIDENT_ROWS = 12;
#else
[[maybe_unused]] constexpr int RESIDENT_ROWS = 8;
#endif

/* A block takes a chunk's columns, and each warp one column of quads. */
template <int K>
__global__ void __launch_bounds__(DOWNWARD_THREADS, K <= 4 ? 4 : 1) downward_kernel(tile_list list)
{
    constexpr int BAND = K <= 8 ? 8 : 4; /* rows of quads that are staged at once */
    __shared__ staged_chunk<K> staged[2][BAND];
    const tile<disparity_record> mine = my_tile<disparity_record>(list);
    const disparity_record &record = mine.record;
    const int quad_rows = record.quad_rows;
    const int quad_columns = record.quad_columns;
    const int first_quad = mine.column * CHUNK_QUADS;
    const auto fetch_band = [&](int top) {
        const size_t row = top + warp_index();
        if (warp_index() < BAND && top + warp_index() < quad_rows)
            staged[top / BAND % 2][warp_index()].fetch(
                record.left + row * quad_columns + first_quad,
                record.right + row * right_quad_columns(&record) + first_quad);
    };
    lane_sums<K> out(record, first_quad + warp_index());
    path_pair<K> path(record.search.count);
    fetch_band(0);
    for (int top = 0; top < quad_rows; top += BAND) {
        finish_copies();
        fetch_band(top + BAND);
        const staged_chunk<K> *band = staged[top / BAND % 2];
        const int rows = min(BAND, quad_rows - top);
        UNROLL_TWICE
        for (int row = 0; row < rows; row++, out.pieces = out.at(quad_columns, 0)) {
            right_window<K> right;
            right.load(band[row], warp_index());
            const uint4 left = band[row].left[warp_index()][0];
            const uint32_t penalties = band[row].left[warp_index()][1].x;
            uint32_t sums[K];
            path.extend(right, left, penalties, 0, 2);
            UNROLL
            for (int k = 0; k < K; k++)
                sums[k] = path.costs[k];
            path.extend(right, left, penalties, 1, 3);
            UNROLL
            for (int k = 0; k < K; k++)
                sums[k] += path.costs[k] * 256;
            out.store(0, sums);
        }
    }
}

/* The whole sums of a chunk's columns, and the least of each lane's. Rows are padded against bank
 * conflicts. */
template <int K>
struct chunk_sums {
    __align__(16) uint32_t all[CHUNK_COLUMNS][WARP * K + 4];
    __align__(16) uint32_t lane_least[CHUNK_COLUMNS][WARP + 4];
};

/* Two lanes share a column, and each gets the least of its own pixel's lane_least. If KEYED, that
 * is times WARP, plus the first lane that has it. */
template <bool KEYED>
DEVICE_INLINE int least_of_lanes(const uint32_t *lane_least)
{
    constexpr int SHARE = WARP / 2;
    const int half = warp_lane() % 2;
    uint32_t halves[SHARE];
    UNROLL
    for (int i = 0; i < SHARE; i += 4)
        unpack(*reinterpret_cast<const uint4 *>(&lane_least[half * SHARE + i]), halves + i);
    UNROLL
    for (int i = 0; KEYED && i < SHARE; i++)
        halves[i] = halves[i] * WARP + i * BOTH;
    const uint32_t own = least_of(halves) + (KEYED ? half * SHARE * BOTH : 0);
    return static_cast<int>(__vminu2(own, __shfl_xor_sync(ALL_LANES, own, 1)) >> 16 * half &
                            0xFFFF);
}

struct winner {
    int d, best, before, after, rival;
};

/* A lane for each of the chunk's pixels, in the order of its quads. It spoils the sums. */
template <int K>
DEVICE_INLINE winner find_winner(chunk_sums<K> &sums, int count)
{
    uint32_t *all = sums.all[warp_lane() / 2];
    uint32_t *lane_least = sums.lane_least[warp_lane() / 2];
    const auto own = [](uint32_t *words, int index) -> uint16_t & {
        return reinterpret_cast<uint16_t *>(words + index)[warp_lane() % 2];
    };
    const int key = least_of_lanes<true>(lane_least);
    const int best = key / WARP;
    const int first = key % WARP * K;
    int d = first + K - 1;
    UNROLL
    for (int k = K - 2; k >= 0; k--)
        d = own(all, first + k) == best ? first + k : d;
    const int before = max(d - 1, 0);
    const int after = min(d + 1, count - 1);
    winner won = {d, best, own(all, before), own(all, after), 0};

    /* The rival is the least that remains without those three, which lie in two lanes at most. */
    __syncwarp();
    own(all, before) = own(all, d) = own(all, after) = OUTSIDE_SEARCH;
    own(lane_least, before / K) = own(lane_least, after / K) = OUTSIDE_SEARCH;
    __syncwarp();
    won.rival = least_of_lanes<false>(lane_least);
    UNROLL
    for (int k = 0; k < K; k++)
        won.rival =
            min_int(won.rival, min_int(own(all, before / K * K + k), own(all, after / K * K + k)));
    return won;
}

/* One warp on a row of quads. Whatever it reads from device memory, it asks for well ahead. */
template <int K>
struct row_sweeper {
    static constexpr int GROUP = K <= 4 ? CHUNK_QUADS : 32 / K; /* quads whose sums load at once */
    const disparity_record &record;
    int quad_row, chunk_count;
    staged_chunk<K> *staged; /* two */

    DEVICE_INLINE bool has_chunk(int chunk) const
    {
        return chunk >= 0 && chunk < chunk_count;
    }

    /* Calls at_quad(path, right, left, chunk, quad, sums) in the order of WAY, with the quad's
     * stored sums, and at_end(chunk) after each chunk. */
    template <int WAY, class AtQuad, class AtEnd>
    DEVICE_INLINE void sweep(const lane_sums<K> &stored, AtQuad at_quad, AtEnd at_end) const
    {
        const int quad_count = chunk_count * CHUNK_QUADS;
        const left_quad *left = record.left + static_cast<size_t>(quad_row) * quad_count;
        const word_quad *right =
            record.right + static_cast<size_t>(quad_row) * right_quad_columns(&record);
        const auto fetch_chunk = [&](int chunk) {
            if (has_chunk(chunk))
                staged[chunk & 1].fetch(left + chunk * CHUNK_QUADS, right + chunk * CHUNK_QUADS);
        };
        uint32_t coming[GROUP][K] = {};
        const auto load_group = [&](int first) {
            if (first < 0 || first >= quad_count) return;
            UNROLL
            for (int i = 0; i < GROUP; i++)
                stored.load(first + WAY * i, coming[i]);
        };
        path_pair<K> path(record.search.count);
        int chunk = WAY > 0 ? 0 : chunk_count - 1;
        __syncwarp();
        fetch_chunk(chunk);
        load_group(WAY > 0 ? 0 : quad_count - 1);
        for (; has_chunk(chunk); chunk += WAY) {
            finish_copies();
            fetch_chunk(chunk + WAY);
            const staged_chunk<K> &here = staged[chunk & 1];
            NO_UNROLL
            for (int done = 0; done < CHUNK_QUADS; done += GROUP) {
                const int first = WAY > 0 ? done : CHUNK_QUADS - 1 - done;
                uint32_t sums[GROUP][K];
                UNROLL
                for (int i = 0; i < GROUP * K; i++)
                    sums[i / K][i % K] = coming[i / K][i % K];
                load_group(chunk * CHUNK_QUADS + first + WAY * GROUP);
                right_window<K> window;
                window.load(here, first);
                UNROLL
                for (int i = 0; i < GROUP; i++) {
                    const int quad = first + WAY * i;
                    if (i) window.template slide<WAY>(here, quad);
                    at_quad(path, window, here.left[quad], chunk, quad, sums[i]);
                }
            }
            at_end(chunk);
        }
    }

    DEVICE_INLINE void add_rightward(const lane_sums<K> &stored) const
    {
        const auto at_quad = [&](path_pair<K> &path, const right_window<K> &right,
                                 const uint4 *left, int chunk, int quad, uint32_t(&sums)[K]) {
            const uint4 census = left[0];
            const uint32_t penalties = left[1].y;
            uint32_t first[K];
            path.extend(right, census, penalties, 0, 1);
            UNROLL
            for (int k = 0; k < K; k++)
                first[k] = path.costs[k];
            path.extend(right, census, penalties, 2, 3);
            UNROLL
            for (int k = 0; k < K; k++)
                sums[k] +=
                    __byte_perm(first[k], path.costs[k], 0x6420) - 2 * PATH_BIAS * 0x01010101;
            stored.store(chunk * CHUNK_QUADS + quad, sums);
        };
        sweep<1>(stored, at_quad, [](int) {});
    }

    DEVICE_INLINE void settle_chunk(int chunk, chunk_sums<K> &totals) const
    {
        __syncwarp();
        const int count = record.search.count;
        const winner won = find_winner(totals, count);
        const int column = warp_lane() / 2;
        const int x = chunk * CHUNK_COLUMNS + column;
        const int y = 2 * quad_row + warp_lane() % 2;
        if (x >= record.width || y >= record.height) return;
        const staged_chunk<K> &here = staged[chunk & 1];
        const int met = WARP * K + column - won.d;
        const auto *left = reinterpret_cast<const uint32_t *>(here.left[column / 2]);
        const auto *right =
            reinterpret_cast<const uint32_t *>(here.right + staged_chunk<K>::slot(met >> 1));
        const bool is_seen =
            !((left[warp_lane() % 4] | right[(met & 1) * 2 + warp_lane() % 2]) & CENSUS_BLIND);
        if (is_seen)
            atomicMin(record.claims->words + right_word_index(&record, x - won.d, y),
                      claim_of(won.best, won.d));
        record.winners[static_cast<size_t>(y) * record.width + x] = static_cast<disparity_level>(
            is_seen && is_unique(won.best, won.rival)
                ? refined_level(won.d, count, won.before, won.best, won.after)
                : 0);
    }

    DEVICE_INLINE void settle_leftward(const lane_sums<K> &stored, chunk_sums<K> &totals) const
    {
        const auto at_quad = [&](path_pair<K> &path, const right_window<K> &right,
                                 const uint4 *left, int, int quad, uint32_t(&sums)[K]) {
            const uint4 census = left[0];
            const uint32_t penalties = left[1].z;
            UNROLL
            for (int side = 1; side >= 0; side--) {
                path.extend(right, census, penalties, 2 * side, 2 * side + 1);
                uint32_t whole[K];
                UNROLL
                for (int k = 0; k < K; k++)
                    whole[k] = two_bytes(sums[k], 2 * side, 2 * side + 1) + path.costs[k] -
                               PATH_BIAS * BOTH;
                uint32_t *own = &totals.all[2 * quad + side][K * warp_lane()];
                UNROLL
                for (int k = 0; k < K; k += 4)
                    pack(whole + k, *reinterpret_cast<typename piece_of<K>::type *>(own + k));
                totals.lane_least[2 * quad + side][warp_lane()] = least_of(whole);
            }
        };
        sweep<-1>(stored, at_quad, [&](int chunk) { settle_chunk(chunk, totals); });
    }
};

template <int K>
__global__ void __launch_bounds__(WARP, K <= 4 ? RESIDENT_ROWS : 4) sideways_kernel(tile_list list)
{
    __shared__ staged_chunk<K> staged[2];
    __shared__ chunk_sums<K> totals;
    const tile<disparity_record> mine = my_tile<disparity_record>(list);
    const disparity_record record = mine.record;
    const row_sweeper<K> sweeper = {record, mine.row, record.quad_columns / CHUNK_QUADS, staged};
    const lane_sums<K> stored(record, static_cast<size_t>(mine.row) * record.quad_columns);
    sweeper.add_rightward(stored);
    sweeper.settle_leftward(stored, totals);
}

} // namespace

#define PATH_LAUNCHERS(disparities)                                                                \
    LAUNCHER launch_downward_##disparities(tile_list list)                                         \
    {                                                                                              \
        launch(downward_kernel<(disparities) / WARP>, list, DOWNWARD_THREADS);                     \
    }                                                                                              \
    LAUNCHER launch_sideways_##disparities(tile_list list)                                         \
    {                                                                                              \
        launch(sideways_kernel<(disparities) / WARP>, list, WARP);                                 \
    }

PATH_LAUNCHERS(64)
PATH_LAUNCHERS(128)
PATH_LAUNCHERS(256)
PATH_LAUNCHERS(512)
