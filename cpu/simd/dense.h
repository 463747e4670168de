#pragma once

#include "cpu/simd/vector.h"

/* Sixteen bits of each lane's descriptor, in the order of its bytes in memory. */
SIMD_INLINE u16v compare_sixteen(const uint16_t *centres, const int16_t (*pairs)[2])
{
    u16v bits = {0};
    UNROLLED
    for (int i = 0; i < 16; i++) {
        const int16_t *pair = pairs[i ^ 8];
        /* Box sums are below 2^15, and a true comparison is -1. */
        bits = bits + bits - (u16v)(load_i16v(centres + pair[0]) < load_i16v(centres + pair[1]));
    }
    return bits;
}

SIMD_KERNEL void dense_row_simd(const uint16_t *centre, int count, int step, int bytes,
                                uint8_t *out)
{
    const int at_once = divide_up(LANES_16, step);
    if (at_once == 1) {
        dense_row_c(centre, count, step, bytes, out);
        return;
    }
    for (int first = 0; first < count; first += at_once)
        for (int byte = 0; byte < bytes; byte += 4) {
            const uint16_t *centres = centre + first * step;
            const u16v low = compare_sixteen(centres, dense_offsets + 8 * byte);
            const u16v high = compare_sixteen(centres, dense_offsets + 8 * byte + 16);
            /* Joins the halves: the even lanes' four bytes, then the odd lanes'. */
            uint32_t words[2][LANES_32];
            store_u32v(words[0], ((u32v)low & 0xFFFF) | (u32v)high << 16);
            store_u32v(words[1], (u32v)low >> 16 | ((u32v)high & 0xFFFF0000));
            uint8_t *to = out + first * bytes + byte;
            const unsigned end = (unsigned)(min_int(at_once, count - first) * step);
            for (unsigned lane = 0; lane < end; lane += (unsigned)step, to += bytes)
                memcpy(to, &words[lane % 2][lane / 2], sizeof(uint32_t));
        }
}
