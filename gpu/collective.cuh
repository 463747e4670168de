/* Sums and extremes over a warp or a block. Every thread of it must make the call. */
#pragma once

#include "gpu/kernel.cuh"

constexpr unsigned ALL_LANES = 0xFFFFFFFF;

template <class T>
DEVICE_INLINE T from_left_lane(T value)
{
    return __shfl_up_sync(ALL_LANES, value, 1);
}

template <class T>
DEVICE_INLINE T from_right_lane(T value)
{
    return __shfl_down_sync(ALL_LANES, value, 1);
}

template <class T, class Combine>
DEVICE_INLINE T warp_reduce(T value, Combine combine)
{
    UNROLL
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        value = combine(value, __shfl_xor_sync(ALL_LANES, value, distance));
    return value;
}

template <class T>
DEVICE_INLINE T warp_sum(T value)
{
    return warp_reduce(value, [](T a, T b) { return a + b; });
}

template <class T>
DEVICE_INLINE T warp_max(T value)
{
    return warp_reduce(value, [](T a, T b) { return a > b ? a : b; });
}

DEVICE_INLINE uint32_t warp_min(uint32_t value)
{
#if __CUDA_ARCH__ >= 800
    return __reduce_min_sync(ALL_LANES, value);
#else
    return ~warp_max(~value);
#endif
}

template <class T>
struct prefix_sum {
    T before, total;
};

template <class T>
DEVICE_INLINE prefix_sum<T> warp_prefix_sum(T value)
{
    T sum = value;
    UNROLL
    for (int distance = 1; distance < WARP; distance *= 2) {
        const T earlier = __shfl_up_sync(ALL_LANES, sum, distance);
        if (warp_lane() >= distance) sum += earlier;
    }
    return {sum - value, __shfl_sync(ALL_LANES, sum, WARP - 1)};
}

/* Gives lane i of every warp the value of warp i, or 0 past the last warp. It is a barrier. */
template <class T>
DEVICE_INLINE T from_each_warp(T value)
{
    __shared__ T values[WARP];
    if (warp_lane() == 0) values[warp_index()] = value;
    __syncthreads();
    const T mine = warp_lane() < static_cast<int>(blockDim.x / WARP) ? values[warp_lane()] : 0;
    __syncthreads();
    return mine;
}

template <class T>
DEVICE_INLINE prefix_sum<T> block_prefix_sum(T value)
{
    const prefix_sum<T> lanes = warp_prefix_sum(value);
    const prefix_sum<T> warps = warp_prefix_sum(from_each_warp(lanes.total));
    return {lanes.before + __shfl_sync(ALL_LANES, warps.before, warp_index()), warps.total};
}

template <class T>
DEVICE_INLINE T block_sum(T value)
{
    return warp_sum(from_each_warp(warp_sum(value)));
}

/* For values that are not negative. */
template <class T>
DEVICE_INLINE T block_max(T value)
{
    return warp_max(from_each_warp(warp_max(value)));
}

/* Copies whole 16-byte vectors with all the threads of the block. */
template <class T>
DEVICE_INLINE void block_copy(T *to, const T *from, int count)
{
    static_assert(sizeof(T) % sizeof(uint4) == 0 && alignof(T) >= alignof(uint4));
    const int vectors = count * static_cast<int>(sizeof(T) / sizeof(uint4));
    for (int i = thread_index(); i < vectors; i += static_cast<int>(blockDim.x))
        reinterpret_cast<uint4 *>(to)[i] = reinterpret_cast<const uint4 *>(from)[i];
}
