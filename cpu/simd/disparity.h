/* Dense stereo, with a byte for each disparity. */
#pragma once

#include "core/cancel.h"
#include "cpu/simd/vector.h"

SIMD_KERNEL void census_row_simd(const uint8_t *const rows[CENSUS_ROWS], int count, uint32_t *out)
{
    for (int x = 0; x < count; x += LANES_8) {
        const u8v centres = load_u8v(rows[CENSUS_RADIUS] + x);
        u8v bytes[4] = {0};
        int bit = 0;
        UNROLLED
        for (int dy = -CENSUS_RADIUS; dy <= CENSUS_RADIUS; dy++) {
            UNROLLED
            for (int dx = -CENSUS_RADIUS; dx <= CENSUS_RADIUS; dx++) {
                if (!census_samples(dx, dy)) continue;
                const u8v is_darker = (u8v)(load_u8v(rows[CENSUS_RADIUS + dy] + x + dx) < centres);
                bytes[bit / 8] |= is_darker & all_u8(1 << bit % 8);
                bit++;
            }
        }
        const uint8_t *planes = (const uint8_t *)bytes;
        UNROLLED
        for (int i = 0; i < LANES_8; i += LANES_32) {
            i32v words = {0};
            UNROLLED
            for (int plane = 0; plane < 4; plane++)
                words |= load_u8_as_i32(planes + plane * LANES_8 + i) << 8 * plane;
            store_i32v(out + x + i, words);
        }
    }
}

enum {
    NIBBLES = CENSUS_PLANES - 1,
    NO_NIBBLE = 0x80 /* looks up 0 */
};

#define NIBBLE_BITS(n) (((n)&1) + ((n) >> 1 & 1) + ((n) >> 2 & 1) + ((n) >> 3))
#define FOUR_DISTANCES(a, b)                                                                       \
    NIBBLE_BITS((a) ^ (b)), NIBBLE_BITS((a) ^ ((b) + 1)), NIBBLE_BITS((a) ^ ((b) + 2)),            \
        NIBBLE_BITS((a) ^ ((b) + 3))
#define DISTANCES(a)                                                                               \
    {                                                                                              \
        FOUR_DISTANCES(a, 0), FOUR_DISTANCES(a, 4), FOUR_DISTANCES(a, 8), FOUR_DISTANCES(a, 12)    \
    }

static const uint8_t NIBBLE_DISTANCES[16][16] = {
    DISTANCES(0),  DISTANCES(1),  DISTANCES(2),  DISTANCES(3), DISTANCES(4),  DISTANCES(5),
    DISTANCES(6),  DISTANCES(7),  DISTANCES(8),  DISTANCES(9), DISTANCES(10), DISTANCES(11),
    DISTANCES(12), DISTANCES(13), DISTANCES(14), DISTANCES(15)};

/* Mirrors the right row, so that d runs forwards, into a plane for each nibble of the census.
 * A last plane has the cost of blind pixels, whose nibbles add nothing. */
SIMD_INLINE void split_right_row(const stereo_row *row, ptrdiff_t plane_pitch)
{
    const int length = row->width + row->padded_count;
    uint8_t *const planes = row->planes;
    FOR_EACH_VECTOR (i, length, LANES_32) {
        const uint32_t *last = row->right + row->width - 1 - i;
        i32v words = {0};
        UNROLLED
        for (int lane = 0; lane < LANES_32; lane++)
            words[lane] = (int32_t)last[-lane];
        const i32v is_blind = words >> 31;
        UNROLLED
        for (int n = 0; n < NIBBLES; n++)
            store_i32_as_u8(planes + n * plane_pitch + i,
                            (words >> 4 * n & 15) | (is_blind & NO_NIBBLE));
        store_i32_as_u8(planes + NIBBLES * plane_pitch + i, is_blind & BLIND_COST);
    }
}

/* `beyond` is PATH_WALL in the lanes past the search, which keeps them out of every minimum.
 * Only such a lane has two neighbours so high that adding P1 can wrap. */
SIMD_INLINE u8v extended_path(const uint8_t *last, u8v last_least, u8v jump, u8v costs, u8v beyond)
{
    const u8v stepped = min_u8(load_u8v(last - 1), load_u8v(last + 1)) + STEP_PENALTY;
    return (costs + min_u8(min_u8(load_u8v(last), stepped) - last_least, jump)) | beyond;
}

/* Also extends the downward paths, and leaves the costs for the way back. */
SIMD_INLINE void sweep_rightward(const stereo_row *shared, const uint8_t *beyond)
{
    const stereo_row row = *shared;
    const ptrdiff_t pitch = path_pitch(&row);
    const ptrdiff_t plane_pitch = row.width + pitch;
    split_right_row(&row, plane_pitch);
    u8v least = {0};
    for (ptrdiff_t x = 0; x < row.width; x++) {
        if (x % POLLED_COLUMNS == 0 && cancelled()) return;
        u8v tables[NIBBLES];
        UNROLLED
        for (int n = 0; n < NIBBLES; n++)
            tables[n] = load_nibble_table(NIBBLE_DISTANCES[row.left[x] >> 4 * n & 15]);
        const uint8_t *right = row.planes + row.width - 1 - x;
        const uint8_t *last = row.sideways + (1 - x % 2) * pitch;
        const u8v least_above = all_u8(row.least_above[x]);
        const u8v from_above = all_u8(row.from_above[x]);
        const u8v from_before = all_u8(row.from_before[x]);
        u8v lowest_downward = all_u8(UINT8_MAX);
        u8v lowest = lowest_downward;
        for (int d = 0; d < row.count; d += LANES_8) {
            u8v costs = load_u8v(right + NIBBLES * plane_pitch + d);
            UNROLLED
            for (int n = 0; n < NIBBLES; n++)
                costs += look_up_nibbles(tables[n], load_u8v(right + n * plane_pitch + d));
            const u8v walls = load_u8v(beyond + d);
            const u8v downward =
                extended_path(row.above + x * pitch + d, least_above, from_above, costs, walls);
            const u8v rightward = extended_path(last + d, least, from_before, costs, walls);
            store_u8v(row.sideways + x % 2 * pitch + d, rightward);
            store_u8v(row.downward + x * pitch + d, downward);
            store_u8v(row.costs + x * row.padded_count + d, costs);
            store_u8v(row.partial_sums + x * row.padded_count + d, downward + rightward);
            lowest_downward = min_u8(lowest_downward, downward);
            lowest = min_u8(lowest, rightward);
        }
        row.least_above[x] = (uint8_t)least_u8(lowest_downward);
        least = all_u8(least_u8(lowest));
    }
}

/* The best sum is that of one path's least and two others, so it may pass a byte. Sums are kept as
 * 16 bits, even disparities apart from odd ones, and lanes past the search get a wall's worth. */
typedef struct split_sums {
    i16v even, odd;
} split_sums;

SIMD_INLINE split_sums sums_of(u8v partial_sums, u8v path, u8v beyond)
{
    const u16v a = (u16v)(partial_sums | (u8v)(beyond != 0));
    const u16v b = (u16v)path;
    return (split_sums){(i16v)((a & 255) + (b & 255)), (i16v)((a >> 8) + (b >> 8))};
}

SIMD_INLINE stereo_winner winner_of(const uint8_t *partial_sums, const uint8_t *path,
                                    const uint8_t *beyond, int count)
{
    const i16v evens = (i16v)(lane_numbers() * 0x40004 + 0x20000);
    split_sums sums[MAX_DISPARITIES / LANES_8];
    i16v lowest = (i16v){0} + INT16_MAX;
    for (int d = 0, i = 0; d < count; d += LANES_8, i++) {
        sums[i] = sums_of(load_u8v(partial_sums + d), load_u8v(path + d), load_u8v(beyond + d));
        lowest = min_i16(lowest, min_i16(sums[i].even, sums[i].odd));
    }
    const int16_t best = (int16_t)least_u16((u16v)lowest);
    lowest = (i16v){0} + INT16_MAX;
    for (int d = 0, i = 0; d < count; d += LANES_8, i++) {
        const i16v places = evens + (int16_t)d;
        lowest = min_i16(lowest, min_i16(places | ((sums[i].even != best) & INT16_MAX),
                                         (places + 1) | ((sums[i].odd != best) & INT16_MAX)));
    }
    const int won = least_u16((u16v)lowest);
    lowest = (i16v){0} + INT16_MAX;
    for (int d = 0, i = 0; d < count; d += LANES_8, i++) {
        const u16v past = (u16v)(evens + (int16_t)(d - won + 1));
        lowest = min_i16(lowest, min_i16(sums[i].even | ((i16v)(past <= 2) & INT16_MAX),
                                         sums[i].odd | ((i16v)(past + 1 <= 2) & INT16_MAX)));
    }
    const int before = max_int(won - 1, 0);
    const int after = min_int(won + 1, count - 1);
    return (stereo_winner){
        (uint16_t)won, (uint16_t)best, (uint16_t)(partial_sums[before] + path[before]),
        (uint16_t)(partial_sums[after] + path[after]), (uint16_t)least_u16((u16v)lowest)};
}

SIMD_KERNEL void stereo_winners_simd(const stereo_row *shared, stereo_winner *out)
{
    const stereo_row row = *shared;
    const ptrdiff_t pitch = path_pitch(&row);
    _Alignas(VECTOR_BYTES) uint8_t beyond[MAX_DISPARITIES] = {0};
    memset(beyond + row.count, PATH_WALL, (size_t)(row.padded_count - row.count));
    sweep_rightward(&row, beyond);
    u8v least = {0};
    for (ptrdiff_t x = row.width - 1; x >= 0; x--) {
        if ((row.width - 1 - x) % POLLED_COLUMNS == 0 && cancelled()) return;
        const uint8_t *last = row.sideways + (1 - x % 2) * pitch;
        uint8_t *path = row.sideways + x % 2 * pitch;
        const u8v from_after = all_u8(row.from_before[x + 1]);
        u8v lowest = all_u8(UINT8_MAX);
        for (int d = 0; d < row.count; d += LANES_8) {
            const u8v leftward =
                extended_path(last + d, least, from_after,
                              load_u8v(row.costs + x * row.padded_count + d), load_u8v(beyond + d));
            store_u8v(path + d, leftward);
            lowest = min_u8(lowest, leftward);
        }
        least = all_u8(least_u8(lowest));
        out[x] = winner_of(row.partial_sums + x * row.padded_count, path, beyond, row.count);
    }
}

SIMD_INLINE i16v middle_i16(i16v a, i16v b, i16v c)
{
    return max_i16(min_i16(a, b), min_i16(max_i16(a, b), c));
}

/* Levels fit 15 bits. */
SIMD_KERNEL void median_row_simd(const disparity_level *const rows[3], int count,
                                 disparity_level *out)
{
    for (int x = 0; x < count; x += LANES_16) {
        i16v highest_low = {0};
        i16v lowest_high = highest_low + INT16_MAX;
        i16v middles[3];
        UNROLLED
        for (int i = 0; i < 3; i++) {
            const i16v a = load_i16v(rows[i] + x - 1);
            const i16v b = load_i16v(rows[i] + x);
            const i16v c = load_i16v(rows[i] + x + 1);
            highest_low = max_i16(highest_low, min_i16(min_i16(a, b), c));
            lowest_high = min_i16(lowest_high, max_i16(max_i16(a, b), c));
            middles[i] = middle_i16(a, b, c);
        }
        store_i16v(out + x, middle_i16(highest_low, lowest_high,
                                       middle_i16(middles[0], middles[1], middles[2])));
    }
}
