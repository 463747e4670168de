/* Walking one piece of a scan, for host and device.
 *
 * The scan, without stuffing and markers, is cut at every restart, and wherever PIECE_BYTES of the
 * file end. A piece owns the blocks that start in it. Where its first block starts, and in which
 * place of the MCU, is first guessed and then taken from the piece before until nothing changes:
 * Huffman streams resynchronise by themselves (Weissenberger and Schmidt, arXiv 2111.09219).
 * index_piece() then checks every guess, so a wrong one costs a fallback, never a wrong pixel. */
#pragma once

#include "gpu/jpeg/huffman.h"

enum {
    PIECE_BYTES = 112, /* not a multiple of 128, so that pieces start in different memory banks */
    /* A block has at most 64 steps of 31 bits, and a read looks three words ahead. */
    OVERRUN_BYTES = 272,
    HANDOVER_SLOT_BITS = 4,
    /* A looked-up step takes 25 bits at most, so 64 bits show this many. */
    STRIDES_AT_ONCE = 3
};

/* Segments are what restart markers part. */
typedef struct cut {
    uint32_t offset, segment;
} cut;

/* Where the next block starts, as bits past the cut and then its slot in the MCU. */
typedef uint16_t handover;

/* It sums over pieces as one number: blocks in the low half, and luma's DC differences above. */
typedef uint64_t tally;

typedef struct piece_result {
    handover exit;
    uint16_t blocks, dc_change;
} piece_result;

SHARED_INLINE tally tally_of(piece_result result)
{
    return (tally)result.dc_change << 32 | result.blocks;
}

typedef struct scan_shape {
    uint32_t mcu_count, segment_mcus, segment_count;
    int mcu_blocks, luma_blocks;
    int indexed_blocks;            /* those of an MCU that are decoded: luma's, or all */
    uint32_t dc_tables, ac_tables; /* two bits for each slot */
} scan_shape;

SHARED_INLINE int mcu_columns(const jpeg_layout *layout)
{
    return divide_up(layout->width, 8 * layout->components[0].across);
}

SHARED_INLINE scan_shape shape_of_scan(const jpeg_layout *layout)
{
    const jpeg_component *luma = &layout->components[0];
    const int luma_blocks = luma->across * luma->down;
    const int mcus = mcu_columns(layout) * divide_up(layout->height, 8 * luma->down);
    const int each = layout->restart_interval ? layout->restart_interval : mcus;
    scan_shape shape = {(uint32_t)mcus,
                        (uint32_t)each,
                        (uint32_t)divide_up(mcus, each),
                        layout->mcu_blocks,
                        luma_blocks,
                        layout->component_count > 1 ? layout->mcu_blocks : luma_blocks,
                        0,
                        0};
    for (int slot = 0; slot < layout->mcu_blocks; slot++) {
        shape.dc_tables |= (uint32_t)layout->dc_table[slot] << 2 * slot;
        shape.ac_tables |= (uint32_t)layout->ac_table[slot] << 2 * slot;
    }
    return shape;
}

/* Where a block's AC coefficients start in the scan, and its DC coefficient. For chroma that is
 * only the difference from the block before, so that decoding to grey pays nothing for colour. */
typedef struct __attribute__((aligned(8))) block_entry {
    uint32_t position;
    int32_t dc;
} block_entry;

/* Positions count from the start of `words`, which reach OVERRUN_BYTES past the piece's end. */
typedef struct piece {
    const uint32_t *words;
    const huffman_table *tables;
    uint32_t origin;     /* of `words` in the scan, in bits */
    uint32_t start, end; /* in bits */
} piece;

typedef struct walk {
    uint32_t position, blocks, dc;
    int slot;
    bool bad;
    block_entry *entries;
} walk;

/* Passes one symbol, and returns its step. */
SHARED_INLINE uint32_t take_step(walk *at, const huffman_table *table, uint32_t window)
{
    const uint32_t step = next_step(table, window);
    at->position += (uint32_t)step_bits(step);
    at->bad |= step == BAD_STEP;
    return step;
}

/* Reads a block's DC symbol, and returns its AC table. */
SHARED_INLINE const huffman_table *begin_block(const scan_shape *shape, const piece *part, walk *at,
                                               bool indexes)
{
    const int slot = at->slot;
    const uint32_t window = peek_bits(part->words, at->position);
    const uint32_t step = take_step(at, part->tables + (shape->dc_tables >> 2 * slot & 3), window);
    const bool is_luma = slot < shape->luma_blocks;
    const int difference = step_value(step, window);
    at->dc += (uint32_t)difference * is_luma;
    const block_entry entry = {part->origin + at->position, is_luma ? (int16_t)at->dc : difference};
    if (indexes && slot < shape->indexed_blocks) *at->entries++ = entry;
    at->blocks++;
    at->slot = slot + 1 == shape->mcu_blocks ? 0 : slot + 1;
    return part->tables + (shape->ac_tables >> 2 * slot & 3);
}

/* Passes some AC symbols, and returns the next coefficient. The strides have no branch: at the
 * block's end or at a long code they stand still. */
SHARED_INLINE int skip_symbols(const huffman_table *table, const uint32_t *words, int coefficient,
                               walk *at)
{
    const uint32_t *next = words + at->position / 32;
    uint32_t window = shift_in(next[0], next[1], at->position);
    uint32_t rest = shift_in(next[1], next[2], at->position);
    uint32_t step = 0;
    UNROLL
    for (int i = 0; i < STRIDES_AT_ONCE; i++) {
        const uint32_t entry = look_up(table, window);
        step = coefficient < STRIDE_BEFORE ? entry >> 16 : entry & 0xFFFF;
        if (i > 0 && coefficient >= BLOCK_COEFFICIENTS) step = 0;
        window = shift_in(window, rest, step);
        rest = shift_in(rest, 0, step);
        at->position += (uint32_t)step_bits(step);
        coefficient += step_advance(step);
    }
    if (step || coefficient >= BLOCK_COEFFICIENTS) return coefficient;
    return coefficient + step_advance(take_step(at, table, peek_bits(words, at->position)));
}

/* Goes over the blocks that start in the piece. If it `indexes`, it stops after `most_blocks` and
 * writes an entry for each indexed block. The loop is flat, so that lanes whose blocks differ in
 * length stay together. */
SHARED_INLINE walk walk_blocks(const scan_shape *shape, const piece *part, walk at,
                               uint32_t most_blocks, bool indexes)
{
    if (at.position >= part->end) return at;
    const huffman_table *table = NULL;
    int coefficient = BLOCK_COEFFICIENTS;
    bool finished = false;
    while (!finished) {
        if (coefficient >= BLOCK_COEFFICIENTS) {
            table = begin_block(shape, part, &at, indexes);
            coefficient = 1;
        }
        coefficient = skip_symbols(table, part->words, coefficient, &at);
        finished = (coefficient >= BLOCK_COEFFICIENTS) &
                   ((at.position >= part->end) | (indexes && at.blocks == most_blocks));
    }
    return at;
}

SHARED_INLINE walk walk_from(const piece *part, handover entry, uint32_t dc)
{
    const int slot = entry & ((1 << HANDOVER_SLOT_BITS) - 1);
    const walk start = {part->start + (entry >> HANDOVER_SLOT_BITS), 0, dc, slot, false, NULL};
    return start;
}

SHARED_INLINE handover handover_at(const piece *part, const walk *end)
{
    return (handover)((end->position - part->end) << HANDOVER_SLOT_BITS | (uint32_t)end->slot);
}

/* What the piece holds if `entry` is right. */
SHARED_INLINE piece_result survey_piece(const scan_shape *shape, const piece *part, handover entry)
{
    const walk end = walk_blocks(shape, part, walk_from(part, entry, 0), 0, false);
    const piece_result result = {handover_at(part, &end), (uint16_t)end.blocks, (uint16_t)end.dc};
    return result;
}

/* What the survey says of a piece and of those before it in its segment. */
typedef struct piece_claim {
    handover entry;
    piece_result result;
    tally before;
    uint32_t segment;
    uint32_t segment_end; /* in bits of the scan */
} piece_claim;

/* Writes the entries of the piece's blocks, within the image's whatever is claimed. Returns
 * whether the claim held and the data is regular. If so for all pieces, every entry is right. */
SHARED_INLINE bool index_piece(const scan_shape *shape, const piece *part, const piece_claim *claim,
                               block_entry *image_entries)
{
    const uint32_t per_mcu = (uint32_t)shape->mcu_blocks;
    const uint32_t first_mcu = claim->segment * shape->segment_mcus;
    const uint32_t due =
        (uint32_t)min_size(shape->segment_mcus, shape->mcu_count - first_mcu) * per_mcu;
    const uint32_t done = (uint32_t)claim->before;
    if (done >= due) return true; /* the piece that finished the segment has judged the rest */
    walk start = walk_from(part, claim->entry, (uint32_t)(claim->before >> 32));
    if ((uint32_t)start.slot != done % per_mcu) return false;

    start.entries = image_entries +
                    (size_t)(first_mcu + done / per_mcu) * (size_t)shape->indexed_blocks +
                    (size_t)min_int(start.slot, shape->indexed_blocks);
    const walk end = walk_blocks(shape, part, start, due - done, true);
    const uint32_t reached = part->origin + end.position;
    if (end.bad || reached > claim->segment_end) return false;
    if (end.blocks == due - done)
        return claim->segment_end - reached < 8 && claim->result.blocks >= end.blocks;
    return reached < claim->segment_end && handover_at(part, &end) == claim->result.exit &&
           end.blocks == claim->result.blocks &&
           (uint16_t)(end.dc - start.dc) == claim->result.dc_change;
}
