#include "codec/formats.h"
#include "codec/png_trap.h"
#include "codec/refusals.h"

#include <zlib.h>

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
    png_set_IHDR(png, info, (png_uint_32)picture->width, (png_uint_32)picture->height, 8,
                 picture->channels == 1 ? PNG_COLOR_TYPE_GRAY : PNG_COLOR_TYPE_RGB,
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    /* Photos have few repeats, so a search for them would take most of the time and save little. */
    png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_SUB);
    png_set_compression_strategy(png, Z_RLE);
    png_write_info(png, info);
    for (int y = 0; y < picture->height; y++) {
        escape_png_if_cancelled(png);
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
