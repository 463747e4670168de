/* The operations that vector.h lists, in AVX-512 as Ice Lake and Zen 4 have it. */
#pragma once

#include "cpu/simd/x86.h"

SIMD_INLINE __m256i load_256(const void *from)
{
    return _mm256_loadu_si256(from);
}

SIMD_INLINE __m512i join_256(__m256i low, __m256i high)
{
    return _mm512_inserti64x4(_mm512_castsi256_si512(low), high, 1);
}

SIMD_INLINE u16v load_u8_as_u16(const uint8_t *from)
{
    return (u16v)_mm512_cvtepu8_epi16(load_256(from));
}

SIMD_INLINE i32v load_u8_as_i32(const uint8_t *from)
{
    return (i32v)_mm512_cvtepu8_epi32(load_128(from));
}

SIMD_INLINE void store_u16_as_u8(uint8_t *to, u16v value)
{
    _mm256_storeu_si256((void *)to, _mm512_cvtepi16_epi8((__m512i)value));
}

SIMD_INLINE void store_i32_as_u8(uint8_t *to, i32v value)
{
    _mm_storeu_si128((void *)to, _mm512_cvtepi32_epi8((__m512i)value));
}

SIMD_INLINE i32v load_products(const int16_t *a, const int16_t *b)
{
    return (i32v)_mm512_madd_epi16(_mm512_cvtepu16_epi32(load_256(a)),
                                   _mm512_cvtepu16_epi32(load_256(b)));
}

SIMD_INLINE u16v pick_bytes(const uint8_t *row, const int32_t *windows, u16v offsets)
{
    return (u16v)_mm512_shuffle_epi8(join_256(load_two_128(row + windows[0], row + windows[1]),
                                              load_two_128(row + windows[2], row + windows[3])),
                                     (__m512i)offsets);
}

SIMD_INLINE i32v load_triples(const uint8_t *from)
{
    return (i32v)_mm512_shuffle_epi8(
        join_256(load_two_128(from, from + 12), load_two_128(from + 24, from + 36)),
        _mm512_broadcast_i32x4(triples_to_lanes()));
}

SIMD_INLINE uint64_t at_least_u8(u8v a, u8v b)
{
    return _mm512_cmpge_epu8_mask((__m512i)a, (__m512i)b);
}

SIMD_INLINE uint64_t at_least_f32(f32v a, f32v b)
{
    return _mm512_cmp_ps_mask(a, b, _CMP_GE_OQ);
}

SIMD_INLINE uint64_t less_i32(i32v a, i32v b)
{
    return _mm512_cmplt_epi32_mask((__m512i)a, (__m512i)b);
}

SIMD_INLINE bool any_u8(u8v value)
{
    return _mm512_test_epi32_mask((__m512i)value, (__m512i)value) != 0;
}

SIMD_INLINE u32v add_bit_counts(u32v counts, u32v bits)
{
    return counts + (u32v)_mm512_popcnt_epi32((__m512i)bits);
}

SIMD_INLINE u32v total_bit_counts(u32v counts)
{
    return counts;
}

SIMD_INLINE i32v add_byte_products(i32v sums, u32v unsigned_bytes, i32v signed_bytes)
{
    return (i32v)_mm512_dpbusd_epi32((__m512i)sums, (__m512i)unsigned_bytes, (__m512i)signed_bytes);
}

SIMD_INLINE i32v alternate_lanes(i32v first, i32v second, int start)
{
    const i32v evens = {0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30};
    return (i32v)_mm512_permutex2var_epi32((__m512i)first, (__m512i)(evens + start),
                                           (__m512i)second);
}

SIMD_INLINE i32v even_lanes(i32v first, i32v second)
{
    return alternate_lanes(first, second, 0);
}

SIMD_INLINE i32v odd_lanes(i32v first, i32v second)
{
    return alternate_lanes(first, second, 1);
}

/* Fetches the word that holds each entry, for the low and the high bytes of the lanes in turn. */
SIMD_INLINE u8v look_up_bytes(const uint8_t *table, u8v indices)
{
    u16v found[2];
    UNROLLED
    for (int half = 0; half < 2; half++) {
        const u16v index = (u16v)indices >> 8 * half;
        const __m512i lower = _mm512_permutex2var_epi16(
            _mm512_loadu_si512(table), (__m512i)(index >> 1), _mm512_loadu_si512(table + 64));
        const __m512i upper =
            _mm512_permutex2var_epi16(_mm512_loadu_si512(table + 128), (__m512i)(index >> 1),
                                      _mm512_loadu_si512(table + 192));
        const __mmask32 is_upper = _mm512_test_epi16_mask((__m512i)index, _mm512_set1_epi16(128));
        found[half] = (u16v)_mm512_mask_blend_epi16(is_upper, lower, upper) >> (index & 1) * 8;
    }
    return (u8v)((found[0] & 255) | found[1] << 8);
}
