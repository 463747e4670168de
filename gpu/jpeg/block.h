/* From a block's entry to its pixels, for host and device.
 *
 * libjpeg-turbo's C and SIMD inverse DCTs agree only while no 16-bit sum wraps and no result is far
 * out of range. A block whose coefficients' squares add up to at most MAX_BLOCK_ENERGY cannot wrap:
 * those sums are at most 16 times its root. Blocks of real pixels have up to half that root. */
#pragma once

#include "gpu/jpeg/pieces.h"

enum {
    MAX_COEFFICIENT = 2000,
    MAX_BLOCK_ENERGY = MAX_COEFFICIENT * MAX_COEFFICIENT,
    MAX_OVERSHOOT = 512
};

/* The device interleaves the coefficients of this many blocks, pair by pair, so that their threads
 * use different memory banks. */
enum {
    INTERLEAVED_BLOCKS = 256
};

SHARED_INLINE int coefficient_place(int index)
{
    return index / 2 * 2 * INTERLEAVED_BLOCKS + index % 2;
}

/* For each coefficient in zigzag order. */
typedef struct __attribute__((aligned(4))) zigzag_entry {
    uint16_t place, quantiser;
} zigzag_entry;

SHARED_INLINE void fill_zigzag(zigzag_entry *entries, const uint16_t *quantisers)
{
    for (int diagonal = 0; diagonal < 15; diagonal++) {
        for (int along = max_int(diagonal - 7, 0); along <= min_int(diagonal, 7); along++) {
            const int row = diagonal % 2 ? along : diagonal - along;
            const int index = 8 * row + diagonal - row;
            entries->place = (uint16_t)coefficient_place(index);
            entries++->quantiser = quantisers[index];
        }
    }
}

/* Returns what the coefficient adds to the block's energy. */
SHARED_INLINE int store_coefficient(int16_t *coefficients, zigzag_entry entry, int value)
{
    const int scaled = value * entry.quantiser;
    coefficients[entry.place] = (int16_t)scaled;
    const int size = min_int(scaled < 0 ? -scaled : scaled, MAX_COEFFICIENT + 1);
    return size * size;
}

/* Adds a block's coefficients to zeros, and says whether they are regular. */
SHARED_INLINE bool read_block(const uint32_t *scan, const huffman_table *table,
                              const zigzag_entry *zigzag, block_entry entry, int16_t *coefficients)
{
    int energy = store_coefficient(coefficients, zigzag[0], entry.dc);
    for (int last = 0; last < BLOCK_COEFFICIENTS - 1;) {
        const uint32_t window = peek_bits(scan, entry.position);
        const uint32_t step = next_step(table, window);
        entry.position += (uint32_t)step_bits(step);
        last += step_advance(step);
        if (last >= BLOCK_COEFFICIENTS) return !step_value_bits(step) && energy <= MAX_BLOCK_ENERGY;
        energy += store_coefficient(coefficients, zigzag[last], step_value(step, window));
    }
    return energy <= MAX_BLOCK_ENERGY;
}

/* One pass of the inverse DCT of Loeffler, Ligtenberg and Moschytz over v[0], v[step] and so on,
 * with the 13-bit constants that make it equal to libjpeg's accurate integer method. */
SHARED_INLINE void inverse_dct_pass(int *v, ptrdiff_t step, int shift, int bias)
{
    const int added = (1 << (shift - 1)) + bias * (1 << shift);
    const int sum = (v[0] + v[4 * step]) * 8192 + added;
    const int difference = (v[0] - v[4 * step]) * 8192 + added;
    const int major = v[2 * step] * 10703 + v[6 * step] * 4433;
    const int minor = v[2 * step] * 4433 - v[6 * step] * 10704;
    const int even[4] = {sum + major, difference + minor, difference - minor, sum - major};

    const int a = v[step];
    const int b = v[3 * step];
    const int c = v[5 * step];
    const int d = v[7 * step];
    const int odd[4] = {
        a * 11363 + b * 9633 + c * 6437 + d * 2260, a * 9633 - b * 2259 - c * 11362 - d * 6436,
        a * 6437 - b * 11362 + c * 2261 + d * 9633, a * 2260 - b * 6436 + c * 9633 - d * 11363};
    UNROLL
    for (int i = 0; i < 4; i++) {
        v[i * step] = (even[i] + odd[i]) >> shift;
        v[(7 - i) * step] = (even[i] - odd[i]) >> shift;
    }
}

/* Turns regular coefficients into pixels in place, and says whether those are regular too. */
SHARED_INLINE bool inverse_dct(int *block)
{
    UNROLL
    for (int column = 0; column < 8; column++)
        inverse_dct_pass(block + column, 8, 11, 0);
    int seen = 0;
    UNROLL
    for (int first = 0; first < BLOCK_COEFFICIENTS; first += 8) {
        inverse_dct_pass(block + first, 1, 18, MAX_OVERSHOOT);
        UNROLL
        for (int i = first; i < first + 8; i++) {
            seen |= block[i];
            block[i] = clamp_int(block[i] - MAX_OVERSHOOT + 128, 0, 255);
        }
    }
    return (unsigned)seen < 2 * MAX_OVERSHOOT;
}

typedef struct block_place {
    int x, y;
} block_place;

/* The top left pixel of a component's block `index`, in the order of the scan. */
SHARED_INLINE block_place locate_block(uint32_t index, uint32_t across, uint32_t down,
                                       uint32_t mcu_columns)
{
    const uint32_t mcu = index / (across * down);
    const uint32_t slot = index % (across * down);
    const block_place place = {(int)(8 * (mcu % mcu_columns * across + slot % across)),
                               (int)(8 * (mcu / mcu_columns * down + slot / across))};
    return place;
}

/* Where the entry of a component's block `index` lies among the image's. `blocks` of an MCU are the
 * component's, from `first_block` on. */
SHARED_INLINE uint32_t entry_index(const scan_shape *shape, uint32_t blocks, uint32_t first_block,
                                   uint32_t index)
{
    return index / blocks * (uint32_t)shape->indexed_blocks + first_block + index % blocks;
}

/* For a chroma component whose differences have been summed over the whole image. Each restart
 * begins again from 0. */
SHARED_INLINE block_entry chroma_entry(const scan_shape *shape, const block_entry *entries,
                                       uint32_t blocks, uint32_t first_block, uint32_t index)
{
    block_entry entry = entries[entry_index(shape, blocks, first_block, index)];
    const uint32_t restart = index - index % (shape->segment_mcus * blocks);
    const int before =
        restart ? entries[entry_index(shape, blocks, first_block, restart - 1)].dc : 0;
    entry.dc = (int16_t)(entry.dc - before);
    return entry;
}

/* Where a component has fewer blocks than luma, its plane is as much smaller. */
SHARED_INLINE image plane_shape(const jpeg_layout *layout, int component)
{
    const jpeg_component *luma = &layout->components[0], *own = &layout->components[component];
    const int width = divide_up(layout->width * own->across, luma->across);
    const image shape = {NULL, width, width, divide_up(layout->height * own->down, luma->down), 1};
    return shape;
}
