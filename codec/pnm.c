/* Binary PGM (P5) and PPM (P6): a text header of width, height and maxval, then the samples. */
#include "codec/formats.h"
#include "codec/wide_samples.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_HEADER_BYTES = 1 << 20,
    MAX_DIGITS_VALUE = 99999999
};

typedef struct pnm_file {
    const char *name;
    int width, height, channels, maxval;
    size_t row_bytes;
    span samples;
} pnm_file;

static bool is_wide(const pnm_file *pnm)
{
    return pnm->maxval > UINT8_MAX;
}

static bool starts_with_digit(span text)
{
    return text.size > 0 && *text.data >= '0' && *text.data <= '9';
}

static bool starts_with_line_end(span text)
{
    return text.size > 0 && (*text.data == '\n' || *text.data == '\r');
}

/* Passes spaces and a comment, up to the end of the line. */
static span skip_in_line(span text)
{
    bool in_comment = false;
    for (; text.size > 0 && !starts_with_line_end(text); text = span_after(text, 1)) {
        in_comment |= *text.data == '#';
        if (!in_comment && !is_blank(*text.data)) break;
    }
    return text;
}

/* Returns 0 unless there is a number that ends at a space or a comment. */
static int take_number(span *text)
{
    for (*text = skip_in_line(*text); starts_with_line_end(*text);)
        *text = skip_in_line(span_after(*text, 1));
    int value = 0;
    for (; starts_with_digit(*text); *text = span_after(*text, 1))
        value = min_int(10 * value + (*text->data - '0'), MAX_DIGITS_VALUE);
    return text->size > 0 && (is_blank(*text->data) || *text->data == '#') ? value : 0;
}

/* The format puts one space between maxval and the samples, which may themselves look like spaces.
 * Writers also end that line with CRLF, blanks or a comment. Those are passed where the header's
 * other lines or the file's length show that they are not samples. */
static span find_samples(span header, span rest, size_t sample_bytes)
{
    const span line_end = skip_in_line(rest);
    const bool crlf = span_starts_with(line_end, LITERAL_SPAN("\r\n"));
    const span next_line = span_after(line_end, crlf ? 2 : 1);
    const span after_one_space = span_after(rest, 1);
    if (*rest.data == '#') return next_line;
    if (!starts_with_line_end(line_end)) return after_one_space;
    const bool has_lines = memchr(header.data, '\n', header.size) != NULL;
    if (has_lines && crlf && line_end.data == rest.data) return next_line;
    if (after_one_space.size == sample_bytes) return after_one_space;
    return has_lines || next_line.size == sample_bytes ? next_line : after_one_space;
}

static status parse(span file, pnm_file *out, problem *why)
{
    const bool is_grey = file.data[1] == '5';
    *out = (pnm_file){.name = is_grey ? "PGM" : "PPM", .channels = is_grey ? 1 : 3};
    span text = span_after((span){file.data, min_size(file.size, MAX_HEADER_BYTES)}, 2);
    out->width = take_number(&text);
    out->height = take_number(&text);
    out->maxval = take_number(&text);
    const span header = {file.data, (size_t)(text.data - file.data)};
    if (out->width == 0 || out->height == 0 || out->maxval == 0 || out->maxval > UINT16_MAX) {
        if (header.size == file.size)
            refuse_cut_off(why, out->name);
        else
            refuse_damaged(why, out->name,
                           "its header needs a width, a height and a maxval of 1 to 65535, "
                           "as whole numbers");
        return STATUS_DAMAGED_IMAGE;
    }
    out->row_bytes = (size_t)out->width * out->channels * (is_wide(out) ? 2 : 1);
    out->samples =
        find_samples(header, span_after(file, header.size), out->row_bytes * out->height);
    return STATUS_OK;
}

/* One converted row, and a table of every sample's 8-bit value. */
static size_t conversion_bytes(const pnm_file *pnm)
{
    if (pnm->maxval == UINT8_MAX) return 0;
    return pnm->row_bytes + (size_t)pnm->maxval + 1;
}

static bool is_whole(const pnm_file *pnm)
{
    return pnm->samples.size >= pnm->row_bytes * pnm->height;
}

status probe_pnm(image_header *header, problem *why)
{
    pnm_file pnm;
    const status result = parse(header->file, &pnm, why);
    header->width = pnm.width;
    header->height = pnm.height;
    header->white = pnm.maxval;
    if (header->settings.keeps_samples)
        header->pixel_bytes = pnm.channels * (is_wide(&pnm) ? 2 : 1);
    header->working_bytes = conversion_bytes(&pnm);
    if (result == STATUS_OK && pnm.maxval == UINT8_MAX && is_whole(&pnm))
        header->in_place = (image){.pixels = (uint8_t *)pnm.samples.data,
                                   .stride = (ptrdiff_t)pnm.row_bytes,
                                   .width = pnm.width,
                                   .height = pnm.height,
                                   .channels = pnm.channels};
    return result;
}

/* Both rules make maxval white. Deep samples keep their high bits, as a 16-bit PNG's do. */
static uint8_t to_8_bits(int sample, int maxval)
{
    if (maxval > UINT8_MAX) return (uint8_t)(256 * sample / (maxval + 1));
    return (uint8_t)((255 * sample + maxval / 2) / maxval);
}

/* Returns false if a sample is above maxval. */
static bool measure_row(const pnm_file *pnm, const uint8_t *row, sample_extent *extent)
{
    if (is_wide(pnm))
        wide_samples_measure(row, pnm->row_bytes / 2, extent);
    else
        for (size_t i = 0; i < pnm->row_bytes; i++)
            extent->greatest = max_int(extent->greatest, row[i]);
    return extent->greatest <= pnm->maxval;
}

/* With no table, the samples keep their values. Returns the size of a pixel. */
static int convert_row(const pnm_file *pnm, const uint8_t *table, const uint8_t *from, uint8_t *to)
{
    const size_t count = (size_t)pnm->width * pnm->channels;
    if (!table && is_wide(pnm)) {
        wide_samples_to_host_order(from, count, to);
        return 2 * pnm->channels;
    }
    if (is_wide(pnm))
        for (size_t i = 0; i < count; i++)
            to[i] = table[from[2 * i] << 8 | from[2 * i + 1]];
    else
        for (size_t i = 0; i < count; i++)
            to[i] = table ? table[from[i]] : from[i];
    return pnm->channels;
}

static status put_converted_rows(const pnm_file *pnm, const decode_settings *settings,
                                 const row_sink *sink, problem *why)
{
    uint8_t *row = malloc(conversion_bytes(pnm));
    if (!row) return refuse_no_memory(why);
    uint8_t *table = settings->keeps_samples ? NULL : row + pnm->row_bytes;
    for (int sample = 0; table && sample <= pnm->maxval; sample++)
        table[sample] = to_8_bits(sample, pnm->maxval);
    sample_extent extent = {UINT16_MAX, 0};
    const uint8_t *from = pnm->samples.data;
    for (int y = 0; y < pnm->height && !cancelled() && measure_row(pnm, from, &extent);
         y++, from += pnm->row_bytes)
        row_sink_put(sink, y, row, convert_row(pnm, table, from, row));
    free(row);
    if (settings->measured && is_wide(pnm)) *settings->measured = extent;
    if (extent.greatest <= pnm->maxval) return check_cancelled(why);
    return refuse_damaged(why, pnm->name,
                          "a sample is above maxval; two-byte samples have the high byte first");
}

status decode_pnm(const image_header *header, const row_sink *sink, problem *why)
{
    pnm_file pnm;
    const status result = parse(header->file, &pnm, why);
    if (result != STATUS_OK) return result;
    if (!is_whole(&pnm)) return refuse_cut_off(why, pnm.name);
    if (pnm.maxval != UINT8_MAX && !sink->as_mask)
        return put_converted_rows(&pnm, &header->settings, sink, why);
    for (int y = 0; y < pnm.height && !cancelled(); y++)
        row_sink_put(sink, y, pnm.samples.data + y * pnm.row_bytes,
                     (int)(pnm.row_bytes / pnm.width));
    return check_cancelled(why);
}

status encode_pnm(const image *picture, output_buffer *out, problem *why)
{
    char header[64];
    const int length = snprintf(header, sizeof header, "P%d\n%d %d\n255\n",
                                picture->channels == 1 ? 5 : 6, picture->width, picture->height);
    const size_t row_bytes = (size_t)picture->width * picture->channels;
    bool fits = output_append(out, header, (size_t)length);
    for (int y = 0; fits && y < picture->height && !cancelled(); y++)
        fits = output_append(out, image_row(picture, y), row_bytes);
    return fits ? check_cancelled(why) : refuse_full_output(why);
}
