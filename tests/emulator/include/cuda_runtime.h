/* The part of CUDA C++ that the kernels use. Lane masks are taken to name the whole warp. */
#pragma once

#include <algorithm>
#include <cmath>
#include <cstring>
#include <type_traits>
#include <utility>

#include "cuda_runtime_api.h"
#include "gpu/tile_list.h"
#include "tests/emulator/threads.hpp"

#define __global__
#define __device__
#define __forceinline__ inline
#define __shared__ static
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __launch_bounds__(...)

template <class T>
struct alignas(8) vector_of_2 {
    T x, y;
};

template <class T>
struct alignas(16) vector_of_4 {
    T x, y, z, w;
};

using int2 = vector_of_2<int>;
using uint2 = vector_of_2<unsigned>;
using uint4 = vector_of_4<unsigned>;
using float4 = vector_of_4<float>;

extern uint4 launch_shared_memory[];

enum cudaFuncAttribute {
    cudaFuncAttributeMaxDynamicSharedMemorySize
};

struct cudaFuncAttributes {
};

inline void cudaFuncGetAttributes(cudaFuncAttributes * /*out*/, const void * /*kernel*/)
{
}

inline void cudaFuncSetAttribute(const void * /*kernel*/, cudaFuncAttribute /*which*/, int bytes)
{
    if (static_cast<size_t>(bytes) > emulator::MOST_SHARED_BYTES) abort();
}

/* Every kernel takes one tile_list. */
inline void cudaLaunchKernel(const void *address, dim3 grid, dim3 block, void **arguments,
                             size_t shared_bytes, cudaStream_t /*stream*/)
{
    const auto kernel = reinterpret_cast<void (*)(tile_list)>(const_cast<void *>(address));
    emulator::run_grid(grid, block, shared_bytes,
                       [=] { kernel(*static_cast<tile_list *>(arguments[0])); });
}

using std::isnan;

template <class A, class B>
std::common_type_t<A, B> min(A a, B b)
{
    return std::min<std::common_type_t<A, B>>(a, b);
}

template <class A, class B>
std::common_type_t<A, B> max(A a, B b)
{
    return std::max<std::common_type_t<A, B>>(a, b);
}

/* The device faults on a load that is not aligned. */
template <class T>
T __ldg(const T *from)
{
    if (reinterpret_cast<uintptr_t>(from) % alignof(T)) abort();
    return *from;
}

#define __ldcg __ldg

template <class T>
void __stcg(T *to, T value)
{
    if (reinterpret_cast<uintptr_t>(to) % alignof(T)) abort();
    *to = value;
}

template <class T>
T atomicAdd(T *to, T value)
{
    return std::exchange(*to, *to + value);
}

template <class T>
T atomicMax(T *to, T value)
{
    return std::exchange(*to, max(*to, value));
}

template <class T>
T atomicMin(T *to, T value)
{
    return std::exchange(*to, min(*to, value));
}

template <class T>
T atomicExch(T *to, T value)
{
    return std::exchange(*to, value);
}

template <class To, class From>
To same_bits(From from)
{
    To to = {};
    memcpy(&to, &from, std::min(sizeof to, sizeof from));
    return to;
}

inline void __syncthreads()
{
    emulator::meet_block(false);
}

inline int __syncthreads_count(bool vote)
{
    return emulator::meet_block(vote);
}

inline int __syncthreads_or(bool vote)
{
    return emulator::meet_block(vote) > 0;
}

inline void __syncwarp()
{
    emulator::meet_warp(0);
}

/* A lane outside the warp gives this lane's own value back. */
template <class T>
T __shfl_sync(unsigned, T value, unsigned lane)
{
    const uint64_t *values = emulator::meet_warp(same_bits<uint64_t>(value));
    return lane < emulator::LANES ? same_bits<T>(values[lane]) : value;
}

template <class T>
T __shfl_up_sync(unsigned mask, T value, unsigned distance)
{
    return __shfl_sync(mask, value, threadIdx.x % emulator::LANES - distance);
}

template <class T>
T __shfl_down_sync(unsigned mask, T value, unsigned distance)
{
    return __shfl_sync(mask, value, threadIdx.x % emulator::LANES + distance);
}

template <class T>
T __shfl_xor_sync(unsigned mask, T value, unsigned distance)
{
    return __shfl_sync(mask, value, threadIdx.x % emulator::LANES ^ distance);
}

inline unsigned lanes_offering(uint64_t offered, uint64_t wanted)
{
    const uint64_t *values = emulator::meet_warp(offered);
    unsigned lanes = 0;
    for (unsigned lane = 0; lane < emulator::LANES; lane++)
        lanes |= (values[lane] == wanted ? 1U : 0U) << lane;
    return lanes;
}

inline unsigned __match_any_sync(unsigned, int value)
{
    return lanes_offering(value, value);
}

inline unsigned __ballot_sync(unsigned, bool vote)
{
    return lanes_offering(vote, 1);
}

inline bool __all_sync(unsigned mask, bool vote)
{
    return __ballot_sync(mask, vote) == mask;
}

#include "cuda_intrinsics.h"
