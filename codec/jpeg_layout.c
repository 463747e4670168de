/* libjpeg checks a header's tables only when it starts to decode, and building its own forms of
 * them costs more than the rest of the probe. So the same checks are made here. */
#include "codec/jpeg_common.h"

enum {
    MAX_CODE_BITS = 16,
    MAX_DC_SYMBOL = 15
};

static bool is_one_sequential_scan(const struct jpeg_decompress_struct *info)
{
    if (info->progressive_mode || info->arith_code) return false;
    if (info->Ss != 0 || info->Se != DCTSIZE2 - 1 || info->Ah != 0 || info->Al != 0) return false;
    return info->comps_in_scan == info->num_components;
}

static bool luma_is_the_grey_image(const struct jpeg_decompress_struct *info)
{
    if (info->jpeg_color_space != JCS_GRAYSCALE && info->jpeg_color_space != JCS_YCbCr)
        return false;
    const jpeg_component_info *luma = info->cur_comp_info[0];
    return luma->component_index == 0 && luma->h_samp_factor == info->max_h_samp_factor &&
           luma->v_samp_factor == info->max_v_samp_factor;
}

static bool chroma_is_regular(const struct jpeg_decompress_struct *info)
{
    for (int i = 1; i < info->comps_in_scan; i++) {
        const jpeg_component_info *chroma = info->cur_comp_info[i];
        if (chroma->component_index != i || info->max_h_samp_factor % chroma->h_samp_factor ||
            info->max_v_samp_factor % chroma->v_samp_factor)
            return false;
    }
    return true;
}

static bool table_numbers_are_valid(const struct jpeg_decompress_struct *info)
{
    for (int i = 0; i < info->comps_in_scan; i++) {
        const jpeg_component_info *component = info->cur_comp_info[i];
        if (component->dc_tbl_no >= NUM_HUFF_TBLS || component->ac_tbl_no >= NUM_HUFF_TBLS ||
            component->quant_tbl_no >= NUM_QUANT_TBLS ||
            !info->quant_tbl_ptrs[component->quant_tbl_no])
            return false;
    }
    return true;
}

static bool has_huffman_tables(const struct jpeg_decompress_struct *info)
{
    for (int i = 0; i < info->comps_in_scan; i++) {
        const jpeg_component_info *component = info->cur_comp_info[i];
        if (!info->dc_huff_tbl_ptrs[component->dc_tbl_no] ||
            !info->ac_huff_tbl_ptrs[component->ac_tbl_no])
            return false;
    }
    return true;
}

/* Starting to decode reads no scan data, and makes libjpeg supply the standard tables. */
static bool supply_standard_tables(jpeg_reader *reader)
{
    if (setjmp(reader->trap.escape)) return false;
    reader->info.out_color_space = JCS_GRAYSCALE;
    return jpeg_start_decompress(&reader->info);
}

/* Unused symbols become zero, so that equal tables have equal bytes. */
static bool copy_valid_table(const JHUFF_TBL *table, bool is_dc, huffman_spec *out)
{
    size_t symbol_count = 0;
    unsigned codes_used = 0;
    for (int bits = 1; bits <= MAX_CODE_BITS; bits++) {
        symbol_count += table->bits[bits];
        codes_used = 2 * codes_used + table->bits[bits];
    }
    /* No code may be all ones, so at least one 16-bit pattern stays free. */
    if (symbol_count > sizeof out->symbols || codes_used >= 1U << MAX_CODE_BITS) return false;
    for (size_t i = 0; is_dc && i < symbol_count; i++)
        if (table->huffval[i] > MAX_DC_SYMBOL) return false;

    *out = (huffman_spec){.is_dc = is_dc};
    memcpy(out->counts, table->bits + 1, sizeof out->counts);
    memcpy(out->symbols, table->huffval, symbol_count);
    return true;
}

/* Returns the table's index in the layout, or -1 if it is invalid or one too many. */
static int add_table(jpeg_layout *layout, const JHUFF_TBL *table, bool is_dc)
{
    huffman_spec spec;
    if (!copy_valid_table(table, is_dc, &spec)) return -1;
    for (int i = 0; i < layout->table_count; i++)
        if (memcmp(&layout->tables[i], &spec, sizeof spec) == 0) return i;
    if (layout->table_count == JPEG_MAX_TABLES) return -1;
    layout->tables[layout->table_count] = spec;
    return layout->table_count++;
}

static bool add_blocks(const struct jpeg_decompress_struct *info, jpeg_layout *out)
{
    for (int i = 0; i < info->comps_in_scan; i++) {
        const jpeg_component_info *component = info->cur_comp_info[i];
        jpeg_component *listed = &out->components[i];
        const bool is_interleaved = info->comps_in_scan > 1;
        listed->across = is_interleaved ? component->h_samp_factor : 1;
        listed->down = is_interleaved ? component->v_samp_factor : 1;
        listed->first_block = out->mcu_blocks;
        memcpy(listed->quantisers, info->quant_tbl_ptrs[component->quant_tbl_no]->quantval,
               sizeof listed->quantisers);
        const int blocks = listed->across * listed->down;
        const int dc = add_table(out, info->dc_huff_tbl_ptrs[component->dc_tbl_no], true);
        const int ac = add_table(out, info->ac_huff_tbl_ptrs[component->ac_tbl_no], false);
        if (dc < 0 || ac < 0 || out->mcu_blocks + blocks > JPEG_MAX_MCU_BLOCKS) return false;
        memset(out->dc_table + out->mcu_blocks, dc, (size_t)blocks);
        memset(out->ac_table + out->mcu_blocks, ac, (size_t)blocks);
        out->mcu_blocks += blocks;
    }
    return true;
}

bool jpeg_reader_layout(jpeg_reader *reader, bool in_colour, jpeg_layout *out)
{
    const struct jpeg_decompress_struct *info = &reader->info;
    if (info->err->num_warnings > 0 || !is_one_sequential_scan(info) ||
        !luma_is_the_grey_image(info) || !table_numbers_are_valid(info) ||
        (in_colour && !chroma_is_regular(info)))
        return false;
    if (!has_huffman_tables(info) && !supply_standard_tables(reader)) return false;

    *out = (jpeg_layout){
        .scan = {info->src->next_input_byte, info->src->bytes_in_buffer},
        .width = (int)info->image_width,
        .height = (int)info->image_height,
        .component_count = in_colour ? info->comps_in_scan : 1,
        .restart_interval = (int)info->restart_interval,
    };
    return add_blocks(info, out);
}
