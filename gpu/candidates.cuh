/* A level's list of candidate keys. */
#pragma once

#include "core/score_math.h"
#include "gpu/collective.cuh"
#include "gpu/detect.h"

DEVICE_INLINE uint32_t pack_position(int x, int y)
{
    return static_cast<uint32_t>(y) << 16 | static_cast<uint32_t>(x);
}

DEVICE_INLINE int key_x(uint64_t key)
{
    return static_cast<int>(key & 0xFFFF);
}

DEVICE_INLINE int key_y(uint64_t key)
{
    return static_cast<int>(key >> 16 & 0xFFFF);
}

DEVICE_INLINE int grid_cell_of(const level_record &level, uint64_t key)
{
    return grid_cell(key_y(key), level.pixels.height, level.grid_rows, level.upsample) *
               level.grid_columns +
           grid_cell(key_x(key), level.pixels.width, level.grid_columns, level.upsample);
}

/* FAST's scores stay whole numbers, which spreads its many ties over the sort's bins. */
DEVICE_INLINE uint64_t fast_key(uint32_t score, uint32_t position)
{
    return static_cast<uint64_t>(score) << 32 | position;
}

DEVICE_INLINE int fast_key_score(uint64_t key)
{
    return static_cast<int>(key >> 32);
}

DEVICE_INLINE int tile_origin_x(const level_record &level)
{
    return level.allowed.bounds.left & ~3;
}

/* Shi-Tomasi and Harris corners need all eight neighbours. */
DEVICE_INLINE bool has_neighbours(const image &pixels, int x, int y)
{
    return x >= 1 && x < pixels.width - 1 && y >= 1 && y < pixels.height - 1;
}

/* Reports a warp's strongest score, and returns the bits that a candidate must exceed as far as
 * is known. The final threshold can only be higher, and selection applies it. Scores that are not
 * negative order as their bits do. */
DEVICE_INLINE int raise_threshold(const level_record &level, int strongest)
{
    strongest = warp_max(strongest);
    if (warp_lane() == 0) strongest = max(strongest, atomicMax(&level.state->strongest, strongest));
    strongest = __shfl_sync(ALL_LANES, strongest, 0);
    return __float_as_int(quality_threshold(__int_as_float(strongest), level.quality));
}

/* Room for `count` keys from each lane of a warp, or NULL once the list is full. */
DEVICE_INLINE uint64_t *reserve_candidates(const level_record &level, uint32_t count)
{
    const prefix_sum<uint32_t> sum = warp_prefix_sum(count);
    if (!sum.total) return nullptr;
    uint32_t first = 0;
    if (warp_lane() == 0) first = atomicAdd(&level.state->candidate_count, sum.total);
    first = __shfl_sync(ALL_LANES, first, 0);
    return first + sum.total <= level.candidate_capacity ? level.candidates + first + sum.before
                                                         : nullptr;
}

DEVICE_INLINE bool overflowed(const level_record &level)
{
    return level.state->candidate_count > level.candidate_capacity;
}

/* Shares the keys out among the block's threads, with several loads in flight. */
template <class Visit>
DEVICE_INLINE void for_each_key(const uint64_t *keys, uint32_t count, Visit visit)
{
    constexpr int AHEAD = 8;
    uint32_t next = threadIdx.x;
    for (; next + (AHEAD - 1) * blockDim.x < count; next += AHEAD * blockDim.x) {
        uint64_t loaded[AHEAD];
        UNROLL
        for (int i = 0; i < AHEAD; i++)
            loaded[i] = keys[next + i * blockDim.x];
        UNROLL
        for (const uint64_t key : loaded)
            visit(key);
    }
    for (; next < count; next += blockDim.x)
        visit(keys[next]);
}
