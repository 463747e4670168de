/* Byte matrix products and background copies, with a plainer form of each for sm_75. */
#pragma once

#include "gpu/kernel.cuh"

/* A warp adds the dot products of 8 rows with 8 columns, each of 16 bytes. Lane 4g + t gives word t
 * of row g and of column g, and has the sums of row g with columns 2t and 2t + 1.
 * The emulator declares its own. */
#ifdef __CUDACC__
DEVICE_INLINE void mma_m8n8k16(int2 &sums, uint32_t row, uint32_t column)
{
    asm volatile("mma.sync.aligned.m8n8k16.row.col.s32.u8.u8.s32 {%0, %1}, {%2}, {%3}, {%0, %1};"
                 : "+r"(sums.x), "+r"(sums.y)
                 : "r"(row), "r"(column));
}
#endif

/* The same for two such groups of rows, and two words from each lane. */
DEVICE_INLINE void mma_m16n8k32(int2 (&sums)[2], uint2 upper, uint2 lower, uint2 column)
{
#if __CUDA_ARCH__ >= 800
    asm volatile("mma.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32 "
                 "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                 : "+r"(sums[0].x), "+r"(sums[0].y), "+r"(sums[1].x), "+r"(sums[1].y)
                 : "r"(upper.x), "r"(lower.x), "r"(upper.y), "r"(lower.y), "r"(column.x),
                   "r"(column.y));
#else
    mma_m8n8k16(sums[0], upper.x, column.x);
    mma_m8n8k16(sums[1], lower.x, column.x);
    mma_m8n8k16(sums[0], upper.y, column.y);
    mma_m8n8k16(sums[1], lower.y, column.y);
#endif
}

/* Copies 16 aligned bytes from global to shared memory, by the end of finish_copies(). */
DEVICE_INLINE void start_copy(void *to, const void *from)
{
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;"
                 :
                 : "r"(static_cast<uint32_t>(__cvta_generic_to_shared(to))),
                   "l"(__cvta_generic_to_global(from))
                 : "memory");
#else
    *static_cast<uint4 *>(to) = __ldg(static_cast<const uint4 *>(from));
#endif
}

/* Waits for the copies of the whole block. It is a barrier. */
DEVICE_INLINE void finish_copies()
{
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" : : : "memory");
#endif
    __syncthreads();
}
