/* The operations that vector.h lists, in NEON. */
#pragma once

#include <arm_neon.h>

SIMD_INLINE u8v min_u8(u8v a, u8v b)
{
    return vminq_u8(a, b);
}

SIMD_INLINE u8v max_u8(u8v a, u8v b)
{
    return vmaxq_u8(a, b);
}

SIMD_INLINE u32v min_u32(u32v a, u32v b)
{
    return vminq_u32(a, b);
}

SIMD_INLINE u32v max_u32(u32v a, u32v b)
{
    return vmaxq_u32(a, b);
}

SIMD_INLINE f32v max_f32(f32v a, f32v b)
{
    return vmaxq_f32(a, b);
}

SIMD_INLINE i16v min_i16(i16v a, i16v b)
{
    return vminq_s16(a, b);
}

SIMD_INLINE i16v max_i16(i16v a, i16v b)
{
    return vmaxq_s16(a, b);
}

SIMD_INLINE i32v min_i32(i32v a, i32v b)
{
    return vminq_s32(a, b);
}

SIMD_INLINE i32v max_i32(i32v a, i32v b)
{
    return vmaxq_s32(a, b);
}

SIMD_INLINE wide_sums add_weighted(wide_sums sums, i16v a, uint8_t a_weight, i16v b,
                                   uint8_t b_weight)
{
    sums.low =
        vmlal_n_s16(vmlal_n_s16(sums.low, vget_low_s16(a), a_weight), vget_low_s16(b), b_weight);
    sums.high = vmlal_high_n_s16(vmlal_high_n_s16(sums.high, a, a_weight), b, b_weight);
    return sums;
}

SIMD_INLINE i16v narrow_sums(wide_sums sums, int shift)
{
    return vmovn_high_s32(vmovn_s32(sums.low >> shift), sums.high >> shift);
}

SIMD_INLINE u8v subtract_saturated(u8v a, u8v b)
{
    return vqsubq_u8(a, b);
}

SIMD_INLINE u16v load_u8_as_u16(const uint8_t *from)
{
    return vmovl_u8(vld1_u8(from));
}

SIMD_INLINE i32v load_u8_as_i32(const uint8_t *from)
{
    uint32_t four;
    memcpy(&four, from, sizeof four);
    return (i32v)vmovl_u16(vget_low_u16(vmovl_u8(vcreate_u8(four))));
}

SIMD_INLINE void store_u16_as_u8(uint8_t *to, u16v value)
{
    vst1_u8(to, vmovn_u16(value));
}

SIMD_INLINE void store_i32_as_u8(uint8_t *to, i32v value)
{
    const uint16x4_t shorts = vmovn_u32((u32v)value);
    const uint32_t four =
        vget_lane_u32(vreinterpret_u32_u8(vmovn_u16(vcombine_u16(shorts, shorts))), 0);
    memcpy(to, &four, sizeof four);
}

SIMD_INLINE i32v load_products(const int16_t *a, const int16_t *b)
{
    return vmull_s16(vld1_s16(a), vld1_s16(b));
}

SIMD_INLINE i32v multiply_small(i32v a, i32v b)
{
    return a * b;
}

SIMD_INLINE i32v pair_products(i16v a, i16v b)
{
    return vpaddq_s32(vmull_s16(vget_low_s16(a), vget_low_s16(b)), vmull_high_s16(a, b));
}

SIMD_INLINE u16v pick_bytes(const uint8_t *row, const int32_t *windows, u16v offsets)
{
    return (u16v)vqtbl1q_u8(vld1q_u8(row + windows[0]), (u8v)offsets);
}

SIMD_INLINE i32v load_triples(const uint8_t *from)
{
    const u8v order = {0, 1, 2, 255, 3, 4, 5, 255, 6, 7, 8, 255, 9, 10, 11, 255};
    return (i32v)vqtbl1q_u8(vld1q_u8(from), order);
}

SIMD_INLINE uint64_t at_least_u8(u8v a, u8v b)
{
    const u8v places = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    const u8v bits = (u8v)(a >= b) & places;
    return vaddv_u8(vget_low_u8(bits)) | (uint64_t)vaddv_u8(vget_high_u8(bits)) << 8;
}

SIMD_INLINE uint64_t lane_bits(i32v mask)
{
    return vaddvq_u32((u32v)mask & (u32v){1, 2, 4, 8});
}

SIMD_INLINE uint64_t at_least_f32(f32v a, f32v b)
{
    return lane_bits(a >= b);
}

SIMD_INLINE uint64_t less_i32(i32v a, i32v b)
{
    return lane_bits(a < b);
}

SIMD_INLINE bool any_u8(u8v value)
{
    return vmaxvq_u32((u32v)value) != 0;
}

SIMD_INLINE u32v add_bit_counts(u32v counts, u32v bits)
{
    return counts + (u32v)vcntq_u8((u8v)bits);
}

SIMD_INLINE u32v total_bit_counts(u32v counts)
{
    return vpaddlq_u16(vpaddlq_u8((u8v)counts));
}

SIMD_INLINE i32v add_byte_products(i32v sums, u32v unsigned_bytes, i32v signed_bytes)
{
    const u16v a = (u16v)unsigned_bytes;
    const i16v b = (i16v)signed_bytes;
    const i16v even = (i16v)(a & 0xFF) * ((i16v)((u16v)b << 8) >> 8);
    return vpadalq_s16(vpadalq_s16(sums, even), (i16v)(a >> 8) * (b >> 8));
}

SIMD_INLINE f32v square_root(f32v value)
{
    return vsqrtq_f32(value);
}

SIMD_INLINE f32v fused_multiply_add(f32v a, f32v b, f32v addend)
{
    return vfmaq_f32(addend, a, b);
}

SIMD_INLINE i32v round_to_i32(f32v value)
{
    return vcvtnq_s32_f32(value);
}

SIMD_INLINE i32v even_lanes(i32v first, i32v second)
{
    return vuzp1q_s32(first, second);
}

SIMD_INLINE i32v odd_lanes(i32v first, i32v second)
{
    return vuzp2q_s32(first, second);
}

SIMD_INLINE u8v look_up_bytes(const uint8_t *table, u8v indices)
{
    u8v found = vqtbl4q_u8(vld1q_u8_x4(table), indices);
    UNROLLED
    for (int first = 64; first < 256; first += 64)
        found = vqtbx4q_u8(found, vld1q_u8_x4(table + first), indices - (uint8_t)first);
    return found;
}

SIMD_INLINE u8v load_nibble_table(const uint8_t *table)
{
    return load_u8v(table);
}

SIMD_INLINE u8v look_up_nibbles(u8v table, u8v indices)
{
    return (u8v)vqtbl1q_u8((uint8x16_t)table, (uint8x16_t)indices);
}

SIMD_INLINE int least_u16(u16v value)
{
    return vminvq_u16((uint16x8_t)value);
}

SIMD_INLINE int least_u8(u8v value)
{
    return vminvq_u8((uint8x16_t)value);
}
