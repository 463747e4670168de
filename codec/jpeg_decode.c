/* JPEG to pixels through libjpeg-turbo, which defines the result for every back end. */
#include "codec/formats.h"
#include "codec/jpeg_common.h"

static bool every_component_has_a_scan(const struct jpeg_decompress_struct *info)
{
    for (int i = 0; i < info->num_components; i++)
        if (!info->comp_info[i].quant_table) return false; /* set by its first scan */
    return true;
}

static bool progression_is_complete(const struct jpeg_decompress_struct *info)
{
    for (int i = 0; info->progressive_mode && i < info->num_components; i++)
        for (int k = 0; k < DCTSIZE2; k++)
            if (info->coef_bits[i][k] != 0) return false;
    return true;
}

/* Data that ends inside a Huffman scan springs the trap. This finds an end between scans. */
static status check_scans(const jpeg_reader *reader, problem *why)
{
    const bool has_all = every_component_has_a_scan(&reader->info);
    if (!reader->trap.reached_end)
        return has_all ? STATUS_OK : refuse_damaged(why, "JPEG", "a colour component has no scan");
    /* An arithmetic decoder reads on in silence, so only the end marker shows a whole file. */
    if (!has_all || reader->info.arith_code || !progression_is_complete(&reader->info))
        return refuse_cut_off(why, "JPEG");
    return STATUS_OK;
}

/* In place. libjpeg gives CMYK as Adobe stores it, with 255 for no ink. */
static void cmyk_to_rgb(uint8_t *row, size_t width)
{
    for (size_t x = 0; x < width; x++) {
        const int black = row[4 * x + 3];
        for (size_t channel = 0; channel < 3; channel++)
            row[3 * x + channel] = (uint8_t)(black - ((255 - row[4 * x + channel]) * black >> 8));
    }
}

static void read_cmyk_rows(struct jpeg_decompress_struct *info, const row_sink *sink)
{
    JSAMPARRAY row =
        info->mem->alloc_sarray((j_common_ptr)info, JPOOL_IMAGE, 4 * info->output_width, 1);
    for (int y = 0; y < sink->height; y++) {
        jpeg_read_scanlines(info, row, 1);
        cmyk_to_rgb(*row, info->output_width);
        row_sink_put(sink, y, *row, 3);
    }
}

static void read_rows(struct jpeg_decompress_struct *info, const row_sink *sink)
{
    for (int y = 0; y < sink->height; y++) {
        JSAMPROW row = row_sink_row(sink, y);
        jpeg_read_scanlines(info, &row, 1);
        if (sink->survey) mask_survey_row(sink->survey, row, sink->width, 1, 1);
        row_sink_commit(sink, y);
    }
}

static status read_pixels(jpeg_reader *reader, const row_sink *sink, problem *why)
{
    struct jpeg_decompress_struct *info = &reader->info;
    if (setjmp(reader->trap.escape)) return why->code;
    const bool is_cmyk = info->out_color_space == JCS_CMYK;
    if (!is_cmyk) info->out_color_space = sink->channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_start_decompress(info); /* reads all scans, if there are several */
    if (check_scans(reader, why) != STATUS_OK) return why->code;
    if (is_cmyk)
        read_cmyk_rows(info, sink);
    else
        read_rows(info, sink);
    /* Whatever follows the last block of a lone Huffman scan is trailing data, and stays unread. */
    if (info->arith_code) jpeg_consume_input(info);
    return check_scans(reader, why);
}

status decode_jpeg(span file, const row_sink *sink, problem *why)
{
    jpeg_reader reader;
    status result = jpeg_reader_open(&reader, file, why);
    if (result == STATUS_OK) result = read_pixels(&reader, sink, why);
    jpeg_reader_close(&reader);
    return result == STATUS_DAMAGED_IMAGE ? blame_late_height(file, why) : result;
}
