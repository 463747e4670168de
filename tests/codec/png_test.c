#include "core/pixel_math.h"
#include "tests/codec/checks.h"

#include <png.h>
#include <zlib.h>

enum {
    IHDR_WIDTH = 16, /* offsets in the file */
    IHDR_CHECKSUM = 29,
    IEND_BYTES = 12
};

typedef struct png_kind {
    int colour_type, depth;
    bool interlaced;
    int orientation;
} png_kind;

static const png_kind kinds[] = {
    {.colour_type = PNG_COLOR_TYPE_GRAY, .depth = 8},
    {.colour_type = PNG_COLOR_TYPE_GRAY, .depth = 1},
    {.colour_type = PNG_COLOR_TYPE_GRAY, .depth = 2},
    {.colour_type = PNG_COLOR_TYPE_GRAY, .depth = 4},
    {.colour_type = PNG_COLOR_TYPE_GRAY, .depth = 16},
    {.colour_type = PNG_COLOR_TYPE_GRAY_ALPHA, .depth = 8},
    {.colour_type = PNG_COLOR_TYPE_GRAY_ALPHA, .depth = 16},
    {.colour_type = PNG_COLOR_TYPE_RGB, .depth = 8},
    {.colour_type = PNG_COLOR_TYPE_RGB, .depth = 16},
    {.colour_type = PNG_COLOR_TYPE_RGB_ALPHA, .depth = 8},
    {.colour_type = PNG_COLOR_TYPE_RGB_ALPHA, .depth = 16},
    {.colour_type = PNG_COLOR_TYPE_PALETTE, .depth = 1},
    {.colour_type = PNG_COLOR_TYPE_PALETTE, .depth = 2},
    {.colour_type = PNG_COLOR_TYPE_PALETTE, .depth = 4},
    {.colour_type = PNG_COLOR_TYPE_PALETTE, .depth = 8},
};

static void append(png_structp png, png_bytep bytes, size_t count)
{
    made_file *file = png_get_io_ptr(png);
    splice_file(file, file->size, 0, (span){bytes, count});
}

static png_color palette_entry(int index)
{
    return (png_color){(uint8_t)(7 * index + 3), (uint8_t)(255 - index), (uint8_t)(91 * index)};
}

/* Gamma and transparency are there to be ignored. */
static void add_chunks(png_structp png, png_infop info, const png_kind *kind)
{
    png_set_gAMA(png, info, 1.0);
    if (kind->orientation) {
        uint8_t exif[EXIF_BLOCK_BYTES];
        make_exif_block(kind->orientation, true, exif);
        png_set_eXIf_1(png, info, EXIF_BLOCK_BYTES - 6, exif + 6);
    }
    if (kind->colour_type == PNG_COLOR_TYPE_PALETTE) {
        png_color palette[256];
        for (int i = 0; i < 256; i++)
            palette[i] = palette_entry(i);
        png_set_PLTE(png, info, palette, 1 << kind->depth);
    }
    if (!(kind->colour_type & PNG_COLOR_MASK_ALPHA))
        png_set_tRNS(png, info, (png_const_bytep) "\0", 1, &(png_color_16){0});
}

/* The rows of `raw` are taken as the file's packed rows, so eight channels serve any kind. */
static made_file make_png(const png_kind *kind, const image *raw)
{
    made_file file = {0};
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    png_set_write_fn(png, &file, append, NULL);
    png_set_IHDR(png, info, raw->width, raw->height, kind->depth, kind->colour_type,
                 kind->interlaced, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    add_chunks(png, info, kind);
    png_write_info(png, info);
    for (int passes = png_set_interlace_handling(png); passes > 0; passes--)
        for (int y = 0; y < raw->height; y++)
            png_write_row(png, image_row(raw, y));
    png_write_end(png, NULL);
    png_destroy_write_struct(&png, &info);
    return file;
}

static made_file make_noise_png(const png_kind *kind, int width, int height)
{
    const image raw = noise_picture(width, height, 8, 3);
    const made_file file = make_png(kind, &raw);
    free(raw.pixels);
    return file;
}

static rgb colour_at(const png_kind *kind, const uint8_t *row, int x)
{
    const int bits = min_int(kind->depth, 8);
    const bool has_colour = kind->colour_type & PNG_COLOR_MASK_COLOR;
    const bool has_palette = kind->colour_type == PNG_COLOR_TYPE_PALETTE;
    const int samples =
        (has_colour && !has_palette ? 3 : 1) + !!(kind->colour_type & PNG_COLOR_MASK_ALPHA);
    const int bit = x * samples * kind->depth;
    const uint8_t *pixel = row + bit / 8;
    const int first = *pixel >> (8 - bits - bit % 8) & ((1 << bits) - 1);
    const png_color entry = palette_entry(first);
    if (has_palette) return (rgb){entry.red, entry.green, entry.blue};
    if (has_colour) return (rgb){first, pixel[kind->depth / 8], pixel[kind->depth / 4]};
    const int grey = first * 255 / ((1 << bits) - 1);
    return (rgb){grey, grey, grey};
}

static void check_kind(const png_kind *kind, int width, int height, int channels)
{
    const image raw = noise_picture(width, height, 8, 3);
    const image wanted = noise_picture(width, height, channels, 0);
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x++) {
            const rgb colour = colour_at(kind, image_row(&raw, y), x);
            const uint8_t pixel[] = {channels == 1 ? grey_of(colour) : colour.red, colour.green,
                                     colour.blue};
            memcpy(image_row(&wanted, y) + x * channels, pixel, (size_t)channels);
        }
    }
    const made_file file = make_png(kind, &raw);
    const decoded got = decode_upright(file_span(file), channels);
    ck_assert_msg(same_picture(&got.picture, &wanted), "%dx%dx%d, interlaced %d: %s", width, height,
                  channels, kind->interlaced, got.why.detail);
    free(got.picture.pixels);
    free(file.data);
    free(wanted.pixels);
    free(raw.pixels);
}

START_TEST(every_kind_gives_its_stored_samples)
{
    static const int sizes[][2] = {{1, 1}, {1, 9}, {9, 1}, {37, 22}, {30000, 2}};
    for (int variant = 0; variant < 4; variant++) {
        png_kind kind = kinds[_i];
        kind.interlaced = variant & 1;
        for (size_t i = 0; i < ARRAY_LEN(sizes); i++)
            check_kind(&kind, sizes[i][0], sizes[i][1], variant & 2 ? 3 : 1);
    }
}
END_TEST

/* Orientation 6 turns the picture a quarter clockwise. */
START_TEST(kept_samples_have_both_bytes_and_are_measured)
{
    const png_kind kind = {PNG_COLOR_TYPE_RGB_ALPHA, 16, _i, 6};
    const image raw = noise_picture(11, 70, 8, 3);
    const made_file file = make_png(&kind, &raw);
    sample_extent measured = {0};
    decode_settings settings = test_decode_settings(1, true);
    settings.keeps_samples = true;
    settings.measured = &measured;
    const decoded got = decode_with(file_span(file), &settings);
    ck_assert(got.picture.channels == 6 && got.header.white == UINT16_MAX);
    sample_extent wanted = {UINT16_MAX, 0};
    for (int y = 0; y < raw.height; y++) {
        for (int i = 0; i < 3 * raw.width; i++) {
            const uint8_t *stored = image_row(&raw, y) + i / 3 * 8 + i % 3 * 2;
            const uint16_t *row = (const uint16_t *)image_row(&got.picture, i / 3);
            const int sample = row[3 * (raw.height - 1 - y) + i % 3];
            ck_assert_int_eq(sample, stored[0] << 8 | stored[1]);
            wanted =
                (sample_extent){min_int(wanted.least, sample), max_int(wanted.greatest, sample)};
        }
    }
    ck_assert(measured.least == wanted.least && measured.greatest == wanted.greatest);
    free(got.picture.pixels);
    free(file.data);
    free(raw.pixels);
}
END_TEST

START_TEST(the_exif_chunk_turns_the_picture)
{
    const png_kind kind = {PNG_COLOR_TYPE_GRAY, 8, _i, 8};
    uint8_t stored[] = {1, 2, 3, 4, 5, 6};
    const made_file file = make_png(&kind, &(image){stored, 3, 3, 2, 1});
    const decoded got = decode_upright(file_span(file), 1);
    ck_assert(got.header.exif_orientation == 8 && got.header.width == 2);
    ck_assert_mem_eq(got.picture.pixels, "\3\6\2\5\1\4", 6);
    free(got.picture.pixels);
    free(file.data);
}
END_TEST

START_TEST(only_the_end_marker_may_be_missing)
{
    const made_file file = make_noise_png(&(png_kind){PNG_COLOR_TYPE_RGB, 8, _i, 0}, 9, 7);
    for (size_t size = 4; size < file.size - IEND_BYTES; size++)
        assert_start_refused(file, size, STATUS_DAMAGED_IMAGE, "cut off");
    ck_assert(decode_alike(file_span(file), (span){file.data, file.size - IEND_BYTES}, 3));
    free(file.data);
}
END_TEST

START_TEST(a_flipped_bit_in_the_pixels_is_damage)
{
    const made_file file = make_noise_png(&kinds[0], 20, 20);
    for (size_t back = 1; back <= 400; back++) {
        file.data[file.size - IEND_BYTES - back] ^= 4;
        assert_refused(file_span(file), STATUS_DAMAGED_IMAGE, "PNG");
        file.data[file.size - IEND_BYTES - back] ^= 4;
    }
    free(file.data);
}
END_TEST

static void claim_size(made_file file, uint32_t width, uint32_t height)
{
    png_save_uint_32(file.data + IHDR_WIDTH, width);
    png_save_uint_32(file.data + IHDR_WIDTH + 4, height);
    png_save_uint_32(file.data + IHDR_CHECKSUM, crc32(0, file.data + IHDR_WIDTH - 4, 17));
}

START_TEST(a_size_that_the_data_belies_is_refused)
{
    const made_file file = make_noise_png(&kinds[0], 500, 500);
    claim_size(file, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    assert_refused(file_span(file), STATUS_TOO_LARGE, "2147483647x2147483647 pixels");
    claim_size(file, MAX_IMAGE_SIDE + 1, 1);
    assert_refused(file_span(file), STATUS_TOO_LARGE, "65500");
    claim_size(file, 500, 501);
    assert_refused(file_span(file), STATUS_DAMAGED_IMAGE, "Not enough");
    claim_size(file, 500, 1);
    assert_refused(file_span(file), STATUS_DAMAGED_IMAGE, "far more data");
    free(file.data);
}
END_TEST

SUITE(codec_png)
{
    TCase *tests = suite_case(suite, "decoding");
    tcase_add_loop_test(tests, every_kind_gives_its_stored_samples, 0, ARRAY_LEN(kinds));
    tcase_add_loop_test(tests, kept_samples_have_both_bytes_and_are_measured, 0, 2);
    tcase_add_loop_test(tests, the_exif_chunk_turns_the_picture, 0, 2);
    tcase_add_loop_test(tests, only_the_end_marker_may_be_missing, 0, 2);
    tcase_add_test(tests, a_flipped_bit_in_the_pixels_is_damage);
    tcase_add_test(tests, a_size_that_the_data_belies_is_refused);
}
