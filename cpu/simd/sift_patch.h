#pragma once

#include "cpu/simd/vector.h"

SIMD_INLINE i32v spread(int value)
{
    return (i32v){0} + value;
}

SIMD_INLINE i32v truncated(f32v value)
{
    return __builtin_convertvector(value, i32v);
}

SIMD_INLINE i32v magnitude(i32v value)
{
    return max_i32(value, -value);
}

/* `from` - `value` in the lanes where `mask` is set, and `value` in the others. */
SIMD_INLINE i32v reflect_where(i32v mask, int from, i32v value)
{
    return (value ^ mask) + (mask & (from + 1));
}

/* A lane reads a pixel and its right neighbour as one word. The smaller patch gets a few samples
 * too many, which the spare lanes of sift_votes_simd() read. */
SIMD_KERNEL void sift_sample_simd(const sift_plane *plane, const sift_patch *patch, int blocks,
                                  sift_samples *out)
{
    const sift_patch at = *patch;
    const int side = blocks + 1;
    const int reciprocal = 16384 / side + 1;
    const i32v last_x = spread((plane->width - 1) * SIFT_SUBPIXEL - 1);
    const i32v last_y = spread((plane->height - 1) * SIFT_SUBPIXEL - 1);
    /* Offsets from a row near the patch fit 32 bits in any plane. */
    const int middle = clamp_int(at.y >> 8, 0, plane->height - 2);
    const int stride = (int)plane->stride;
    const int16_t *base = plane->pixels + middle * plane->stride;
    for (int first = 0; first < side * side + SIFT_BLOCKS - blocks; first += LANES_32) {
        const i32v index = lane_numbers() + first;
        const i32v row = multiply_small(index, spread(reciprocal)) >> 14;
        const i32v along = 2 * (index - multiply_small(row, spread(side))) - blocks;
        const i32v down = 2 * row - blocks;
        i32v x = at.x + ((along * at.half_x - down * at.half_y) >> 8);
        i32v y = at.y + ((along * at.half_y + down * at.half_x) >> 8);
        x = min_i32(max_i32(x, spread(0)), last_x);
        y = min_i32(max_i32(y, spread(0)), last_y);
        const i32v offsets = 2 * (((y >> 8) - middle) * stride + (x >> 8));
        const i16v weights = (i16v)((x & 255) << 16 | (256 - (x & 255)));
        const i32v top = pair_products((i16v)gather_u32(base, offsets), weights);
        const i32v bottom = pair_products((i16v)gather_u32(base + stride, offsets), weights);
        store_i32v(out->values + first, (top * 256 + (bottom - top) * (y & 255) + (1 << 15)) >> 16);
    }
}

typedef struct gradient_lanes {
    i32v x, y;
} gradient_lanes;

SIMD_INLINE gradient_lanes load_gradients(const sift_samples *samples, int blocks, int column,
                                          int row)
{
    const int32_t *top = samples->values + row * (blocks + 1) + column;
    const int32_t *bottom = top + blocks + 1;
    const i32v falling = load_i32v(bottom + 1) - load_i32v(top);
    const i32v rising = load_i32v(top + 1) - load_i32v(bottom);
    return (gradient_lanes){falling + rising, falling - rising};
}

enum {
    VOTE_ROW = (SIFT_ANGLE_BLOCKS + LANES_32 - 1) / LANES_32 * LANES_32
};

/* As sift_vote_of(), as far as its `place` and `amount`. `amounts` starts with the weights. */
SIMD_INLINE void place_votes(gradient_lanes slope, int32_t *places, int32_t *amounts)
{
    const i32v across = magnitude(slope.x);
    const i32v down = magnitude(slope.y);
    const i32v larger = max_i32(across, down);
    const i32v t =
        truncated(to_f32(min_i32(across, down) << 12) / to_f32(max_i32(larger, spread(1))));
    const i32v squared = multiply_small(t, t) >> 12;
    const i32v excess = multiply_small(squared, 1997 - (303 * squared >> 12)) >> 12;
    const i32v bulge = multiply_small(t, 4096 - t) >> 12;
    i32v angle = 2 * t + (multiply_small(bulge, 2553 + (691 * t >> 12)) >> 12);
    angle = reflect_where(down > across, SIFT_TURN / 4, angle);
    angle = reflect_where(slope.x < 0, SIFT_TURN / 2, angle);
    angle = reflect_where(slope.y < 0, 0, angle);
    store_i32v(places, (angle & (SIFT_TURN - 1)) * SIFT_ANGLE_BINS >> 8);
    store_i32v(amounts, (larger + (larger * excess >> 12)) * load_i32v(amounts) >> 8);
}

SIMD_KERNEL void sift_votes_simd(const sift_samples *samples, int smoothed[SIFT_ANGLE_BINS])
{
    int32_t places[SIFT_ANGLE_BLOCKS][VOTE_ROW];
    int32_t amounts[SIFT_ANGLE_BLOCKS][VOTE_ROW];
    UNROLLED
    for (int row = 0; row < SIFT_ANGLE_BLOCKS; row++) {
        UNROLLED
        for (int column = 0; column < VOTE_ROW; column++)
            amounts[row][column] = sift_angle_weight(column, row);
    }
    for (int row = 0; row < SIFT_ANGLE_BLOCKS; row++)
        for (int column = 0; column < VOTE_ROW; column += LANES_32)
            place_votes(load_gradients(samples, SIFT_ANGLE_BLOCKS, column, row),
                        places[row] + column, amounts[row] + column);

    /* Neighbours often share a bin, so each vote is one addition to a word of two halves. */
    uint64_t halves[SIFT_ANGLE_BINS] = {0};
    for (int row = 0; row < SIFT_ANGLE_BLOCKS; row++)
        for (int column = 0; column < SIFT_ANGLE_BLOCKS; column++) {
            const uint64_t next = (uint64_t)(places[row][column] & 255);
            halves[places[row][column] >> 8] +=
                (uint64_t)amounts[row][column] * (next << 32 | (256 - next));
        }

    int32_t circle[SIFT_ANGLE_BINS + 2 * SIFT_SMOOTHING_RADIUS];
    for (int i = 0; i < (int)ARRAY_LEN(circle); i++) {
        const int bin = sift_wrap_bin(i - SIFT_SMOOTHING_RADIUS);
        circle[i] =
            (int32_t)(((uint32_t)halves[bin] + (halves[sift_wrap_bin(bin - 1)] >> 32)) >> 8);
    }
    FOR_EACH_VECTOR (bin, SIFT_ANGLE_BINS, LANES_32) {
        i32v sum = {0};
        UNROLLED
        for (int offset = -SIFT_SMOOTHING_RADIUS; offset <= SIFT_SMOOTHING_RADIUS; offset++)
            sum += load_i32v(circle + SIFT_SMOOTHING_RADIUS + bin + offset) *
                   sift_smoothing_tap(offset);
        store_i32v(smoothed + bin, sum);
    }
}

/* As sift_shares_of(), with a vector for each bin. */
SIMD_INLINE void add_shares(gradient_lanes slope, i32v bins[SIFT_BINS])
{
    const i32v across = magnitude(slope.x) >> 3;
    const i32v down = magnitude(slope.y) >> 3;
    const i32v left = slope.x >> 31;
    const i32v up = slope.y >> 31;
    const i32v common = min_i32(across, down);
    const i32v diagonal = multiply_small(common, spread(181)) >> 7;
    bins[0] += (across - common) & ~left;
    bins[1] += diagonal & up & ~left;
    bins[2] += (down - common) & up;
    bins[3] += diagonal & up & left;
    bins[4] += (across - common) & left;
    bins[5] += diagonal & ~up & left;
    bins[6] += (down - common) & ~up;
    bins[7] += diagonal & ~up & ~left;
}

enum {
    CELL_LINE = SIFT_CELLS * SIFT_BINS, /* the totals of a row or column of cells */
    COLUMN_SUMS = CELL_LINE * SIFT_BLOCKS
};

/* Weighs down the columns of blocks. `sums` goes by cell row, then bin, then column. */
SIMD_INLINE void sum_columns(const sift_samples *patches, int count, int column, int32_t *sums)
{
    i32v bins[SIFT_BLOCKS][SIFT_BINS];
    for (int row = 0; row < SIFT_BLOCKS; row++) {
        i32v pooled[SIFT_BINS] = {0};
        for (int i = 0; i < count; i++)
            add_shares(load_gradients(&patches[i], SIFT_BLOCKS, column, row), pooled);
        UNROLLED
        for (int bin = 0; bin < SIFT_BINS; bin++)
            bins[row][bin] = pooled[bin];
    }
    for (int bin = 0; bin < SIFT_BINS; bin++) {
        UNROLLED
        for (int cell = 0; cell < SIFT_CELLS; cell++) {
            i32v sum = {0};
            UNROLLED
            for (int row = 0; row < SIFT_BLOCKS; row++)
                if (sift_cell_weight(cell, row))
                    sum += pair_products((i16v)bins[row][bin],
                                         (i16v)spread(sift_cell_weight(cell, row)));
            store_i32v(sums + (cell * SIFT_BINS + bin) * SIFT_BLOCKS + column, sum);
        }
    }
}

/* Moves the lowest bit of each element's index to the top. */
SIMD_INLINE void unshuffle(const int32_t *from, int32_t *to)
{
    for (int i = 0; i < COLUMN_SUMS / 2; i += LANES_32) {
        const i32v first = load_i32v(from + 2 * i);
        const i32v second = load_i32v(from + 2 * i + LANES_32);
        store_i32v(to + i, even_lanes(first, second));
        store_i32v(to + COLUMN_SUMS / 2 + i, odd_lanes(first, second));
    }
}

/* `heights` goes by cell column, then cell row, then bin. */
SIMD_INLINE void normalise_heights(const uint32_t *heights, uint8_t *out)
{
    uint64_t squares = 0;
    for (int i = 0; i < SIFT_BYTES; i++)
        squares += (uint64_t)heights[i] * heights[i];
    const u32v ceiling = (u32v){0} + sift_ceiling(squares);
    i32v sums = {0};
    for (int i = 0; i < SIFT_BYTES; i += LANES_32)
        sums += (i32v)min_u32(load_u32v(heights + i), ceiling);
    const float gain = sift_gain((uint32_t)sum_of_lanes(sums));
    uint8_t bytes[SIFT_BYTES];
    for (int i = 0; i < SIFT_BYTES; i += LANES_32) {
        const f32v capped = to_f32((i32v)min_u32(load_u32v(heights + i), ceiling));
        store_i32_as_u8(bytes + i,
                        min_i32(truncated(square_root(capped * gain) + 0.5F), spread(255)));
    }
    for (int row = 0; row < SIFT_CELLS; row++)
        for (int column = 0; column < SIFT_CELLS; column++)
            memcpy(out + row * CELL_LINE + column * SIFT_BINS,
                   bytes + column * CELL_LINE + row * SIFT_BINS, SIFT_BINS);
}

/* A lane takes a column of blocks. Four unshuffles then transpose the columns' sums, so that
 * weighing along the rows needs no sum across lanes. */
SIMD_KERNEL void sift_describe_simd(const sift_samples *patches, int count, uint8_t out[SIFT_BYTES])
{
    int32_t sums[2][COLUMN_SUMS] __attribute__((aligned(VECTOR_BYTES)));
    for (int column = 0; column < SIFT_BLOCKS; column += LANES_32)
        sum_columns(patches, count, column, sums[0]);
    for (int pass = 0; pass < 4; pass++)
        unshuffle(sums[pass % 2], sums[1 - pass % 2]);
    uint32_t heights[SIFT_BYTES];
    for (int i = 0; i < CELL_LINE; i += LANES_32) {
        UNROLLED
        for (int cell = 0; cell < SIFT_CELLS; cell++) {
            u32v total = {0};
            UNROLLED
            for (int column = 0; column < SIFT_BLOCKS; column++)
                total += load_u32v(sums[0] + column * CELL_LINE + i) *
                         (uint32_t)sift_cell_weight(cell, column);
            store_u32v(heights + cell * CELL_LINE + i, total >> 8);
        }
    }
    normalise_heights(heights, out);
}
