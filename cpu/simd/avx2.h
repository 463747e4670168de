/* The operations that vector.h lists, in AVX2. */
#pragma once

#include "cpu/simd/x86.h"

SIMD_INLINE u16v load_u8_as_u16(const uint8_t *from)
{
    return (u16v)_mm256_cvtepu8_epi16(load_128(from));
}

SIMD_INLINE i32v load_u8_as_i32(const uint8_t *from)
{
    return (i32v)_mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)from));
}

SIMD_INLINE void store_u16_as_u8(uint8_t *to, u16v value)
{
    const __m256i wide = (__m256i)value;
    _mm_storeu_si128((void *)to, _mm_packus_epi16(_mm256_castsi256_si128(wide),
                                                  _mm256_extracti128_si256(wide, 1)));
}

SIMD_INLINE void store_i32_as_u8(uint8_t *to, i32v value)
{
    const __m256i wide = (__m256i)value;
    const __m128i shorts =
        _mm_packus_epi32(_mm256_castsi256_si128(wide), _mm256_extracti128_si256(wide, 1));
    _mm_storel_epi64((void *)to, _mm_packus_epi16(shorts, shorts));
}

SIMD_INLINE i32v load_products(const int16_t *a, const int16_t *b)
{
    return (i32v)_mm256_madd_epi16(_mm256_cvtepu16_epi32(load_128(a)),
                                   _mm256_cvtepu16_epi32(load_128(b)));
}

SIMD_INLINE u16v pick_bytes(const uint8_t *row, const int32_t *windows, u16v offsets)
{
    return (u16v)_mm256_shuffle_epi8(load_two_128(row + windows[0], row + windows[1]),
                                     (__m256i)offsets);
}

SIMD_INLINE i32v load_triples(const uint8_t *from)
{
    return (i32v)_mm256_shuffle_epi8(load_two_128(from, from + 12),
                                     _mm256_broadcastsi128_si256(triples_to_lanes()));
}

SIMD_INLINE uint64_t at_least_u8(u8v a, u8v b)
{
    return (uint32_t)_mm256_movemask_epi8((__m256i)(max_u8(a, b) == a));
}

SIMD_INLINE uint64_t at_least_f32(f32v a, f32v b)
{
    return (uint32_t)_mm256_movemask_ps((__m256)(a >= b));
}

SIMD_INLINE uint64_t less_i32(i32v a, i32v b)
{
    return (uint32_t)_mm256_movemask_ps((__m256)(a < b));
}

SIMD_INLINE bool any_u8(u8v value)
{
    return !_mm256_testz_si256((__m256i)value, (__m256i)value);
}

SIMD_INLINE u32v add_bit_counts(u32v counts, u32v bits)
{
    const __m256i table =
        _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4));
    return counts + (u32v)_mm256_shuffle_epi8(table, (__m256i)(bits & 0x0F0F0F0F)) +
           (u32v)_mm256_shuffle_epi8(table, (__m256i)(bits >> 4 & 0x0F0F0F0F));
}

SIMD_INLINE u32v total_bit_counts(u32v counts)
{
    return (u32v)_mm256_madd_epi16(_mm256_maddubs_epi16((__m256i)counts, _mm256_set1_epi8(1)),
                                   _mm256_set1_epi16(1));
}

/* The instruction for bytes saturates, so even and odd bytes are widened instead. */
SIMD_INLINE i32v add_byte_products(i32v sums, u32v unsigned_bytes, i32v signed_bytes)
{
    const u16v a = (u16v)unsigned_bytes;
    const i16v b = (i16v)signed_bytes;
    return sums +
           (i32v)_mm256_madd_epi16((__m256i)(a & 0xFF), (__m256i)((i16v)((u16v)b << 8) >> 8)) +
           (i32v)_mm256_madd_epi16((__m256i)(a >> 8), (__m256i)(b >> 8));
}

SIMD_INLINE i32v even_lanes(i32v first, i32v second)
{
    return (i32v)_mm256_permute4x64_pd(
        (__m256d)_mm256_shuffle_ps((__m256)first, (__m256)second, 0x88), 0xD8);
}

SIMD_INLINE i32v odd_lanes(i32v first, i32v second)
{
    return (i32v)_mm256_permute4x64_pd(
        (__m256d)_mm256_shuffle_ps((__m256)first, (__m256)second, 0xDD), 0xD8);
}

/* A shuffle reaches 16 entries, so each bit of the upper four then chooses between two results. */
SIMD_INLINE u8v look_up_bytes(const uint8_t *table, u8v indices)
{
    __m256i found[16];
    UNROLLED
    for (int part = 0; part < 16; part++)
        found[part] = _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(load_128(table + 16 * part)),
                                          (__m256i)(indices & 15));
    UNROLLED
    for (int bit = 0; bit < 4; bit++) {
        const __m256i chooser = _mm256_slli_epi16((__m256i)indices, 3 - bit);
        const int left = 8 >> bit;
        UNROLLED
        for (int part = 0; part < left; part++)
            found[part] = _mm256_blendv_epi8(found[2 * part], found[2 * part + 1], chooser);
    }
    return (u8v)found[0];
}
