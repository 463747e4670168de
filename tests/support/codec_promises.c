#include "tests/support/codec_promises.h"

#include "codec/jpeg_common.h"
#include "tests/support/decoded.h"

#include <stdlib.h>

static bool table_matches(const huffman_spec *ours, const JHUFF_TBL *theirs, bool is_dc)
{
    size_t symbols = 0;
    for (size_t i = 0; i < sizeof ours->counts; i++)
        symbols += ours->counts[i];
    return ours->is_dc == is_dc && !memcmp(ours->counts, theirs->bits + 1, sizeof ours->counts) &&
           !memcmp(ours->symbols, theirs->huffval, symbols);
}

static bool blocks_match(const jpeg_layout *layout, const struct jpeg_decompress_struct *info)
{
    if (layout->mcu_blocks != info->blocks_in_MCU) return false;
    for (int block = 0; block < layout->mcu_blocks; block++) {
        const jpeg_component_info *component = info->cur_comp_info[info->MCU_membership[block]];
        const int dc = layout->dc_table[block];
        const int ac = layout->ac_table[block];
        if (max_int(dc, ac) >= layout->table_count ||
            !table_matches(&layout->tables[dc], info->dc_huff_tbl_ptrs[component->dc_tbl_no],
                           true) ||
            !table_matches(&layout->tables[ac], info->ac_huff_tbl_ptrs[component->ac_tbl_no],
                           false))
            return false;
    }
    return true;
}

/* Lets libjpeg make every check that it makes before a scan, and compares what it then holds. */
static const char *compare_with_libjpeg(jpeg_reader *reader, const jpeg_layout *layout)
{
    struct jpeg_decompress_struct *info = &reader->info;
    if (setjmp(reader->trap.escape)) return "libjpeg fails on a header that has a layout";
    info->out_color_space = JCS_GRAYSCALE;
    jpeg_start_decompress(info);
    const jpeg_component_info *luma = info->comp_info;
    if (info->err->num_warnings) return "libjpeg warns of a header that has a layout";
    if (layout->scan.data != info->src->next_input_byte ||
        layout->scan.size != info->src->bytes_in_buffer)
        return "the layout's scan is not libjpeg's";
    if (layout->width != (int)luma->downsampled_width ||
        layout->height != (int)luma->downsampled_height ||
        layout->components->across != luma->MCU_width ||
        layout->components->down != luma->MCU_height)
        return "the layout's luma is not libjpeg's";
    if (memcmp(layout->components->quantisers, luma->quant_table->quantval,
               sizeof layout->components->quantisers) != 0)
        return "the layout's quantisers are not libjpeg's";
    return blocks_match(layout, info) ? NULL : "the layout's tables are not libjpeg's";
}

static const char *broken_layout_promise(span file, const jpeg_layout *layout)
{
    jpeg_reader reader;
    problem why;
    const char *broken = jpeg_reader_open(&reader, file, &why) == STATUS_OK
                             ? compare_with_libjpeg(&reader, layout)
                             : "a file that libjpeg cannot open has a layout";
    jpeg_reader_close(&reader);
    return broken;
}

/* Decodes again as the CPU back end would, with no layout, over other bytes than before. */
static const char *broken_repeat_promise(const decoded *first)
{
    image_header header;
    problem why = {0};
    image picture = {0};
    if (image_probe(first->header.file, &first->header.settings, &header, NULL, &why) ==
        STATUS_OK) {
        const int channels = header.pixel_bytes;
        picture = (image){NULL, header.width * channels, header.width, header.height, channels};
        picture.pixels = malloc(image_area(&picture) * channels);
        if (!picture.pixels) abort();
        for (size_t i = 0; first->picture.pixels && i < image_area(&picture) * channels; i++)
            picture.pixels[i] = ~first->picture.pixels[i];
        image_decode(&header, &picture, &why);
    }
    const bool same_pixels = why.code != STATUS_OK || same_picture(&picture, &first->picture);
    free(picture.pixels);
    if (why.code != first->why.code || strcmp(why.detail, first->why.detail) != 0 ||
        header.working_bytes != first->header.working_bytes)
        return "the status depends on whether a layout was wanted";
    return same_pixels ? NULL : "some pixels are not written, or differ from run to run";
}

const char *broken_codec_promise(span file, const decode_settings *settings)
{
    const decoded first = decode_with(file, settings);
    const char *broken = broken_repeat_promise(&first);
    free(first.picture.pixels);
    if (first.why.code == STATUS_INTERNAL || first.why.code == STATUS_OVERLOADED)
        return "the file's fault is reported as ours";
    if (!broken && first.header.has_layout) broken = broken_layout_promise(file, &first.layout);
    return broken;
}
