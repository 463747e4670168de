/* Decoders and encoders stop at any row. The sanitizer build shows that they leak nothing. */
#include "codec/encode.h"
#include "tests/cancel/polls.h"
#include "tests/codec/checks.h"

#include <png.h>

enum {
    WIDTH = 24,
    HEIGHT = 40,
    CAPACITY = 16384,
    ADAM7_PASSES = 7
};

static uint8_t pixels[HEIGHT][3 * WIDTH];
static const image picture = {pixels[0], sizeof pixels[0], WIDTH, HEIGHT, 3};
static uint8_t encoded[CAPACITY];
static span file = {encoded, 0};

static status decode(const void *context)
{
    return decode_status(*(const span *)context, NULL);
}

static status encode(const void *format)
{
    problem why;
    return image_encode(*(const image_format *)format, &picture, encoded, CAPACITY, &file.size,
                        &why);
}

START_TEST(each_format_stops_at_any_row)
{
    const image_format format = (image_format)_i;
    ck_assert_int_ge(cancel_at_every_poll(encode, &format), HEIGHT);
    ck_assert_int_ge(cancel_at_every_poll(decode, &file), HEIGHT);
}
END_TEST

START_TEST(a_jpeg_stops_in_any_scan)
{
    const int scans = 10; /* of libjpeg's script for colour */
    const int height = 640;
    const int block_rows = height / 8;
    const made_file made = make_jpeg(&(jpeg_recipe){
        .width = 8, .height = height, .colour = JPEG_444, .progressive = true, .arithmetic = _i});
    const span bytes = file_span(made);
    ck_assert_int_ge(cancel_at_every_poll(decode, &bytes), height + scans * block_rows);
    free(made.data);
}
END_TEST

START_TEST(a_jpeg_stops_in_padding_before_or_between_scans)
{
    static const uint8_t padding[1 << 20];
    made_file made = make_jpeg(&(jpeg_recipe){.width = 8, .height = 8, .progressive = true});
    span bytes = file_span(made);
    const int unpadded = cancel_at_every_poll(decode, &bytes);
    splice_file(&made, find_jpeg_segment(made, MARKER_SOS, _i).start, 0,
                (span){padding, sizeof padding});
    bytes = file_span(made);
    ck_assert_int_ge(cancel_at_every_poll(decode, &bytes), unpadded + 50);
    free(made.data);
}
END_TEST

static void append(png_structp png, png_bytep bytes, size_t count)
{
    (void)png;
    memcpy(encoded + file.size, bytes, count);
    file.size += count;
}

START_TEST(an_interlaced_png_stops_in_any_pass)
{
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    file.size = 0;
    png_set_write_fn(png, NULL, append, NULL);
    png_set_IHDR(png, info, WIDTH, HEIGHT, 8, PNG_COLOR_TYPE_RGB, PNG_INTERLACE_ADAM7, 0, 0);
    png_bytep rows[HEIGHT];
    for (int y = 0; y < HEIGHT; y++)
        rows[y] = pixels[y];
    png_set_rows(png, info, rows);
    png_write_png(png, info, PNG_TRANSFORM_IDENTITY, NULL);
    png_destroy_write_struct(&png, &info);
    ck_assert_int_ge(cancel_at_every_poll(decode, &file), ADAM7_PASSES * HEIGHT);
}
END_TEST

START_TEST(a_pgm_stops_while_its_samples_are_scaled)
{
    const span deep = LITERAL_SPAN("P5 1 8 65535\naabbccddeeffgghh");
    ck_assert_int_ge(cancel_at_every_poll(decode, &deep), 8);
}
END_TEST

SUITE(cancel_codec)
{
    TCase *tests = suite_case(suite, "polls");
    tcase_add_loop_test(tests, each_format_stops_at_any_row, IMAGE_JPEG, IMAGE_PNM + 1);
    tcase_add_loop_test(tests, a_jpeg_stops_in_any_scan, 0, 2);
    tcase_add_loop_test(tests, a_jpeg_stops_in_padding_before_or_between_scans, 0, 2);
    tcase_add_test(tests, an_interlaced_png_stops_in_any_pass);
    tcase_add_test(tests, a_pgm_stops_while_its_samples_are_scaled);
}
