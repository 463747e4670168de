/* Two ways for a group of lanes to hold a point's template and compare windows with it. Each has
 *   begin(from, origin, to, first, way), which takes the template, and returns its sums;
 *   compare(to, origin), the sums of a moved window;
 *   products(to, origin), those of the window last compared with the template's values.
 * The whole warp makes each call, and all lanes of a group get the same sums. */
#pragma once

#include "core/flow_math.h"
#include "gpu/collective.cuh"
#include "gpu/flow.h"

/* One way of a point, there or back. */
struct leg {
    flow_vector point, motion;
    const affine_warp *warp; /* or NULL */
    bool is_backward;
    float correlation;
};

DEVICE_INLINE bool any_lane(bool vote)
{
    return __ballot_sync(ALL_LANES, vote) != 0;
}

template <int LANES>
DEVICE_INLINE int group_sum(int value)
{
    UNROLL
    for (int distance = 1; distance < LANES; distance *= 2)
        value += __shfl_xor_sync(ALL_LANES, value, distance);
    return value;
}

#if __CUDA_ARCH__ >= 800
template <>
DEVICE_INLINE int group_sum<WARP>(int value)
{
    return __reduce_add_sync(ALL_LANES, value);
}
#endif

/* Sums the products of a window up to SIDE. One lane's share always fits 31 bits. */
template <int LANES, int SIDE>
DEVICE_INLINE auto product_sum(int share)
{
    if constexpr (SIDE <= LARGE_WINDOW)
        return group_sum<LANES>(share);
    else
        return int64_t{group_sum<LANES>(share >> 16)} * 65536 + group_sum<LANES>(share & 0xFFFF);
}

/* A lane's share of a template's sums. */
template <int LANES, int SIDE>
struct template_terms {
    int t, x, y, tt, xx, xy, yy, tx, ty;

    DEVICE_INLINE void add(int value, int along_x, int along_y)
    {
        t += value;
        x += along_x;
        y += along_y;
        tt += value * value;
        xx += along_x * along_x;
        xy += along_x * along_y;
        yy += along_y * along_y;
        tx += value * along_x;
        ty += value * along_y;
    }

    DEVICE_INLINE template_sums total(int count) const
    {
        const int all_t = group_sum<LANES>(t);
        return {count,
                all_t,
                group_sum<LANES>(x),
                group_sum<LANES>(y),
                covariance(count, product_sum<LANES, SIDE>(tt), all_t, all_t),
                static_cast<float>(product_sum<LANES, SIDE>(xx)),
                static_cast<float>(product_sum<LANES, SIDE>(xy)),
                static_cast<float>(product_sum<LANES, SIDE>(yy)),
                static_cast<float>(product_sum<LANES, SIDE>(tx)),
                static_cast<float>(product_sum<LANES, SIDE>(ty))};
    }
};

template <int LANES, int SIDE>
struct moved_terms {
    int m, mm, mx, my;

    DEVICE_INLINE void add(int value, int along_x, int along_y)
    {
        m += value;
        mm += value * value;
        mx += value * along_x;
        my += value * along_y;
    }

    DEVICE_INLINE moved_sums total(int count) const
    {
        const int all_m = group_sum<LANES>(m);
        return {all_m, covariance(count, product_sum<LANES, SIDE>(mm), all_m, all_m),
                static_cast<float>(product_sum<LANES, SIDE>(mx)),
                static_cast<float>(product_sum<LANES, SIDE>(my))};
    }
};

/* Pixels of a level in shared memory, from a column that is a multiple of 16. */
template <int SPAN, int ROWS>
struct pixel_tile {
    uint4 vectors[SPAN / 16 * ROWS];

    template <int LANES>
    DEVICE_INLINE void fetch(const image &level, int left, int top)
    {
        constexpr int ACROSS = SPAN / 16, DOWN = LANES / ACROSS, TURNS = (ROWS + DOWN - 1) / DOWN;
        const int lane = thread_index() % LANES;
        const auto *from = reinterpret_cast<const uint4 *>(image_row(&level, top + lane / ACROSS) +
                                                           left + lane % ACROSS * 16);
        UNROLL
        for (int i = 0; i < TURNS; i++)
            if (lane < ACROSS * min(DOWN, ROWS - i * DOWN))
                vectors[lane + i * DOWN * ACROSS] = __ldg(from + level.stride / 16 * i * DOWN);
    }

    /* The bytes from `offset` on. It reads up to a word more. */
    template <int WORDS>
    DEVICE_INLINE void read(int offset, int row, uint32_t (&out)[WORDS]) const
    {
        const uint32_t *words =
            reinterpret_cast<const uint32_t *>(vectors) + (offset >> 2) + row * (SPAN / 4);
        UNROLL
        for (int i = 0; i < WORDS; i++)
            out[i] = __funnelshift_r(words[i], words[i + 1], 8 * offset);
    }

    /* Blends with two byte products for each sample, and leaves out SAMPLE_SHIFT. */
    template <int WIDTH, int HEIGHT>
    DEVICE_INLINE void blend(int offset, blend_weights by, uint32_t (&out)[HEIGHT][WIDTH]) const
    {
        constexpr int WORDS = WIDTH / 4 + 1;
        const auto upper = static_cast<uint32_t>(by.upper_left + (by.upper_right << 16));
        const auto lower = static_cast<uint32_t>(by.lower_left + (by.lower_right << 16));
        UNROLL
        for (int y = 0; y <= HEIGHT; y++) {
            uint32_t words[WORDS];
            read(offset, y, words);
            UNROLL
            for (int x = 0; x < WIDTH; x++) {
                const uint32_t next = words[x / 4 + 1 < WORDS ? x / 4 + 1 : x / 4];
                const uint32_t bytes =
                    x % 2 ? __funnelshift_r(words[x / 4], next, 8) : words[x / 4];
                const auto add = [&](uint32_t weights, uint32_t sum) {
                    return x % 4 < 2 ? __dp2a_lo(weights, bytes, sum)
                                     : __dp2a_hi(weights, bytes, sum);
                };
                if (y > 0) out[y - 1][x] = add(lower, out[y - 1][x]);
                if (y < HEIGHT) out[y][x] = add(upper, 0);
            }
        }
    }

    /* What blend() gives on whole pixels, after SAMPLE_SHIFT. */
    template <int WIDTH, int HEIGHT>
    DEVICE_INLINE void widen(int offset, uint32_t (&out)[HEIGHT][WIDTH]) const
    {
        UNROLL
        for (int y = 0; y < HEIGHT; y++) {
            uint32_t words[(WIDTH + 3) / 4];
            read(offset, y, words);
            UNROLL
            for (int x = 0; x < WIDTH; x++)
                out[y][x] = __dp4a(words[x / 4], (256U >> SAMPLE_SHIFT) << (x % 4 * 8), 0U);
        }
    }
};

/* For windows up to MOST that are not warped. Each lane keeps the gradients of WIDTH x HEIGHT
 * samples in registers. The moved window is read from a tile of SEARCH_ROWS, which is fetched anew
 * when the window leaves it. */
template <int LANES_EACH, int MOST, int WIDTH, int HEIGHT, int SEARCH_ROWS>
class window_in_registers
{
  public:
    static constexpr int LANES = LANES_EACH;

  private:
    static constexpr int ACROSS = (MOST + WIDTH - 1) / WIDTH, SIDE = ACROSS * WIDTH;
    static constexpr int SPAN = (SIDE + 3 + 15 + 15) / 16 * 16; /* ring, blending and alignment */
    static constexpr int FREE_COLUMNS = SPAN - SIDE - 1, FREE_ROWS = SEARCH_ROWS - SIDE - 1;
    static_assert(LANES / ACROSS * HEIGHT >= SIDE && FREE_ROWS / 2 + 2 <= ATLAS_GUARD_ROWS);

  public:
    struct room {
        pixel_tile<SPAN, SIDE + 4> source;
        pixel_tile<SPAN, SEARCH_ROWS> searched;
        uint4 overread;
    };

    DEVICE_INLINE window_in_registers(room &shared, int window) : shared(shared), window(window)
    {
    }

    DEVICE_INLINE template_sums begin(const image &from, flow_vector origin, const image &to,
                                      flow_vector first, const leg & /*way*/)
    {
        const int left = (origin.x >> FLOW_BITS) - 1;
        __syncwarp();
        shared.source.template fetch<LANES>(from, left & -16, (origin.y >> FLOW_BITS) - 1);
        fetch_around(to, first);
        __syncwarp();
        source_origin = origin;
        uint32_t samples[HEIGHT + 2][WIDTH + 2];
        if (any_lane((origin.x | origin.y) & (FLOW_ONE - 1))) {
            shared.source.blend(my_offset() + (left & 15), weights_at(origin), samples);
            UNROLL
            for (int i = 0; i < (HEIGHT + 2) * (WIDTH + 2); i++)
                samples[i / (WIDTH + 2)][i % (WIDTH + 2)] >>= SAMPLE_SHIFT;
        } else {
            shared.source.widen(my_offset() + (left & 15), samples);
        }
        return take_gradients(samples, counted_part(origin, window, from.width, from.height));
    }

    DEVICE_INLINE moved_sums compare(const image &to, flow_vector origin)
    {
        const bool has_left =
            static_cast<unsigned>((origin.x >> FLOW_BITS) - corner.x) > FREE_COLUMNS ||
            static_cast<unsigned>((origin.y >> FLOW_BITS) - corner.y) > FREE_ROWS;
        if (any_lane(has_left)) {
            __syncwarp();
            if (has_left) fetch_around(to, origin);
            __syncwarp();
        }
        uint32_t blends[HEIGHT][WIDTH];
        blend_moved(origin, blends);
        moved_terms<LANES, MOST> terms = {};
        UNROLL
        for (int y = 0; y < HEIGHT; y++) {
            UNROLL
            for (int x = 0; x < WIDTH; x++)
                terms.add(counted(blends[y][x], x, y), along_x[y][x], along_y[y][x]);
        }
        return terms.total(count);
    }

    DEVICE_INLINE int64_t products(const image & /*to*/, flow_vector origin) const
    {
        uint32_t moved[HEIGHT][WIDTH], values[HEIGHT][WIDTH];
        blend_moved(origin, moved);
        const int skew = ((source_origin.x >> FLOW_BITS) - 1) & 15;
        shared.source.blend(my_offset() + skew + SPAN + 1, weights_at(source_origin), values);
        int sum = 0;
        UNROLL
        for (int y = 0; y < HEIGHT; y++) {
            UNROLL
            for (int x = 0; x < WIDTH; x++)
                sum += counted(moved[y][x], x, y) * counted(values[y][x], x, y);
        }
        return product_sum<LANES, MOST>(sum);
    }

  private:
    room &shared;
    const int window;
    int count = 0;
    flow_vector source_origin = {}, corner = {}; /* the latter of the searched tile, in pixels */
    int along_x[HEIGHT][WIDTH] = {}, along_y[HEIGHT][WIDTH] = {};
    uint32_t shifts[HEIGHT][WIDTH] = {}; /* 0 where a sample does not count */

    static DEVICE_INLINE int my_column()
    {
        return thread_index() % LANES % ACROSS * WIDTH;
    }

    static DEVICE_INLINE int my_row()
    {
        return thread_index() % LANES / ACROSS * HEIGHT;
    }

    /* Spare lanes, none of whose samples count, read the last rows again. */
    static DEVICE_INLINE int my_offset()
    {
        return min(my_row(), SIDE - HEIGHT) * SPAN + my_column();
    }

    /* One instruction both shifts a blend and masks it. */
    DEVICE_INLINE int counted(uint32_t blend, int x, int y) const
    {
        return static_cast<int>(__funnelshift_lc(blend, 0, shifts[y][x]));
    }

    DEVICE_INLINE void fetch_around(const image &to, flow_vector origin)
    {
        corner = {((origin.x >> FLOW_BITS) - (FREE_COLUMNS - 15) / 2) & -16,
                  (origin.y >> FLOW_BITS) - FREE_ROWS / 2};
        shared.searched.template fetch<LANES>(to, corner.x, corner.y);
    }

    DEVICE_INLINE void blend_moved(flow_vector origin, uint32_t (&out)[HEIGHT][WIDTH]) const
    {
        const int x = (origin.x >> FLOW_BITS) - corner.x, y = (origin.y >> FLOW_BITS) - corner.y;
        shared.searched.blend(my_offset() + y * SPAN + x, weights_at(origin), out);
    }

    /* Scharr's filter, with its two directions' shared terms worked out once for each column. */
    DEVICE_INLINE template_sums take_gradients(const uint32_t (&samples)[HEIGHT + 2][WIDTH + 2],
                                               rect part)
    {
        count = (part.right - part.left) * (part.bottom - part.top);
        const int columns = bits_between(part.left, part.right, my_column());
        const int rows = bits_between(part.top, part.bottom, my_row());
        template_terms<LANES, MOST> terms = {};
        UNROLL
        for (int y = 0; y < HEIGHT; y++) {
            int smoothed[WIDTH + 2], change[WIDTH + 2];
            UNROLL
            for (int x = 0; x < WIDTH + 2; x++) {
                smoothed[x] = static_cast<int>(3 * (samples[y][x] + samples[y + 2][x]) +
                                               10 * samples[y + 1][x]);
                change[x] = static_cast<int>(samples[y + 2][x] - samples[y][x]);
            }
            UNROLL
            for (int x = 0; x < WIDTH; x++) {
                const int counts = spread_bit(columns, x) & spread_bit(rows, y);
                shifts[y][x] = counts & (32 - SAMPLE_SHIFT);
                along_x[y][x] = (smoothed[x + 2] - smoothed[x]) >> 4 & counts;
                along_y[y][x] = scharr(change[x], change[x + 1], change[x + 2]) & counts;
                terms.add(static_cast<int>(samples[y + 1][x + 1]) & counts, along_x[y][x],
                          along_y[y][x]);
            }
        }
        return terms.total(count);
    }

    /* Bit i tells whether `first` + i is from `low` up to `high`, which is from 1 to 32. */
    static DEVICE_INLINE int bits_between(int low, int high, int first)
    {
        return static_cast<int>(((2U << (high - 1)) - (1U << low)) >> first);
    }

    /* The compiler would turn the mask into a condition, and pay for it with selections. */
    static DEVICE_INLINE int spread_bit(int bits, int index)
    {
        int mask = -(bits >> index & 1);
#ifdef __CUDA_ARCH__
        asm("" : "+r"(mask));
#endif
        return mask;
    }
};

/* For any window up to SIDE, warped or not. All 32 lanes take turns at the samples, and read the
 * moved window straight from its level. */
template <int SIDE>
class window_in_shared_memory
{
  public:
    static constexpr int LANES = WARP;

    struct gradient {
        int16_t x, y; /* x is UNCOUNTED where the sample does not count */
    };

    struct room {
        int16_t samples[SIDE + 2][SIDE + 2];
        alignas(4) gradient gradients[SIDE][SIDE];
    };

    DEVICE_INLINE window_in_shared_memory(room &shared, int window) : shared(shared), window(window)
    {
    }

    DEVICE_INLINE template_sums begin(const image &from, flow_vector origin, const image & /*to*/,
                                      flow_vector /*first*/, const leg &way)
    {
        __syncwarp();
        take_samples(from, origin, way);
        __syncwarp();
        template_terms<LANES, SIDE> terms = {};
        int counted = 0;
        for_each_place(window, [&](int x, int y) {
            gradient &out = shared.gradients[y][x];
            if (out.x == UNCOUNTED) return;
            const int16_t *above = shared.samples[y] + x, *here = shared.samples[y + 1] + x;
            const int16_t *below = shared.samples[y + 2] + x;
            const int along_x = scharr(above[2] - above[0], here[2] - here[0], below[2] - below[0]);
            const int along_y =
                scharr(below[0] - above[0], below[1] - above[1], below[2] - above[2]);
            out = {static_cast<int16_t>(along_x), static_cast<int16_t>(along_y)};
            terms.add(here[1], along_x, along_y);
            counted++;
        });
        count = group_sum<LANES>(counted);
        return terms.total(count);
    }

    DEVICE_INLINE moved_sums compare(const image &to, flow_vector origin) const
    {
        moved_terms<LANES, SIDE> terms = {};
        for_each_moved(to, origin, [&](int moved, gradient along, int /*value*/) {
            terms.add(moved, along.x, along.y);
        });
        return terms.total(count);
    }

    DEVICE_INLINE int64_t products(const image &to, flow_vector origin) const
    {
        int sum = 0;
        for_each_moved(to, origin,
                       [&](int moved, gradient /*along*/, int value) { sum += moved * value; });
        return product_sum<LANES, SIDE>(sum);
    }

  private:
    static constexpr int16_t UNCOUNTED = INT16_MIN;
    room &shared;
    const int window;
    int count = 0;

    template <class Visit>
    static DEVICE_INLINE void for_each_place(int side, Visit visit)
    {
        /* It divides exactly by any side, as far as the side's square. */
        const int inverse = (1 << 20) / side + 1;
        UNROLL_TWICE
        for (int i = warp_lane(); i < side * side; i += WARP) {
            const int y = i * inverse >> 20;
            visit(i - y * side, y);
        }
    }

    template <class Visit>
    DEVICE_INLINE void for_each_moved(const image &to, flow_vector origin, Visit visit) const
    {
        const blend_weights weights = weights_at(origin);
        const uint8_t *first = pixel_at(&to, origin);
        const int stride = static_cast<int>(to.stride);
        for_each_place(window, [&](int x, int y) {
            const int at = y * stride + x;
            const int moved = blended_sample(first + at, stride, weights);
            const gradient along = shared.gradients[y][x];
            if (along.x != UNCOUNTED) visit(moved, along, shared.samples[y + 1][x + 1]);
        });
    }

    DEVICE_INLINE void take_samples(const image &from, flow_vector origin, const leg &way)
    {
        const rect inner = {0, 0, window, window};
        const rect part = counted_part(origin, window, from.width, from.height);
        const lattice steps = way.warp ? lattice_for(*way.warp, way.is_backward) : lattice{};
        for_each_place(window + 2, [&](int column, int row) {
            const int x = column - 1, y = row - 1;
            bool counts = rect_holds(&part, x, y);
            shared.samples[row][column] = static_cast<int16_t>(
                way.warp ? warped_sample(&from, &steps, origin, window, x, y, &counts)
                         : blended_sample(pixel_at(&from, origin) + y * from.stride + x,
                                          from.stride, weights_at(origin)));
            if (rect_holds(&inner, x, y)) shared.gradients[y][x].x = counts ? 0 : UNCOUNTED;
        });
    }
};
