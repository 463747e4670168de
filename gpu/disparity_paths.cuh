/* What the path kernels of dense stereo share. A warp follows two neighbouring lines, one in each
 * half of its words, and lane n has the K disparities from n * K on. Costs are never stored: a
 * popcount is cheaper than a byte of device memory. */
#pragma once

#include "gpu/collective.cuh"
#include "gpu/disparity.h"
#include "gpu/match_instructions.cuh"

#ifdef __CUDA_ARCH__
#define NO_UNROLL _Pragma("unroll 1")
#else
#define NO_UNROLL
#endif

constexpr uint32_t BOTH = 0x10001;
/* What a disparity outside the search costs more. It exceeds any sum of real paths. */
constexpr uint32_t OUTSIDE_SEARCH = 512;
/* Paths are kept this much too high, so that no half of a word ever goes below 0. */
constexpr uint32_t PATH_BIAS = STEP_PENALTY;

/* The least of each half over the warp. */
DEVICE_INLINE uint32_t least_halves(uint32_t halves)
{
#if __CUDA_ARCH__ >= 800
    return __byte_perm(__reduce_min_sync(ALL_LANES, halves & 0xFFFF),
                       __reduce_min_sync(ALL_LANES, halves), 0x7610);
#else
    for (int distance = 1; distance < WARP; distance *= 2)
        halves = __vminu2(halves, __shfl_xor_sync(ALL_LANES, halves, distance));
    return halves;
#endif
}

template <int COUNT>
DEVICE_INLINE uint32_t least_of(const uint32_t (&halves)[COUNT])
{
    uint32_t least = __vminu2(halves[0], halves[1]);
    UNROLL
    for (int i = 2; i < COUNT; i += 2)
        least = __vimin3_u16x2(least, halves[i], halves[i + 1]);
    return least;
}

DEVICE_INLINE uint32_t word_of(const uint4 &quad, int pixel)
{
    if (pixel < 2) return pixel ? quad.y : quad.x;
    return pixel == 2 ? quad.z : quad.w;
}

/* Two of the four bytes, as halves. */
DEVICE_INLINE uint32_t two_bytes(uint32_t word, int low, int high)
{
    return __byte_perm(word, 0, 0x4040 + low + (high << 8));
}

/* A chunk of a row of quads in shared memory, with all right quads that it can meet. Those have a
 * gap after every eighth, so that the lanes' windows fall in different banks. */
template <int K>
struct staged_chunk {
    static constexpr int RIGHT_QUADS = WARP * K / 2 + CHUNK_QUADS;
    uint4 left[CHUNK_QUADS][2]; /* the census, and the penalties */
    uint4 right[RIGHT_QUADS + RIGHT_QUADS / 8];

    static DEVICE_INLINE int slot(int quad)
    {
        return quad + (quad >> 3);
    }

    /* One warp starts the copies. */
    DEVICE_INLINE void fetch(const left_quad *from_left, const word_quad *from_right)
    {
        const int lane = warp_lane();
        if (lane < 2 * CHUNK_QUADS)
            start_copy(&left[lane / 2][lane % 2],
                       reinterpret_cast<const uint4 *>(from_left) + lane);
        UNROLL
        for (int first = 0; first < RIGHT_QUADS; first += WARP)
            if (first + lane < RIGHT_QUADS)
                start_copy(&right[slot(first) + slot(lane)], from_right + first + lane);
    }

    /* Quad `i` of this lane's window for the chunk's first quad. */
    [[nodiscard]] DEVICE_INLINE uint4 met(int i) const
    {
        return right[slot((WARP - 1 - warp_lane()) * (K / 2) + i)];
    }
};

/* The right quads that a lane's disparities lead to from one left quad. */
template <int K>
struct right_window {
    uint4 quads[K / 2 + 1];

    DEVICE_INLINE void load(const staged_chunk<K> &chunk, int quad)
    {
        UNROLL
        for (int i = 0; i <= K / 2; i++)
            quads[i] = chunk.met(quad + i);
    }

    /* To `quad`, from the one that is WAY before it. */
    template <int WAY>
    DEVICE_INLINE void slide(const staged_chunk<K> &chunk, int quad)
    {
        constexpr int FRONT = WAY > 0 ? K / 2 : 0;
        UNROLL
        for (int i = K / 2 - FRONT; i != FRONT; i += WAY)
            quads[i] = quads[i + WAY];
        quads[FRONT] = chunk.met(quad + FRONT);
    }

    /* A blind right pixel masks the left one out, which leaves its own BLIND_COST bits. */
    [[nodiscard]] DEVICE_INLINE uint32_t cost(const uint4 &left, int pixel, int k) const
    {
        const int column = K + pixel / 2 - k;
        const uint32_t right = word_of(quads[column / 2], column % 2 * 2 + pixel % 2);
        const auto blindness = static_cast<uint32_t>(static_cast<int32_t>(right) >> 31);
        return __popc((word_of(left, pixel) & ~blindness) ^ right);
    }
};

/* It starts level, so that its first step takes only the pixels' own costs. */
template <int K>
struct path_pair {
    uint32_t costs[K];
    uint32_t surcharges[K];
    uint32_t least = PATH_BIAS * BOTH;

    explicit DEVICE_INLINE path_pair(int count)
    {
        UNROLL
        for (int k = 0; k < K; k++) {
            costs[k] = least;
            surcharges[k] = least + (warp_lane() * K + k < count ? 0 : OUTSIDE_SEARCH * BOTH);
        }
    }

    /* Steps into the quad's pixels `low` and `high`. `penalties` has a byte for each of the four.
     */
    DEVICE_INLINE void extend(const right_window<K> &right, const uint4 &left, uint32_t penalties,
                              int low, int high)
    {
        uint32_t last[K + 2];
        last[0] = __shfl_up_sync(ALL_LANES, costs[K - 1], 1) +
                  (warp_lane() == 0 ? OUTSIDE_SEARCH * BOTH : 0);
        last[K + 1] = __shfl_down_sync(ALL_LANES, costs[0], 1) +
                      (warp_lane() == WARP - 1 ? OUTSIDE_SEARCH * BOTH : 0);
        UNROLL
        for (int k = 0; k < K; k++)
            last[k + 1] = costs[k];
        const uint32_t jump = least + two_bytes(penalties, low, high) - STEP_PENALTY * BOTH;
        UNROLL
        for (int k = 0; k < K; k++) {
            const uint32_t own =
                right.cost(left, high, k) * 0x10000 + surcharges[k] + right.cost(left, low, k);
            const uint32_t moved = __vimin3_u16x2(last[k], last[k + 2], jump);
            costs[k] = __viaddmin_u16x2(moved, STEP_PENALTY * BOTH, last[k + 1]) + own - least;
        }
        least = least_halves(least_of(costs));
    }
};

/* As many of K words as one instruction moves. */
template <int K>
struct piece_of {
    using type = uint4;
};

template <>
struct piece_of<2> {
    using type = uint2;
};

DEVICE_INLINE void pack(const uint32_t *words, uint2 &out)
{
    out = make_uint2(words[0], words[1]);
}

DEVICE_INLINE void pack(const uint32_t *words, uint4 &out)
{
    out = make_uint4(words[0], words[1], words[2], words[3]);
}

DEVICE_INLINE void unpack(const uint2 &piece, uint32_t *out)
{
    out[0] = piece.x;
    out[1] = piece.y;
}

DEVICE_INLINE void unpack(const uint4 &piece, uint32_t *out)
{
    UNROLL
    for (int i = 0; i < 4; i++)
        out[i] = word_of(piece, i);
}

/* A lane's part of the record's path_sums, from a given quad on. Lanes past the search all use the
 * last stored one's, which spares a branch. */
template <int K>
struct lane_sums {
    using piece = typename piece_of<K>::type;
    static constexpr int PIECES = (K + 3) / 4;
    piece *pieces;
    int lanes;

    DEVICE_INLINE lane_sums(const disparity_record &record, size_t first_quad)
        : pieces(
              reinterpret_cast<piece *>(record.path_sums + first_quad * record.stored_lanes * K) +
              min(warp_lane(), record.stored_lanes - 1)),
          lanes(record.stored_lanes)
    {
    }

    [[nodiscard]] DEVICE_INLINE piece *at(int quad, int index) const
    {
        return pieces + static_cast<uint32_t>((quad * PIECES + index) * lanes);
    }

    DEVICE_INLINE void store(int quad, const uint32_t (&sums)[K]) const
    {
        UNROLL
        for (int i = 0; i < K; i += 4) {
            piece packed;
            pack(sums + i, packed);
            __stcg(at(quad, i / 4), packed);
        }
    }

    DEVICE_INLINE void load(int quad, uint32_t (&sums)[K]) const
    {
        UNROLL
        for (int i = 0; i < K; i += 4)
            unpack(__ldcg(at(quad, i / 4)), sums + i);
    }
};
