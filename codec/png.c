/* PNG through libpng. Samples are taken as stored, as OpenCV takes them: gamma, colour profiles and
 * alpha are ignored. Unless samples are kept, 16 bits keep their high byte. */
#include "codec/exif.h"
#include "codec/formats.h"
#include "codec/wide_samples.h"

#include <png.h>
#include <stdlib.h>
#include <zlib.h>

/* Turns libpng's errors into a problem, and keeps its warnings off stderr. */
typedef struct png_trap {
    problem *why; /* filled when png_jmpbuf() is taken */
    bool allocation_failed;
} png_trap;

static void escape(png_structp png, png_const_charp cause)
{
    const png_trap *trap = png_get_error_ptr(png);
    if (trap->allocation_failed)
        refuse_no_memory(trap->why);
    else
        refuse_damaged(trap->why, "PNG", cause);
    png_longjmp(png, 1);
}

static void escape_if_cancelled(png_structp png)
{
    const png_trap *trap = png_get_error_ptr(png);
    if (check_cancelled(trap->why)) png_longjmp(png, 1);
}

static void ignore_warning(png_structp png, png_const_charp text)
{
    (void)png;
    (void)text;
}

static png_voidp allocate(png_structp png, png_alloc_size_t size)
{
    void *memory = malloc(size);
    if (!memory) ((png_trap *)png_get_mem_ptr(png))->allocation_failed = true;
    return memory;
}

/* libpng's own limit on a side would report a large image as a damaged one. */
static png_structp without_side_limit(png_structp png)
{
    if (png) png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    return png;
}

/* Both return NULL if there is no memory. `trap` must outlive the result. */
static png_structp create_png_reader(png_trap *trap)
{
    return without_side_limit(png_create_read_struct_2(PNG_LIBPNG_VER_STRING, trap, escape,
                                                       ignore_warning, trap, allocate, NULL));
}

static png_structp create_png_writer(png_trap *trap)
{
    return without_side_limit(png_create_write_struct_2(PNG_LIBPNG_VER_STRING, trap, escape,
                                                        ignore_warning, trap, allocate, NULL));
}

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
    size_t row_input_left; /* the bytes that libpng may take for the row in hand */
    uint8_t *rows;
} png_reader;

static void take_bytes(png_structp png, png_bytep out, size_t count)
{
    png_reader *reader = png_get_io_ptr(png);
    escape_if_cancelled(png);
    if (count > reader->rest.size) {
        refuse_cut_off(reader->trap.why, "PNG");
        png_longjmp(png, 1);
    }
    if (count > reader->row_input_left) png_error(png, "far more data than its pixels need");
    memcpy(out, reader->rest.data, count);
    reader->rest = span_after(reader->rest, count);
    reader->row_input_left -= count;
}

/* Reads up to the pixels. Close the reader whether or not this fails. */
static status open_reader(png_reader *reader, span file, bool wants_exif, problem *why)
{
    *reader = (png_reader){.trap = {.why = why}, .rest = file, .row_input_left = SIZE_MAX};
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

static int sample_bytes(const png_reader *reader)
{
    return png_get_bit_depth(reader->png, reader->info) == 16 ? 2 : 1;
}

/* The passes of an interlaced file build on each other, so all of its rows are held. */
static size_t held_rows(const png_reader *reader)
{
    const bool interlaced = png_get_interlace_type(reader->png, reader->info) != PNG_INTERLACE_NONE;
    return interlaced ? png_get_image_height(reader->png, reader->info) : 1;
}

static status fill_header(const png_reader *reader, image_header *header, problem *why)
{
    header->width = (int)png_get_image_width(reader->png, reader->info);
    header->height = (int)png_get_image_height(reader->png, reader->info);
    const int pixel_bytes = colour_channels(reader) * sample_bytes(reader);
    if (header->settings.keeps_samples) header->pixel_bytes = pixel_bytes;
    if (sample_bytes(reader) == 2) header->white = UINT16_MAX;
    const int held_bytes = pixel_bytes + (header->settings.as_mask ? sample_bytes(reader) : 0);
    /* libpng keeps two rows of its own. */
    const size_t column_bytes = (size_t)2 * MAX_PIXEL_BYTES + held_rows(reader) * held_bytes;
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
    if (result == STATUS_OK) result = fill_header(&reader, header, why);
    close_reader(&reader);
    return result;
}

/* Converts a row of 16-bit samples in place, and returns its new size. */
static size_t convert_wide_row(const decode_settings *settings, uint8_t *row, size_t count)
{
    if (settings->measured) wide_samples_measure(row, count, settings->measured);
    if (settings->keeps_samples) {
        wide_samples_to_host_order(row, count, row);
        return 2 * count;
    }
    wide_samples_to_high_bytes(row, count, row);
    return count;
}

static void read_rows(png_reader *reader, const decode_settings *settings, const row_sink *sink)
{
    const size_t stored_row_bytes = png_get_rowbytes(reader->png, reader->info);
    png_set_expand(reader->png);
    if (!sink->as_mask) png_set_strip_alpha(reader->png);
    const int passes = png_set_interlace_handling(reader->png);
    png_read_update_info(reader->png, reader->info);

    const size_t row_bytes = png_get_rowbytes(reader->png, reader->info);
    const size_t row_count = held_rows(reader);
    const bool converts = sample_bytes(reader) == 2 && !sink->as_mask;
    reader->rows = png_malloc(reader->png, row_bytes * row_count);
    for (int pass = 1; pass <= passes; pass++) {
        for (int y = 0; y < sink->height; y++) {
            escape_if_cancelled(reader->png);
            uint8_t *row = reader->rows + y % row_count * row_bytes;
            /* After the last row libpng inflates all that is left, which could take minutes. */
            reader->row_input_left = 2 * stored_row_bytes + ROW_INPUT_SLACK;
            png_read_row(reader->png, row, NULL);
            if (pass < passes) continue;
            const size_t bytes =
                converts ? convert_wide_row(settings, row, row_bytes / 2) : row_bytes;
            const int pixel_bytes = (int)(bytes / sink->width);
            if (sink->as_mask)
                row_sink_put_mask(sink, y, row, pixel_bytes,
                                  colour_channels(reader) * sample_bytes(reader));
            else
                row_sink_put(sink, y, row, pixel_bytes);
        }
    }
}

/* The last row ends with its chunk's checksum. What follows, end marker included, stays unread. */
static status read_pixels(png_reader *reader, const decode_settings *settings, const row_sink *sink,
                          problem *why)
{
    if (setjmp(png_jmpbuf(reader->png))) return why->code;
    read_rows(reader, settings, sink);
    return STATUS_OK;
}

status decode_png(const image_header *header, const row_sink *sink, problem *why)
{
    png_reader reader;
    status result = open_reader(&reader, header->file, false, why);
    if (result == STATUS_OK) result = read_pixels(&reader, &header->settings, sink, why);
    close_reader(&reader);
    return result;
}

static void put_bytes(png_structp png, png_bytep bytes, size_t count)
{
    if (output_append(png_get_io_ptr(png), bytes, count)) return;
    const png_trap *trap = png_get_error_ptr(png);
    refuse_full_output(trap->why);
    png_longjmp(png, 1);
}

static void flush_nothing(png_structp png)
{
    (void)png;
}

static void write_rows(png_structp png, png_infop info, const image *picture)
{
    png_set_IHDR(png, info, (png_uint_32)picture->width, (png_uint_32)picture->height,
                 picture->channels == 2 ? 16 : 8,
                 picture->channels == 3 ? PNG_COLOR_TYPE_RGB : PNG_COLOR_TYPE_GRAY,
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    /* Photos have few repeats, so a search for them would take most of the time and save little. */
    png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_SUB);
    png_set_compression_strategy(png, Z_RLE);
    png_write_info(png, info);
    for (int y = 0; y < picture->height; y++) {
        escape_if_cancelled(png);
        png_write_row(png, image_row(picture, y));
    }
    png_write_end(png, NULL);
}

static status write_picture(png_structp png, png_infop info, const image *picture, problem *why)
{
    if (setjmp(png_jmpbuf(png))) return why->code;
    write_rows(png, info, picture);
    return STATUS_OK;
}

status encode_png(const image *picture, output_buffer *out, problem *why)
{
    png_trap trap = {.why = why};
    png_structp png = create_png_writer(&trap);
    png_infop info = png_create_info_struct(png);
    png_set_write_fn(png, out, put_bytes, flush_nothing);
    const status result = info ? write_picture(png, info, picture, why) : refuse_no_memory(why);
    png_destroy_write_struct(&png, &info);
    return result;
}
