/* What every kernel uses: finding its tile, launching, and reading pixels. */
#pragma once

#include <cuda_runtime.h>

#include "gpu/tile_list.h"

#define DEVICE_INLINE __device__ __forceinline__

#ifdef __CUDA_ARCH__
#define UNROLL_TWICE _Pragma("unroll 2")
#else
#define UNROLL_TWICE
#endif

template <class Record>
struct tile {
    const Record &record;
    int column, row;
};

template <class Record>
DEVICE_INLINE tile<Record> my_tile(const tile_list &list)
{
    const uint2 ref = __ldg(reinterpret_cast<const uint2 *>(list.tiles) + blockIdx.x);
    return {*reinterpret_cast<const Record *>(list.table + ref.x), static_cast<int>(ref.y & 0xFFFF),
            static_cast<int>(ref.y >> 16)};
}

DEVICE_INLINE int thread_index()
{
    return static_cast<int>(threadIdx.x);
}

DEVICE_INLINE int warp_lane()
{
    return static_cast<int>(threadIdx.x % WARP);
}

DEVICE_INLINE int warp_index()
{
    return static_cast<int>(threadIdx.x / WARP);
}

/* A failure shows in cudaGetLastError(). Launch bounds need their second number: given only the
 * first, the compiler sometimes spills a register or two to fit one more block.
 * An empty list only loads the kernel, which would otherwise stall every lane at its first use. */
inline void launch(void (*kernel)(tile_list), tile_list list, int threads, size_t shared_bytes = 0)
{
    /* The headers of CUDA 12.0 to 12.4 take a kernel in no other form. */
    const void *address = reinterpret_cast<const void *>(kernel);
    if (!list.count) {
        cudaFuncAttributes unused;
        cudaFuncGetAttributes(&unused, address);
        if (shared_bytes)
            cudaFuncSetAttribute(address, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                 static_cast<int>(shared_bytes));
        return;
    }
    void *arguments[] = {&list};
    cudaLaunchKernel(address, dim3(list.count), dim3(threads), arguments, shared_bytes,
                     list.stream);
}

/* The shared memory that launch() was asked for. The emulator declares its own. */
#ifdef __CUDACC__
extern __shared__ uint4 launch_shared_memory[];
#endif

/* Asks for that address to be brought into the second-level cache. */
DEVICE_INLINE void prefetch([[maybe_unused]] const void *address)
{
#ifdef __CUDA_ARCH__
    asm volatile("prefetch.global.L2 [%0];" ::"l"(__cvta_generic_to_global(address)));
#endif
}

/* The four pixels from `x`, a multiple of 4. */
DEVICE_INLINE uint32_t load_word(const image &plane, int x, int y)
{
    return __ldg(reinterpret_cast<const uint32_t *>(image_row(&plane, y) + x));
}

/* WORDS words of bytes from any address. It reads one aligned word more. */
template <int WORDS>
DEVICE_INLINE void load_unaligned(const uint8_t *from, uint32_t (&out)[WORDS])
{
    const auto skew = static_cast<uint32_t>(reinterpret_cast<uintptr_t>(from) % 4);
    const auto *words = reinterpret_cast<const uint32_t *>(from - skew);
    uint32_t low = __ldg(words);
    UNROLL
    for (int i = 0; i < WORDS; i++) {
        const uint32_t high = __ldg(words + i + 1);
        out[i] = __funnelshift_r(low, high, 8 * skew);
        low = high;
    }
}

DEVICE_INLINE int byte_of(const uint32_t *words, int index)
{
    return static_cast<int>(__byte_perm(words[index / 4], 0, 0x4440 + index % 4));
}

/* Adds a byte to words that began as zeros. */
DEVICE_INLINE void put_byte(uint32_t *words, int index, int value)
{
    words[index / 4] += static_cast<uint32_t>(value) << (8 * (index % 4));
}

constexpr float PIXEL_BIAS = 0x1p23F;

/* PIXEL_BIAS plus a byte of `word`: far cheaper than converting it. */
DEVICE_INLINE float biased_pixel(uint32_t word, int index)
{
    return __uint_as_float(__byte_perm(word, 0x4B000000, 0x7650 + index));
}
