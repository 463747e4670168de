/* The operations of vector.h that AVX2 and AVX-512 spell alike. */
#pragma once

#include <immintrin.h>

#if VECTOR_BYTES == 64
#define X86(name) _mm512_##name
typedef __m512i x86_integers;
#else
#define X86(name) _mm256_##name
typedef __m256i x86_integers;
#endif

SIMD_INLINE u8v min_u8(u8v a, u8v b)
{
    return (u8v)X86(min_epu8)((x86_integers)a, (x86_integers)b);
}

SIMD_INLINE u8v max_u8(u8v a, u8v b)
{
    return (u8v)X86(max_epu8)((x86_integers)a, (x86_integers)b);
}

SIMD_INLINE u32v min_u32(u32v a, u32v b)
{
    return (u32v)X86(min_epu32)((x86_integers)a, (x86_integers)b);
}

SIMD_INLINE u32v max_u32(u32v a, u32v b)
{
    return (u32v)X86(max_epu32)((x86_integers)a, (x86_integers)b);
}

SIMD_INLINE i16v min_i16(i16v a, i16v b)
{
    return (i16v)X86(min_epi16)((x86_integers)a, (x86_integers)b);
}

SIMD_INLINE i16v max_i16(i16v a, i16v b)
{
    return (i16v)X86(max_epi16)((x86_integers)a, (x86_integers)b);
}

SIMD_INLINE i32v min_i32(i32v a, i32v b)
{
    return (i32v)X86(min_epi32)((x86_integers)a, (x86_integers)b);
}

SIMD_INLINE i32v max_i32(i32v a, i32v b)
{
    return (i32v)X86(max_epi32)((x86_integers)a, (x86_integers)b);
}

SIMD_INLINE wide_sums add_weighted(wide_sums sums, i16v a, uint8_t a_weight, i16v b,
                                   uint8_t b_weight)
{
    const x86_integers weights = X86(set1_epi32)(a_weight | b_weight << 16);
    sums.low +=
        (i32v)X86(madd_epi16)(X86(unpacklo_epi16)((x86_integers)a, (x86_integers)b), weights);
    sums.high +=
        (i32v)X86(madd_epi16)(X86(unpackhi_epi16)((x86_integers)a, (x86_integers)b), weights);
    return sums;
}

SIMD_INLINE i16v narrow_sums(wide_sums sums, int shift)
{
    return (i16v)X86(packs_epi32)((x86_integers)(sums.low >> shift),
                                  (x86_integers)(sums.high >> shift));
}

SIMD_INLINE u8v subtract_saturated(u8v a, u8v b)
{
    return (u8v)X86(subs_epu8)((x86_integers)a, (x86_integers)b);
}

SIMD_INLINE f32v max_f32(f32v a, f32v b)
{
    return X86(max_ps)(a, b);
}

SIMD_INLINE i32v multiply_small(i32v a, i32v b)
{
    return (i32v)X86(madd_epi16)((x86_integers)(a & 0xFFFF), (x86_integers)b);
}

SIMD_INLINE i32v pair_products(i16v a, i16v b)
{
    return (i32v)X86(madd_epi16)((x86_integers)a, (x86_integers)b);
}

SIMD_INLINE f32v square_root(f32v value)
{
    return X86(sqrt_ps)(value);
}

SIMD_INLINE f32v fused_multiply_add(f32v a, f32v b, f32v addend)
{
    return X86(fmadd_ps)(a, b, addend);
}

SIMD_INLINE i32v round_to_i32(f32v value)
{
    return (i32v)X86(cvtps_epi32)(value);
}

SIMD_INLINE __m128i load_128(const void *from)
{
    return _mm_loadu_si128(from);
}

SIMD_INLINE __m256i load_two_128(const void *low, const void *high)
{
    return _mm256_inserti128_si256(_mm256_castsi128_si256(load_128(low)), load_128(high), 1);
}

SIMD_INLINE __m128i triples_to_lanes(void)
{
    return _mm_setr_epi8(0, 1, 2, -1, 3, 4, 5, -1, 6, 7, 8, -1, 9, 10, 11, -1);
}

SIMD_INLINE u8v load_nibble_table(const uint8_t *table)
{
#if VECTOR_BYTES == 64
    return (u8v)_mm512_broadcast_i32x4(load_128(table));
#else
    return (u8v)_mm256_broadcastsi128_si256(load_128(table));
#endif
}

SIMD_INLINE u8v look_up_nibbles(u8v table, u8v indices)
{
    return (u8v)X86(shuffle_epi8)((x86_integers)table, (x86_integers)indices);
}

SIMD_INLINE int least_u16(u16v value)
{
#if VECTOR_BYTES == 64
    const __m256i half = _mm256_min_epu16(_mm512_castsi512_si256((__m512i)value),
                                          _mm512_extracti64x4_epi64((__m512i)value, 1));
#else
    const __m256i half = (__m256i)value;
#endif
    const __m128i eight =
        _mm_min_epu16(_mm256_castsi256_si128(half), _mm256_extracti128_si256(half, 1));
    return _mm_cvtsi128_si32(_mm_minpos_epu16(eight)) & 0xFFFF;
}

SIMD_INLINE int least_u8(u8v value)
{
    return least_u16((u16v)min_u8(value, (u8v)((u16v)value >> 8)));
}
