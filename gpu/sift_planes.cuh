/* Addresses in SIFT's stored levels. */
#pragma once

#include "gpu/kernel.cuh"
#include "gpu/sift.h"

/* `count` steps of `bytes` on. It is one instruction; left to itself, the compiler merges it with
 * the sums around it into a dozen of 64 bits. */
DEVICE_INLINE uint16_t *advanced(uint16_t *from, int count, int bytes)
{
#ifdef __CUDA_ARCH__
    uint16_t *to;
    asm("mad.wide.s32 %0, %1, %2, %3;" : "=l"(to) : "r"(count), "r"(bytes), "l"(from));
    __builtin_assume(__isGlobal(to));
    return to;
#else
    return from + ptrdiff_t{count} * bytes / ptrdiff_t{sizeof *from};
#endif
}

DEVICE_INLINE uint16_t *stored_pixel(const sift_planes &planes, int level, int x, int y)
{
    return advanced(advanced(planes.pixels, level * planes.height + y, planes.stride), x,
                    sizeof(uint16_t));
}

/* The four pixels from there, which is at a multiple of 4. */
DEVICE_INLINE uint2 load_four(const uint16_t *from)
{
    return __ldg(reinterpret_cast<const uint2 *>(from));
}
