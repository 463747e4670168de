/* The vectors that the kernels in this folder are written with: the compiler's vector types, and a
 * few operations that each instruction set supplies. NAME.c defines FOR_NAME and gets them all.
 *
 * Each of neon.h, avx2.h and avx512.h defines:
 * - min_u8, max_u8, min_u32, max_u32, and max_f32 for finite values;
 * - min_i16, max_i16, min_i32 and max_i32;
 * - add_weighted, which adds multiples of two vectors to wide_sums, and narrow_sums, which shifts
 *   those back into one vector that they must fit;
 * - subtract_saturated, on bytes;
 * - load_u8_as_u16 and load_u8_as_i32, which read a byte for each lane;
 * - store_u16_as_u8 and store_i32_as_u8, of values that fit;
 * - load_products, of two rows of int16_t, and multiply_small, of values that would fit one;
 * - pair_products, the sum of the two products of int16_t in each 32-bit lane;
 * - pick_bytes, from each 16-byte window to eight 16-bit lanes;
 * - look_up_bytes, in a table of 256;
 * - look_up_nibbles, in what load_nibble_table made of 16 bytes; an index from 128 on gives 0;
 * - least_u8 and least_u16, of all lanes;
 * - load_triples, which puts three bytes in each 32-bit lane but may read four for each;
 * - even_lanes and odd_lanes, of two vectors joined;
 * - at_least_u8, at_least_f32 and less_i32, with a bit for each lane, the first lowest;
 * - any_u8, true if a byte is not 0;
 * - add_bit_counts, up to 16 times, and then total_bit_counts;
 * - add_byte_products, of the four unsigned and the four signed bytes in each 32-bit lane;
 * - square_root, fused_multiply_add and round_to_i32. */
#pragma once

#include "cpu/kernels.h"

#if defined(FOR_AVX512)
#define VECTOR_BYTES 64
#define SIMD_TARGET                                                                                \
    __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl,avx512vpopcntdq,avx512vnni,fma,"     \
                          "bmi")))
#elif defined(FOR_AVX2)
#define VECTOR_BYTES 32
#define SIMD_TARGET __attribute__((target("avx2,fma,bmi")))
#else
#define VECTOR_BYTES 16
#define SIMD_TARGET
#endif

#define SIMD_KERNEL static SIMD_TARGET
#define SIMD_INLINE static inline __attribute__((always_inline)) SIMD_TARGET
#define UNROLLED _Pragma("GCC unroll 16")

enum {
    LANES_8 = VECTOR_BYTES,
    LANES_16 = VECTOR_BYTES / 2,
    LANES_32 = VECTOR_BYTES / 4
};

/* Declares NAME and its load_NAME() and store_NAME(), which need no alignment. */
#define VECTOR_TYPE(name, element)                                                                 \
    typedef element name __attribute__((vector_size(VECTOR_BYTES)));                               \
    SIMD_INLINE name load_##name(const void *from)                                                 \
    {                                                                                              \
        name value;                                                                                \
        memcpy(&value, from, sizeof value);                                                        \
        return value;                                                                              \
    }                                                                                              \
    SIMD_INLINE void store_##name(void *to, name value)                                            \
    {                                                                                              \
        memcpy(to, &value, sizeof value);                                                          \
    }

VECTOR_TYPE(u8v, uint8_t)
VECTOR_TYPE(u16v, uint16_t)
VECTOR_TYPE(i16v, int16_t)
VECTOR_TYPE(u32v, uint32_t)
VECTOR_TYPE(i32v, int32_t)
VECTOR_TYPE(f32v, float)

/* 32 bits for each lane of an i16v, in the order that suits the instruction set. */
typedef struct wide_sums {
    i32v low, high;
} wide_sums;

#if defined(FOR_AVX512)
#include "cpu/simd/avx512.h"
#elif defined(FOR_AVX2)
#include "cpu/simd/avx2.h"
#else
#include "cpu/simd/neon.h"
#endif

/* At byte offsets. On many processors AVX2's own gather is slower than separate loads. */
SIMD_INLINE u32v gather_u32(const void *base, i32v offsets)
{
#ifdef FOR_AVX512
    return (u32v)_mm512_i32gather_epi32((__m512i)offsets, base, 1);
#else
    u32v words = {0};
    UNROLLED
    for (int lane = 0; lane < LANES_32; lane++) {
        uint32_t word;
        memcpy(&word, (const uint8_t *)base + offsets[lane], sizeof word);
        words[lane] = word;
    }
    return words;
#endif
}

SIMD_INLINE u8v all_u8(int value)
{
    return (u8v){0} + (uint8_t)value;
}

SIMD_INLINE f32v all_f32(float value)
{
    return value - (f32v){0};
}

SIMD_INLINE f32v to_f32(i32v value)
{
    return __builtin_convertvector(value, f32v);
}

SIMD_INLINE i32v lane_numbers(void)
{
    static const int32_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return load_i32v(numbers);
}

SIMD_INLINE int sum_of_lanes(i32v value)
{
    int sum = 0;
    for (int lane = 0; lane < LANES_32; lane++)
        sum += value[lane];
    return sum;
}

SIMD_INLINE int next_vector(int x, int last, int lanes)
{
    return x < last ? min_int(x + lanes, last) : last + 1;
}

/* Covers `count` elements, at least `lanes`, with whole vectors: the last two may overlap. */
#define FOR_EACH_VECTOR(x, count, lanes)                                                           \
    for (int(x) = 0; (x) <= (count) - (lanes); (x) = next_vector(x, (count) - (lanes), lanes))

/* Appends the columns of the set bits, the lowest of which is column `x`, that are
 * below `count`. */
SIMD_INLINE int list_columns(uint64_t bits, int x, int count, uint16_t *out, int found)
{
    if (count - x < 64) bits &= ((uint64_t)1 << (count - x)) - 1;
    for (; bits; bits &= bits - 1)
        out[found++] = (uint16_t)(x + __builtin_ctzll(bits));
    return found;
}
