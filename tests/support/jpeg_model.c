#include "tests/support/jpeg_model.h"

#include <stdlib.h>

#include "gpu/jpeg/block.h"
#include "gpu/jpeg/markers.h"
#include "gpu/jpeg/rgb.h"
#include "tests/support/decoded.h"

typedef struct model {
    const jpeg_layout *layout;
    scan_shape shape;
    huffman_table tables[JPEG_MAX_TABLES];
    uint32_t *words;
    cut *cuts;
    uint32_t piece_count;
    block_entry *entries;
} model;

static void *zeros(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (!memory) abort();
    return memory;
}

static void build_table(huffman_table *table, const huffman_spec *spec)
{
    for (int length = 1; length <= MAX_CODE_BITS; length++)
        table_set_length(table, spec, length);
    for (int index = 0; index < (int)ARRAY_LEN(table->steps); index++)
        table_set_step(table, spec, index);
    for (int prefix = 0; prefix < LOOKUP_SIZE; prefix++)
        table_set_lookup(table, spec->is_dc, prefix);
}

static bool unstuff(model *self)
{
    const span scan = self->layout->scan;
    cut at = {0, 0};
    for (uint32_t offset = 0; offset < scan.size; offset += RUN_BYTES) {
        uint32_t words[RUN_BYTES / 4] = {0};
        memcpy(words, scan.data + offset, min_size(RUN_BYTES, scan.size - offset));
        const byte_run run = sort_run(scan, offset, find_escapes(words));
        if (offset % PIECE_BYTES == 0) self->cuts[self->piece_count++] = at;
        for (int i = 0; i < RUN_BYTES; i++) {
            if (run.data >> i & 1)
                ((uint8_t *)self->words)[at.offset++ ^ 3] = scan.data[offset + i];
            if (!(run.restarts >> i & 1)) continue;
            if (scan.data[offset + i + 1] != MARKER_RESTART + at.segment % 8) return false;
            if (++at.segment == self->shape.segment_count) return false;
            self->cuts[self->piece_count++] = at;
        }
        if (run.end == RUN_BYTES) continue;
        self->cuts[self->piece_count] = (cut){at.offset, ++at.segment};
        return at.segment == self->shape.segment_count &&
               scan.data[offset + run.end + 1] == MARKER_END_OF_IMAGE;
    }
    return false;
}

/* It goes on after a piece is found irregular, as the device's other threads do. */
static bool index_scan(const model *self, int misled)
{
    bool regular = true;
    piece_claim claim = {0};
    for (const cut *at = self->cuts; at < self->cuts + self->piece_count; at++) {
        if (at == self->cuts || at->segment != claim.segment) {
            const cut *end = at;
            while (end->segment == at->segment)
                end++;
            claim = (piece_claim){.segment = at->segment, .segment_end = 8 * end->offset};
        }
        const piece part = {self->words, self->tables, 0, 8 * at[0].offset, 8 * at[1].offset};
        claim.result =
            survey_piece(&self->shape, &part, at - self->cuts == misled ? 0 : claim.entry);
        regular &= index_piece(&self->shape, &part, &claim, self->entries);
        claim.entry = claim.result.exit;
        claim.before += tally_of(claim.result);
    }
    return regular;
}

static bool write_blocks(const model *self, int component, const image *stored)
{
    const jpeg_layout *layout = self->layout;
    const jpeg_component *own = &layout->components[component];
    const uint32_t blocks = (uint32_t)(own->across * own->down), first = (uint32_t)own->first_block;
    zigzag_entry zigzag[BLOCK_COEFFICIENTS];
    int16_t coefficients[BLOCK_COEFFICIENTS * INTERLEAVED_BLOCKS] = {0};
    fill_zigzag(zigzag, own->quantisers);
    int16_t sum = 0;
    for (uint32_t index = 0; index < self->shape.mcu_count * blocks; index++) {
        block_entry *stored_entry = &self->entries[entry_index(&self->shape, blocks, first, index)];
        if (component) stored_entry->dc = sum = (int16_t)(sum + stored_entry->dc);
        const block_entry entry =
            component ? chroma_entry(&self->shape, self->entries, blocks, first, index)
                      : *stored_entry;
        if (!read_block(self->words, &self->tables[layout->ac_table[first]], zigzag, entry,
                        coefficients))
            return false;
        int block[BLOCK_COEFFICIENTS];
        for (int i = 0; i < BLOCK_COEFFICIENTS; i++) {
            block[i] = coefficients[coefficient_place(i)];
            coefficients[coefficient_place(i)] = 0;
        }
        if (!inverse_dct(block)) return false;
        const block_place at = locate_block(index, own->across, own->down, mcu_columns(layout));
        for (int i = 0; i < BLOCK_COEFFICIENTS; i++)
            if (at.x + i % 8 < stored->width && at.y + i / 8 < stored->height)
                image_row(stored, at.y + i / 8)[at.x + i % 8] = (uint8_t)block[i];
    }
    return true;
}

static void write_rgb(const jpeg_layout *layout, const image *planes, const image *out)
{
    for (int y = 0; y < out->height; y++) {
        for (int x = 0; x < out->width; x++) {
            int chroma[] = {128, 128};
            for (int i = 1; i < layout->component_count; i++)
                chroma[i - 1] = chroma_at(&planes[i], chroma_scale_of(layout, i), x, y);
            const rgb colour = rgb_of_ycbcr(image_row(planes, y)[x], chroma[0], chroma[1]);
            const uint8_t samples[] = {(uint8_t)colour.red, (uint8_t)colour.green,
                                       (uint8_t)colour.blue};
            memcpy(image_row(out, y) + sizeof samples * (size_t)x, samples, sizeof samples);
        }
    }
}

static bool write_picture(const model *self, const image *out)
{
    if (out->channels == 1) return write_blocks(self, 0, out);
    image planes[JPEG_MAX_COMPONENTS] = {0};
    bool regular = true;
    for (int i = 0; i < self->layout->component_count && regular; i++) {
        planes[i] = plane_shape(self->layout, i);
        planes[i].pixels = zeros(image_area(&planes[i]), 1);
        regular = write_blocks(self, i, &planes[i]);
    }
    if (regular) write_rgb(self->layout, planes, out);
    for (int i = 0; i < JPEG_MAX_COMPONENTS; i++)
        free(planes[i].pixels);
    return regular;
}

static bool model_decode(const jpeg_layout *layout, const image *stored, int misled)
{
    model self = {.layout = layout, .shape = shape_of_scan(layout)};
    for (int i = 0; i < layout->table_count; i++)
        build_table(&self.tables[i], &layout->tables[i]);
    self.words = zeros(layout->scan.size + OVERRUN_BYTES, 1);
    self.cuts = zeros(layout->scan.size / PIECE_BYTES + self.shape.segment_count + 1, sizeof(cut));
    self.entries =
        zeros((size_t)self.shape.mcu_count * self.shape.indexed_blocks, sizeof(block_entry));
    const bool regular =
        unstuff(&self) && index_scan(&self, misled) && write_picture(&self, stored);
    free(self.words);
    free(self.cuts);
    free(self.entries);
    return regular;
}

model_result compare_model(span file, int channels, int misled)
{
    const decode_settings settings = test_decode_settings(channels, false);
    image_header header;
    jpeg_layout layout;
    problem why;
    if (image_probe(file, &settings, &header, &layout, &why) != STATUS_OK || !header.has_layout)
        return MODEL_NO_LAYOUT;
    const int stride = layout.width * channels;
    const image got = {zeros(layout.height, stride), stride, layout.width, layout.height, channels};
    model_result result = MODEL_HANDED_BACK;
    if (model_decode(&layout, &got, misled)) {
        const decoded want = decode_with(file, &settings);
        result = want.why.code == STATUS_OK && same_picture(&want.picture, &got) ? MODEL_AGREES
                                                                                 : MODEL_DIFFERS;
        free(want.picture.pixels);
    }
    free(got.pixels);
    return result;
}
