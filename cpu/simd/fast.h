#pragma once

#include "cpu/simd/vector.h"

SIMD_INLINE u8v load_ring(const uint8_t *centres, ptrdiff_t stride, int index)
{
    return load_u8v(centres + fast_ring_y(index) * stride + fast_ring_x(index));
}

/* The darker of two if `bright`, which an arc's brightness is limited by; else the brighter. */
SIMD_INLINE u8v weaker(u8v a, u8v b, bool bright)
{
    return bright ? min_u8(a, b) : max_u8(a, b);
}

SIMD_INLINE u8v stronger(u8v a, u8v b, bool bright)
{
    return weaker(a, b, !bright);
}

/* Every arc holds one of each two opposite pixels, so none is stronger than this. */
SIMD_INLINE u8v arc_bound(const uint8_t *centres, ptrdiff_t stride, int first, bool bright)
{
    return weaker(
        stronger(load_ring(centres, stride, first), load_ring(centres, stride, first + 8), bright),
        stronger(load_ring(centres, stride, first + 4), load_ring(centres, stride, first + 12),
                 bright),
        bright);
}

/* The weakest pixel of the strongest arc. Two arcs share each run of eight from an odd index. */
SIMD_INLINE u8v strongest_arc(const uint8_t *centres, ptrdiff_t stride, bool bright)
{
    enum {
        RUNS = FAST_RING / 2
    };
    u8v twos[RUNS];
    u8v fours[RUNS];
    UNROLLED
    for (int i = 0; i < RUNS; i++)
        twos[i] = weaker(load_ring(centres, stride, 2 * i + 1),
                         load_ring(centres, stride, (2 * i + 2) % FAST_RING), bright);
    UNROLLED
    for (int i = 0; i < RUNS; i++)
        fours[i] = weaker(twos[i], twos[(i + 1) % RUNS], bright);
    u8v best = all_u8(bright ? 0 : 255);
    UNROLLED
    for (int i = 0; i < RUNS; i++) {
        const u8v end = stronger(load_ring(centres, stride, 2 * i),
                                 load_ring(centres, stride, (2 * i + 9) % FAST_RING), bright);
        const u8v run = weaker(fours[i], fours[(i + 2) % RUNS], bright);
        best = stronger(best, weaker(run, end, bright), bright);
    }
    return best;
}

SIMD_INLINE u8v contrast_with(u8v centre, u8v bright, u8v dark)
{
    return max_u8(subtract_saturated(bright, centre), subtract_saturated(centre, dark));
}

SIMD_INLINE bool may_have_corner(const uint8_t *centres, ptrdiff_t stride, u8v threshold)
{
    const u8v bright =
        min_u8(arc_bound(centres, stride, 0, true), arc_bound(centres, stride, 2, true));
    const u8v dark =
        max_u8(arc_bound(centres, stride, 0, false), arc_bound(centres, stride, 2, false));
    return any_u8(subtract_saturated(contrast_with(load_u8v(centres), bright, dark), threshold));
}

/* Lists the vectors worth scoring first, which spares a branch that no processor can predict. */
SIMD_KERNEL void fast_row_simd(const uint8_t *row, ptrdiff_t stride, int count, int threshold,
                               uint8_t *out)
{
    if (count < LANES_8) {
        fast_row_c(row, stride, count, threshold, out);
        return;
    }
    const u8v thresholds = all_u8(threshold);
    uint16_t starts[FAST_COLUMNS / LANES_8 + 1];
    int listed = 0;
    FOR_EACH_VECTOR (x, count, LANES_8) {
        store_u8v(out + x, all_u8(0));
        starts[listed] = (uint16_t)x;
        listed += may_have_corner(row + x, stride, thresholds);
    }
    for (int i = 0; i < listed; i++) {
        const uint8_t *centres = row + starts[i];
        const u8v contrast = contrast_with(load_u8v(centres), strongest_arc(centres, stride, true),
                                           strongest_arc(centres, stride, false));
        store_u8v(out + starts[i],
                  (contrast - 1) & ~(u8v)(min_u8(contrast, thresholds) == contrast));
    }
}

SIMD_INLINE u8v highest_beside(const uint8_t *middle)
{
    return max_u8(load_u8v(middle - 1), load_u8v(middle + 1));
}

SIMD_KERNEL int fast_peaks_simd(const uint8_t *above, const uint8_t *row, const uint8_t *below,
                                int count, int least, uint16_t *out)
{
    const u8v too_weak = all_u8(least - 1);
    int found = 0;
    for (int x = 0; x < count; x += ROW_PADDING) {
        uint64_t beaten = 0;
        UNROLLED
        for (int i = 0; i < ROW_PADDING; i += LANES_8) {
            const u8v upper = max_u8(highest_beside(above + x + i), load_u8v(above + x + i));
            const u8v lower = max_u8(highest_beside(below + x + i), load_u8v(below + x + i));
            const u8v rival =
                max_u8(max_u8(upper, lower), max_u8(highest_beside(row + x + i), too_weak));
            beaten |= at_least_u8(rival, load_u8v(row + x + i)) << i;
        }
        found = list_columns(~beaten, x, count, out, found);
    }
    return found;
}
