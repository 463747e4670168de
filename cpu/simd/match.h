#pragma once

#include "cpu/simd/vector.h"

SIMD_INLINE f32v abs_f32(f32v value)
{
    return (f32v)((u32v)value & 0x7FFFFFFF);
}

/* All ones in the lanes that gate_allows(), for a gate that is not open. */
SIMD_INLINE i32v inside_gate(match_gate gate, locus a, f32v b_x, f32v b_y)
{
    if (gate.kind == GATE_LINE) return abs_f32(a.x * b_x + a.y * b_y + a.offset) < gate.radius;
    const f32v across = a.x - b_x;
    const f32v down = a.y - b_y;
    if (gate.kind == GATE_POINT) return across * across + down * down < gate.radius * gate.radius;
    const f32v disparity = gate.kind == GATE_BAND ? across : down;
    const f32v aside = gate.kind == GATE_BAND ? down : across;
    return (abs_f32(aside) <= gate.radius) & (disparity > gate.min_disparity) &
           (disparity <= gate.max_disparity);
}

/* Each lane keeps its own two nearest; a key of all ones is no neighbour. */
SIMD_INLINE void match_words(match_block *block, const match_query *query, const match_gate *gate,
                             int word_count, neighbours *best)
{
    const match_query corner = *query; /* which no store can alias */
    const match_gate limits = *gate;
    const int count = block->count;
    u32v nearest = ~(u32v){0};
    u32v second = nearest;
    for (int i = 0; i < count; i += LANES_32) {
        const u32v index = load_u32v(block->index + i);
        u32v refused = (u32v)((i32v)index >> 31);
        if (limits.kind != GATE_OPEN)
            refused |= ~(u32v)inside_gate(limits, corner.expected, load_f32v(block->x + i),
                                          load_f32v(block->y + i));
        u32v counts = {0};
        UNROLLED
        for (int word = 0; word < word_count; word++)
            counts = add_bit_counts(counts, load_u32v(block->words[word] + i) ^ corner.words[word]);
        const u32v distance = total_bit_counts(counts) << NEIGHBOUR_INDEX_BITS | refused;
        second = min_u32(second, max_u32(nearest, distance | index));
        nearest = min_u32(nearest, distance | index);
        uint32_t *back = block->nearest_back + i;
        store_u32v(back, min_u32(load_u32v(back), distance | (uint32_t)corner.index));
    }
    if (!any_u8((u8v)(nearest < best->second))) return;
    neighbours found = *best;
    for (int lane = 0; lane < LANES_32; lane++) {
        neighbours_add(&found, nearest[lane]);
        if (second[lane] < found.second) found.second = second[lane];
    }
    *best = found;
}

SIMD_KERNEL void match_row_simd(match_block *block, const match_query *query,
                                const match_gate *gate, neighbours *best)
{
    if (block->word_count == 4)
        match_words(block, query, gate, 4, best);
    else if (block->word_count == 8)
        match_words(block, query, gate, 8, best);
    else
        match_words(block, query, gate, MAX_HAMMING_WORDS, best);
}

enum {
    L2_VECTORS = VECTOR_BYTES == 64 ? 4 : 2 /* for each query: as many as the registers hold */
};

SIMD_INLINE void l2_columns(const l2_block *block, int first, const l2_query *queries, l2_row *rows)
{
    i32v products[L2_QUERIES][L2_VECTORS] = {0};
    for (int k = 0; k < L2_BYTES; k += 4) {
        UNROLLED
        for (int q = 0; q < L2_QUERIES; q++) {
            uint32_t word;
            memcpy(&word, queries[q].descriptor + k, sizeof word);
            UNROLLED
            for (int v = 0; v < L2_VECTORS; v++)
                products[q][v] =
                    add_byte_products(products[q][v], (u32v){0} + word,
                                      load_i32v(block->words[k / 4] + first + v * LANES_32));
        }
    }
    UNROLLED
    for (int q = 0; q < L2_QUERIES; q++) {
        const i32v second = (i32v){0} + queries[q].found.second;
        UNROLLED
        for (int v = 0; v < L2_VECTORS; v++) {
            const int column = first + v * LANES_32;
            const i32v distances =
                queries[q].bias + load_i32v(block->squared_lengths + column) - 2 * products[q][v];
            store_i32v(rows[q].distances + column, distances);
            rows[q].near ^= less_i32(second, distances) << column;
        }
    }
}

SIMD_KERNEL void l2_rows_simd(const l2_block *block, const l2_query *queries, l2_row *rows)
{
    for (int q = 0; q < L2_QUERIES; q++)
        rows[q].near = UINT64_MAX;
    for (int first = 0; first < L2_BLOCK; first += L2_VECTORS * LANES_32)
        l2_columns(block, first, queries, rows);
}

SIMD_KERNEL uint64_t l2_allowed_simd(const l2_block *block, const match_gate *gate, locus expected)
{
    uint64_t allowed = 0;
    for (int i = 0; i < L2_BLOCK; i += LANES_32) {
        const i32v inside =
            inside_gate(*gate, expected, load_f32v(block->x + i), load_f32v(block->y + i));
        allowed |= less_i32(inside, (i32v){0}) << i;
    }
    return allowed;
}
