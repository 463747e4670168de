#pragma once

#include "cpu/simd/vector.h"

/* Down the columns first, into the output; then each row is summed across, in place. */
SIMD_KERNEL void box_sums_simd(const uint8_t *corner, ptrdiff_t stride, int columns, int rows,
                               uint16_t *out, ptrdiff_t out_stride)
{
    FOR_EACH_VECTOR (x, columns + BRIEF_BOX - 1, LANES_16) {
        const uint8_t *top = corner + x;
        u16v sum = {0};
        UNROLLED
        for (int y = 0; y < BRIEF_BOX - 1; y++)
            sum += load_u8_as_u16(top + y * stride);
        for (int y = 0; y < rows; y++, top += stride) {
            sum += load_u8_as_u16(top + (BRIEF_BOX - 1) * stride);
            store_u16v(out + y * out_stride + x, sum);
            sum -= load_u8_as_u16(top);
        }
    }
    for (int y = 0; y < rows; y++, out += out_stride)
        for (int x = 0; x < columns; x += LANES_16) {
            u16v sum = load_u16v(out + x);
            UNROLLED
            for (int i = 1; i < BRIEF_BOX; i++)
                sum += load_u16v(out + x + i);
            store_u16v(out + x, sum);
        }
}
