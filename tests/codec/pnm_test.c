#include "tests/codec/checks.h"

static void assert_pixels(span file, int channels, span wanted)
{
    const made_file copy = copy_of(file);
    const decoded got = decode_upright(file_span(copy), channels);
    ck_assert_msg(got.why.code == STATUS_OK, "%.*s: %s", (int)file.size, file.data, got.why.detail);
    ck_assert_uint_eq(image_area(&got.picture) * channels, wanted.size);
    ck_assert_mem_eq(got.picture.pixels, wanted.data, wanted.size);
    free(got.picture.pixels);
    free(copy.data);
}

START_TEST(the_headers_spelling_changes_nothing)
{
    static const char *const headers[] = {
        "P5\n3 2\n255\n",
        "P5\n3 2\n255 ",
        "P5 3 2 255 ",
        "P5\r3 2\r255\r",
        "P5\r\n3 2\r\n255\r\n",
        "P5 3 2 255\r\n",
        "P5\n# made by 9 9 255\n#\n\n3\t2 # size\n255\n",
        "P5#a\r\n3#b\r\n2#c\r\n255#d\r\n",
        "P5 \n003  002 \n0255 \n",
        "P5\n3 2\n255 # white\n",
    };
    /* Samples that could be taken for more of the header. */
    static const char *const samples[] = {"abcdef", "\n\n\r\n\n\n", "  \n# 1", "#\r\n12\n",
                                          "\r\nabcd"};
    for (size_t i = 0; i < ARRAY_LEN(headers); i++) {
        for (size_t j = 0; j < ARRAY_LEN(samples); j++) {
            const span pixels = {(const uint8_t *)samples[j], 6};
            made_file file = copy_of((span){(const uint8_t *)headers[i], strlen(headers[i])});
            splice_file(&file, file.size, 0, pixels);
            assert_pixels(file_span(file), 1, pixels);
            free(file.data);
        }
    }
}
END_TEST

START_TEST(trailing_data_is_ignored)
{
    assert_pixels(LITERAL_SPAN("P5\n2 1\n255\n\nb\n"), 1, LITERAL_SPAN("\nb"));
    assert_pixels(LITERAL_SPAN("P5\r\n2 1\r\n255\r\nab\r\n"), 1, LITERAL_SPAN("ab"));
    assert_pixels(LITERAL_SPAN("P5 \n2 1 \n255 \nab "), 1, LITERAL_SPAN("ab"));
    assert_pixels(LITERAL_SPAN("P5\n2 1\n255\nabP5\n2 1\n255\ncd"), 1, LITERAL_SPAN("ab"));
}
END_TEST

START_TEST(maxval_is_white)
{
    assert_pixels(LITERAL_SPAN("P5 2 1 1\n\0\1"), 1, LITERAL_SPAN("\0\xFF"));
    assert_pixels(LITERAL_SPAN("P5 3 1 100\n\1\x32\x64"), 1, LITERAL_SPAN("\3\x80\xFF"));
    assert_pixels(LITERAL_SPAN("P5 2 1 1023\n\1\7\3\xFF"), 1, LITERAL_SPAN("\x41\xFF"));
    assert_pixels(LITERAL_SPAN("P5 2 1 65535\n\x12\xFF\xFF\xFF"), 1, LITERAL_SPAN("\x12\xFF"));
}
END_TEST

START_TEST(channels_are_converted)
{
    assert_pixels(LITERAL_SPAN("P5 2 1 255\nab"), 3, LITERAL_SPAN("aaabbb"));
    assert_pixels(LITERAL_SPAN("P6 2 1 255\n\xFF\0\0\0\0\xFF"), 1, LITERAL_SPAN("\x4C\x1D"));
    assert_pixels(LITERAL_SPAN("P6 1 1 65535\na1b2c3"), 3, LITERAL_SPAN("abc"));
}
END_TEST

START_TEST(faults_are_named)
{
    const status damaged = STATUS_DAMAGED_IMAGE;
    assert_refused(LITERAL_SPAN("P5 0 1 255\na"), damaged, "width");
    assert_refused(LITERAL_SPAN("P5 -1 1 255\na"), damaged, "width");
    assert_refused(LITERAL_SPAN("P5 1.0 1 255\na"), damaged, "whole numbers");
    assert_refused(LITERAL_SPAN("P5 1 1 65536\naa"), damaged, "maxval");
    assert_refused(LITERAL_SPAN("P5 1 1 1023\n\xFF\3"), damaged, "above maxval");
    assert_refused(LITERAL_SPAN("P5 4294967297 99999999999999999999 255\na"), STATUS_TOO_LARGE,
                   "pixels");
    const made_file file = copy_of(LITERAL_SPAN("P5\r\n# c\r\n2 2\r\n255\r\nabcd"));
    for (size_t size = 3; size < file.size; size++)
        assert_start_refused(file, size, damaged, "cut off");
    free(file.data);
}
END_TEST

static image in_place(span file)
{
    const decode_settings settings = test_decode_settings(1, true);
    image_header header;
    problem why;
    ck_assert_int_eq(image_probe(file, &settings, &header, NULL, &why), STATUS_OK);
    return header.in_place;
}

START_TEST(only_whole_files_of_bytes_are_read_in_place)
{
    const span colour = LITERAL_SPAN("P6\r\n1 2\r\n255\r\nabcdef\n");
    const image pixels = in_place(colour);
    ck_assert_ptr_eq(pixels.pixels, colour.data + colour.size - 7);
    ck_assert(pixels.width == 1 && pixels.height == 2 && pixels.channels == 3);
    ck_assert_int_eq(pixels.stride, 3);
    ck_assert_ptr_nonnull(in_place(LITERAL_SPAN("P5 2 1 255 ab")).pixels);
    ck_assert_ptr_null(in_place(LITERAL_SPAN("P5 2 1 255 a")).pixels);
    ck_assert_ptr_null(in_place(LITERAL_SPAN("P5 2 1 127 ab")).pixels);
    ck_assert_ptr_null(in_place(LITERAL_SPAN("P5 2 1 65535 abcd")).pixels);
}
END_TEST

SUITE(codec_pnm)
{
    TCase *tests = suite_case(suite, "decoding");
    tcase_add_test(tests, the_headers_spelling_changes_nothing);
    tcase_add_test(tests, trailing_data_is_ignored);
    tcase_add_test(tests, maxval_is_white);
    tcase_add_test(tests, channels_are_converted);
    tcase_add_test(tests, faults_are_named);
    tcase_add_test(tests, only_whole_files_of_bytes_are_read_in_place);
}
