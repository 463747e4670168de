/* What lets one header serve C on the host and CUDA C++ on the device. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __CUDACC__
#define SHARED_INLINE static __host__ __device__ __forceinline__
#else
#define SHARED_INLINE static inline
#endif

#ifdef __CUDA_ARCH__
#define UNROLL _Pragma("unroll")
#else
#define UNROLL
#endif

#define ARRAY_LEN(array) (sizeof(array) / sizeof((array)[0]))

enum {
    CACHE_LINE = 64
};

SHARED_INLINE int min_int(int a, int b)
{
    return a < b ? a : b;
}

SHARED_INLINE int max_int(int a, int b)
{
    return a > b ? a : b;
}

SHARED_INLINE int clamp_int(int value, int low, int high)
{
    return min_int(max_int(value, low), high);
}

SHARED_INLINE int divide_up(int value, int divisor)
{
    return (value + divisor - 1) / divisor;
}

SHARED_INLINE size_t min_size(size_t a, size_t b)
{
    return a < b ? a : b;
}

SHARED_INLINE size_t max_size(size_t a, size_t b)
{
    return a > b ? a : b;
}

SHARED_INLINE size_t round_up(size_t value, size_t multiple)
{
    return (value + multiple - 1) / multiple * multiple;
}

SHARED_INLINE uint32_t float_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

SHARED_INLINE float float_from_bits(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}
