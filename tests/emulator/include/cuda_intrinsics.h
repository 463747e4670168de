/* CUDA's arithmetic intrinsics. Only cuda_runtime.h includes this. */
#pragma once

inline int2 make_int2(int x, int y)
{
    return {x, y};
}

inline uint2 make_uint2(unsigned x, unsigned y)
{
    return {x, y};
}

inline uint4 make_uint4(unsigned x, unsigned y, unsigned z, unsigned w)
{
    return {x, y, z, w};
}

inline float4 make_float4(float x, float y, float z, float w)
{
    return {x, y, z, w};
}

#define __float_as_int same_bits<int, float>
#define __int_as_float same_bits<float, int>
#define __uint_as_float same_bits<float, unsigned>
#define __popc __builtin_popcount
#define __ffs __builtin_ffs

inline int __clzll(long long value)
{
    return value ? __builtin_clzll(value) : 64;
}

inline uint64_t joined_words(unsigned low, unsigned high)
{
    return uint64_t{high} << 32 | low;
}

inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift)
{
    return joined_words(low, high) >> shift % 32;
}

inline unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift)
{
    return joined_words(low, high) << min(shift, 32U) >> 32;
}

inline unsigned nth_byte(uint64_t bytes, unsigned index)
{
    return bytes >> 8 * index & 0xFF;
}

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector)
{
    unsigned result = 0;
    for (unsigned i = 0; i < 4; i++)
        result |= nth_byte(joined_words(low, high), selector >> 4 * i & 7) << 8 * i;
    return result;
}

inline unsigned __vcmpeq4(unsigned a, unsigned b)
{
    unsigned result = 0;
    for (unsigned i = 0; i < 4; i++)
        result |= (nth_byte(a, i) == nth_byte(b, i) ? 0xFFU : 0) << 8 * i;
    return result;
}

inline unsigned __dp4a(unsigned a, unsigned b, unsigned sum)
{
    for (unsigned i = 0; i < 4; i++)
        sum += nth_byte(a, i) * nth_byte(b, i);
    return sum;
}

inline unsigned __dp2a_lo(unsigned halves, unsigned bytes, unsigned sum)
{
    return sum + (halves & 0xFFFF) * nth_byte(bytes, 0) + (halves >> 16) * nth_byte(bytes, 1);
}

inline unsigned __dp2a_hi(unsigned halves, unsigned bytes, unsigned sum)
{
    return __dp2a_lo(halves, bytes >> 16, sum);
}

inline unsigned __vminu2(unsigned a, unsigned b)
{
    return min(a >> 16, b >> 16) << 16 | min(a & 0xFFFF, b & 0xFFFF);
}

inline unsigned __vmaxu2(unsigned a, unsigned b)
{
    return ~__vminu2(~a, ~b);
}

inline unsigned __vimin3_u16x2(unsigned a, unsigned b, unsigned c)
{
    return __vminu2(__vminu2(a, b), c);
}

inline unsigned __viaddmin_u16x2(unsigned a, unsigned b, unsigned c)
{
    return __vminu2(((a >> 16) + (b >> 16)) << 16 | ((a + b) & 0xFFFF), c);
}

inline unsigned __vimax3_u16x2(unsigned a, unsigned b, unsigned c)
{
    return __vmaxu2(__vmaxu2(a, b), c);
}

inline int __vimax3_s32(int a, int b, int c)
{
    return std::max({a, b, c});
}

/* PTX's mma.m8n8k16 on unsigned bytes. Lane 4g + t holds bytes 4t to 4t + 3 of row g of A and of
 * column g of B, and columns 2t and 2t + 1 of row g of the sums. */
inline void mma_m8n8k16(int2 &sums, unsigned row, unsigned column)
{
    const uint64_t *lanes = emulator::meet_warp(joined_words(row, column));
    const size_t lane = threadIdx.x % emulator::LANES;
    const uint64_t *rows = lanes + lane / 4 * 4;
    const uint64_t *columns = lanes + lane % 4 * 8;
    for (unsigned word = 0; word < 4; word++) {
        sums.x += static_cast<int>(__dp4a(rows[word], columns[word] >> 32, 0));
        sums.y += static_cast<int>(__dp4a(rows[word], columns[4 + word] >> 32, 0));
    }
}
