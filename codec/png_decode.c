/* PNG to pixels through libpng. Samples are taken as stored, as OpenCV takes them: gamma, colour
 * profiles and alpha are ignored, and 16 bits keep their high byte. */
#include "codec/exif.h"
#include "codec/formats.h"
#include "codec/png_trap.h"
#include "codec/refusals.h"

#include <stdlib.h>

enum {
    FIXED_BYTES = 128 * 1024, /* zlib's window, and libpng's tables and input buffer */
    MAX_PIXEL_BYTES = 8,      /* 16-bit RGBA */
    ROW_INPUT_SLACK = 128 * 1024
};

typedef struct png_reader {
    png_structp png;
    png_infop info;
    png_trap trap;
    span rest;
    size_t allowance; /* the bytes that libpng may take for the row in hand */
    uint8_t *rows;
} png_reader;

static void take_bytes(png_structp png, png_bytep out, size_t count)
{
    png_reader *reader = png_get_io_ptr(png);
    escape_png_if_cancelled(png);
    if (count > reader->rest.size) {
        refuse_cut_off(reader->trap.why, "PNG");
        png_longjmp(png, 1);
    }
    if (count > reader->allowance) png_error(png, "far more data than its pixels need");
    memcpy(out, reader->rest.data, count);
    reader->rest = span_after(reader->rest, count);
    reader->allowance -= count;
}

/* Reads up to the pixels. Close the reader whether or not this fails. */
static status open_reader(png_reader *reader, span file, bool wants_exif, problem *why)
{
    *reader = (png_reader){.trap = {.why = why}, .rest = file, .allowance = SIZE_MAX};
    reader->png = create_png_reader(&reader->trap);
    reader->info = png_create_info_struct(reader->png);
    if (!reader->info) return refuse_no_memory(why);
    if (setjmp(png_jmpbuf(reader->png))) return why->code;
    png_set_read_fn(reader->png, reader, take_bytes);
    /* Text and profiles would be inflated and kept, at any size. */
    png_set_keep_unknown_chunks(reader->png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    if (wants_exif)
        png_set_keep_unknown_chunks(reader->png, PNG_HANDLE_CHUNK_AS_DEFAULT,
                                    (png_const_bytep) "eXIf", 1);
    png_read_info(reader->png, reader->info);
    return reader->trap.allocation_failed ? refuse_no_memory(why) : STATUS_OK;
}

static void close_reader(png_reader *reader)
{
    png_destroy_read_struct(&reader->png, &reader->info, NULL);
    free(reader->rows);
}

static int colour_channels(const png_reader *reader)
{
    return png_get_color_type(reader->png, reader->info) & PNG_COLOR_MASK_COLOR ? 3 : 1;
}

/* The passes of an interlaced file build on each other, so all of its rows are held. */
static size_t held_rows(const png_reader *reader)
{
    const bool interlaced = png_get_interlace_type(reader->png, reader->info) != PNG_INTERLACE_NONE;
    return interlaced ? png_get_image_height(reader->png, reader->info) : 1;
}

static status describe(const png_reader *reader, image_header *header, problem *why)
{
    header->width = (int)png_get_image_width(reader->png, reader->info);
    header->height = (int)png_get_image_height(reader->png, reader->info);
    const int sample_bytes = header->settings.as_mask ? 2 : 1;
    /* libpng keeps two rows of its own. */
    const size_t column_bytes =
        (size_t)2 * MAX_PIXEL_BYTES + held_rows(reader) * colour_channels(reader) * sample_bytes;
    header->working_bytes = FIXED_BYTES + column_bytes * header->width;

    png_bytep exif = NULL;
    png_uint_32 exif_size = 0;
    if (!png_get_eXIf_1(reader->png, reader->info, &exif_size, &exif)) return STATUS_OK;
    return read_bare_exif_orientation((span){exif, exif_size}, &header->exif_orientation, why);
}

status probe_png(image_header *header, problem *why)
{
    png_reader reader;
    status result = open_reader(&reader, header->file, true, why);
    if (result == STATUS_OK) result = describe(&reader, header, why);
    close_reader(&reader);
    return result;
}

static void read_rows(png_reader *reader, const row_sink *sink)
{
    const size_t stored_row_bytes = png_get_rowbytes(reader->png, reader->info);
    png_set_expand(reader->png);
    if (!sink->as_mask) png_set_strip_16(reader->png);
    png_set_strip_alpha(reader->png);
    const int passes = png_set_interlace_handling(reader->png);
    png_read_update_info(reader->png, reader->info);

    const size_t row_bytes = png_get_rowbytes(reader->png, reader->info);
    const size_t row_count = held_rows(reader);
    reader->rows = png_malloc(reader->png, row_bytes * row_count);
    for (int pass = 1; pass <= passes; pass++) {
        for (int y = 0; y < sink->height; y++) {
            escape_png_if_cancelled(reader->png);
            uint8_t *row = reader->rows + y % row_count * row_bytes;
            /* After the last row libpng inflates all that is left, which could take minutes. */
            reader->allowance = 2 * stored_row_bytes + ROW_INPUT_SLACK;
            png_read_row(reader->png, row, NULL);
            if (pass == passes) row_sink_put(sink, y, row, (int)(row_bytes / sink->width));
        }
    }
}

/* The last row ends with its chunk's checksum. What follows, end marker included, stays unread. */
static status read_pixels(png_reader *reader, const row_sink *sink, problem *why)
{
    if (setjmp(png_jmpbuf(reader->png))) return why->code;
    read_rows(reader, sink);
    return STATUS_OK;
}

status decode_png(span file, const row_sink *sink, problem *why)
{
    png_reader reader;
    status result = open_reader(&reader, file, false, why);
    if (result == STATUS_OK) result = read_pixels(&reader, sink, why);
    close_reader(&reader);
    return result;
}
