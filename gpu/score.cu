/* Shi-Tomasi and Harris candidates for a block size of 3, with no score image.
 *
 * A warp walks down a strip, four columns to a lane, and its first and last lanes only feed their
 * neighbours. Each new row of pixels gives the gradients of the row above, the scores of the row
 * above that, and the candidates of the one above that. Sums of nine products stay below 2^24, so
 * floats hold them exactly, and each later step rounds as the plain C does. */
#include "gpu/candidates.cuh"

namespace
{

constexpr int COLUMNS = 4;
constexpr int HALO = SCORE_HALO;
constexpr int ROWS_AT_ONCE = 2;
constexpr int QUEUE_DEPTH = 16;
constexpr int THREADS = SCORE_WARPS * WARP;

/* sqrtf() without its branch for tiny and infinite values: `value` is 0, or from 1 to 2^50. */
DEVICE_INLINE float ordinary_sqrt(float value)
{
#ifdef __CUDA_ARCH__
    float inverse;
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(value + 1e-30F));
    const float root = value * inverse;
    return fmaf(fmaf(-root, root, value), 0.5F * inverse, root);
#else
    return sqrtf(value);
#endif
}

template <bool HARRIS>
DEVICE_INLINE float score_of(float xx, float xy, float yy, float k)
{
    if (HARRIS) return harris_response(xx, xy, yy, xx + yy, k);
    const float gap = xx - yy;
    return (xx + yy) - ordinary_sqrt(fmaf(4, xy * xy, gap * gap)); /* times 4 is exact */
}

/* Sums one product of gradients over 3 by 3 pixels. */
struct box_sum {
    float last[COLUMNS] = {}, last_two[COLUMNS] = {};

    DEVICE_INLINE void advance(const float *a, const float *b, float *sums)
    {
        float down[COLUMNS];
        UNROLL
        for (int i = 0; i < COLUMNS; i++) {
            const float product = a[i] * b[i];
            down[i] = product + last_two[i];
            last_two[i] = product + last[i];
            last[i] = product;
        }
        const float left_pair = down[0] + down[1];
        const float right_pair = down[2] + down[3];
        sums[0] = left_pair + from_left_lane(down[3]);
        sums[1] = left_pair + down[2];
        sums[2] = right_pair + down[1];
        sums[3] = right_pair + from_right_lane(down[0]);
    }
};

struct rolling_sobel {
    float above[COLUMNS + 2] = {}, middle[COLUMNS + 2] = {};
    float last_step[COLUMNS] = {}, last_two_steps[COLUMNS] = {};

    DEVICE_INLINE void advance(uint32_t word, float *gx, float *gy)
    {
        float below[COLUMNS + 2];
        below[0] = biased_pixel(from_left_lane(word), 3);
        UNROLL
        for (int i = 0; i < COLUMNS; i++)
            below[i + 1] = biased_pixel(word, i);
        below[COLUMNS + 1] = biased_pixel(from_right_lane(word), 0);

        float rise[COLUMNS + 2];
        UNROLL
        for (int i = 0; i < COLUMNS + 2; i++) {
            rise[i] = below[i] - above[i];
            above[i] = middle[i];
            middle[i] = below[i];
        }
        UNROLL
        for (int i = 0; i < COLUMNS; i++) {
            gy[i] = fmaf(2, rise[i + 1], rise[i] + rise[i + 2]);
            const float step = below[i + 2] - below[i];
            const float two_steps = step + last_step[i];
            gx[i] = two_steps + last_two_steps[i];
            last_step[i] = step;
            last_two_steps[i] = two_steps;
        }
    }
};

/* Scores as bits, and the largest of each 3 by 3. Negative scores misorder only each other. */
struct suppressor {
    int last[COLUMNS] = {}, last_across[COLUMNS] = {}, older_across[COLUMNS] = {};

    DEVICE_INLINE void advance(const int *scores, int *centre, int *largest)
    {
        const int row[] = {from_left_lane(scores[3]), scores[0], scores[1], scores[2], scores[3],
                           from_right_lane(scores[0])};
        UNROLL
        for (int i = 0; i < COLUMNS; i++) {
            const int across = __vimax3_s32(row[i], row[i + 1], row[i + 2]);
            centre[i] = last[i];
            largest[i] = __vimax3_s32(older_across[i], last_across[i], across);
            last[i] = scores[i];
            older_across[i] = last_across[i];
            last_across[i] = across;
        }
    }
};

/* GUARDED strips may touch the image's edge, and heed masks and lens fill. The others lie at
 * least HALO pixels inside, and their region is a rectangle. */
template <bool HARRIS, bool GUARDED>
struct strip {
    const level_record &level;
    const image pixels;
    const float harris_k;
    const int x, top, bottom;
    int2 *const queue; /* this lane's scores and positions, WARP apart */
    int queued = 0;
    int strongest[COLUMNS] = {};
    int least[COLUMNS] = {}; /* that a candidate may score */
    rolling_sobel gradients = {};
    box_sum xx = {}, xy = {}, yy = {};
    suppressor peaks = {};

    DEVICE_INLINE uint32_t load(int y) const
    {
        if (!GUARDED)
            return load_word(pixels, clamp_int(x, 0, (pixels.width - 1) & ~3),
                             min(y, pixels.height - 1));
        y = mirror_index(clamp_int(y, -2, pixels.height + 1), pixels.height);
        if (x >= 0 && x + COLUMNS <= pixels.width) return load_word(pixels, x, y);
        uint32_t word = 0;
        UNROLL
        for (int i = 0; i < COLUMNS; i++) {
            const int column = mirror_index(clamp_int(x + i, -2, pixels.width + 1), pixels.width);
            put_byte(&word, i, image_row(&pixels, y)[column]);
        }
        return word;
    }

    /* Takes in row y + HALO, and considers row y. */
    DEVICE_INLINE void advance(uint32_t word, int y)
    {
        float gx[COLUMNS];
        float gy[COLUMNS];
        gradients.advance(word, gx, gy);
        /* Mirrored pixels flip a gradient's sign, where the definition mirrors the products. */
        const bool row_is_mirrored = y + 2 < 0 || y + 2 >= pixels.height;
        UNROLL
        for (int i = 0; GUARDED && i < COLUMNS; i++)
            if (row_is_mirrored != (x + i < 0 || x + i >= pixels.width)) gx[i] = -gx[i];

        float sums[3][COLUMNS];
        xx.advance(gx, gx, sums[0]);
        xy.advance(gx, gy, sums[1]);
        yy.advance(gy, gy, sums[2]);
        int scores[COLUMNS];
        UNROLL
        for (int i = 0; i < COLUMNS; i++)
            scores[i] =
                __float_as_int(score_of<HARRIS>(sums[0][i], sums[1][i], sums[2][i], harris_k));

        int centre[COLUMNS];
        int largest[COLUMNS];
        peaks.advance(scores, centre, largest);
        if (y < top || y >= bottom) return;
        UNROLL
        for (int i = 0; i < COLUMNS; i++)
            consider(i, y, centre[i], largest[i]);
    }

    DEVICE_INLINE void consider(int i, int y, int score, int largest)
    {
        bool is_peak = score >= max(largest, least[i]);
        if (GUARDED) {
            const bool matters = is_peak || score > max(strongest[0], least[i] - 1);
            if (!matters || !region_allows(&level.allowed, x + i, y)) return;
            is_peak &= has_neighbours(pixels, x + i, y);
        }
        int &best = strongest[GUARDED ? 0 : i];
        best = max(best, score);
        queue[queued] = make_int2(score, static_cast<int>(pack_position(0, y) + x + i));
        queued += is_peak ? WARP : 0;
    }

    DEVICE_INLINE bool owns(int i) const
    {
        const rect &bounds = level.allowed.bounds;
        return warp_lane() > 0 && warp_lane() < WARP - 1 && x + i >= bounds.left &&
               x + i < bounds.right;
    }

    /* Publishes what still passes the threshold, and tightens the threshold. */
    DEVICE_INLINE void flush()
    {
        int best = 0;
        UNROLL
        for (int i = 0; i < COLUMNS; i++)
            if (GUARDED || owns(i)) best = max(best, strongest[i]);
        const int threshold = raise_threshold(level, best);
        UNROLL
        for (int i = 0; i < COLUMNS; i++)
            least[i] = owns(i) ? threshold + 1 : INT32_MAX;

        uint32_t count = 0;
        for (int at = 0; at < queued; at += WARP)
            count += queue[at].x > threshold;
        uint64_t *out = reserve_candidates(level, count);
        for (int at = 0; out && at < queued; at += WARP) {
            const int2 entry = queue[at];
            if (entry.x > threshold) *out++ = rank_key(__int_as_float(entry.x), entry.y);
        }
        queued = 0;
    }

    DEVICE_INLINE void run()
    {
        uint32_t words[ROWS_AT_ONCE] = {load(top - HALO), load(top - HALO + 1)};
        UNROLL
        for (int i = 0; i < COLUMNS; i++)
            least[i] = owns(i) ? 1 : INT32_MAX;

        constexpr int ROOMY = (QUEUE_DEPTH - ROWS_AT_ONCE * COLUMNS) * WARP;
        for (int y = top - 2 * HALO; y < bottom; flush()) {
            do {
                const uint32_t ahead[] = {load(y + HALO + 2), load(y + HALO + 3)};
                advance(words[0], y++);
                advance(words[1], y++);
                words[0] = ahead[0];
                words[1] = ahead[1];
            } while (y < bottom && __all_sync(ALL_LANES, queued <= ROOMY));
        }
    }
};

/* No pixel of a strip is near the fill if its middle is half a strip further away. */
DEVICE_INLINE bool needs_guard(const level_record &level, const rect &area)
{
    fill_guard fill = level.allowed.fill;
    fill.margin += max(area.right - area.left, area.bottom - area.top) / 2 + 1;
    return level.allowed.mask || nears_edge(&level.pixels, &area) ||
           !clear_of_fill(&fill, (area.left + area.right) / 2, (area.top + area.bottom) / 2);
}

/* Both variants are launched on a level that has strips of both kinds, and each takes its own. */
template <bool GUARDED>
__global__ void score_kernel(tile_list list)
{
    __shared__ int2 queues[SCORE_WARPS][QUEUE_DEPTH * WARP];
    const auto [level, column, row] = my_tile<level_record>(list);
    /* The shuffle tells the compiler that a warp's rows are the same in all its lanes. */
    const int warp = __shfl_sync(ALL_LANES, warp_index(), 0);
    const int left = tile_origin_x(level) + column * SCORE_TILE_WIDTH;
    const int top = level.allowed.bounds.top + (row * SCORE_WARPS + warp) * level.strip_rows;
    const rect area = rect_intersection(
        level.allowed.bounds, {left, top, left + SCORE_TILE_WIDTH, top + level.strip_rows});
    if (rect_is_empty(&area) || needs_guard(level, area) != GUARDED) return;
    const int x = left + COLUMNS * (warp_lane() - 1);
    int2 *queue = &queues[warp][warp_lane()];
    if (level.response == RESPONSE_HARRIS)
        strip<true, GUARDED>{level, level.pixels, level.harris_k, x, top, area.bottom, queue}.run();
    else
        strip<false, GUARDED>{level, level.pixels, 0, x, top, area.bottom, queue}.run();
}

} // namespace

LAUNCHER launch_score(tile_list list)
{
    launch(score_kernel<false>, list, THREADS);
}

LAUNCHER launch_score_guarded(tile_list list)
{
    launch(score_kernel<true>, list, THREADS);
}
