/* JPEGs that must be refused, and with which words. */
#include "tests/codec/checks.h"

static const jpeg_recipe kinds[] = {
    {.width = 40, .height = 24},
    {.width = 40, .height = 24, .restart_interval = 1, .orientation = 5},
    {.width = 40, .height = 24, .colour = JPEG_GREY, .tables = JPEG_MISSING_TABLES},
    {.width = 40, .height = 24, .colour = JPEG_YCCK},
    {.width = 40, .height = 24, .progressive = true},
    {.width = 40, .height = 24, .scan_per_component = true},
    {.width = 40, .height = 24, .arithmetic = true},
    {.width = 40, .height = 24, .arithmetic = true, .progressive = true},
};

START_TEST(a_cut_at_any_byte_is_refused)
{
    const made_file file = make_jpeg(&kinds[_i]);
    const size_t needed = kinds[_i].arithmetic ? file.size : file.size - 2;
    for (size_t size = 2; size < needed; size++)
        assert_start_refused(file, size, STATUS_DAMAGED_IMAGE, "cut off");
    free(file.data);
}
END_TEST

static void assert_change_refused(const jpeg_recipe *recipe, int marker, size_t offset, span bytes,
                                  status code, const char *expected)
{
    made_file file = make_jpeg(recipe);
    splice_file(&file, find_jpeg_segment(file, marker, 0).start + offset, bytes.size, bytes);
    assert_refused(file_span(file), code, expected);
    free(file.data);
}

START_TEST(damage_in_a_scan_is_named)
{
    const status damaged = STATUS_DAMAGED_IMAGE;
    assert_change_refused(&kinds[0], MARKER_SOS, 40, LITERAL_SPAN("\xFF\xD9"), damaged,
                          "premature");
    assert_change_refused(&kinds[1], MARKER_RST0, 1, LITERAL_SPAN("\xD3"), damaged, "RST0");
    assert_change_refused(&kinds[1], MARKER_SOS, 14, LITERAL_SPAN("\xFF\0\xFF\0\xFF\0"), damaged,
                          "Huffman code");
}
END_TEST

START_TEST(a_component_without_a_scan_is_damage)
{
    made_file file = make_jpeg(&kinds[5]);
    const size_t last_scan = find_jpeg_segment(file, MARKER_SOS, 2).start;
    splice_file(&file, last_scan, file.size - 2 - last_scan, (span){0});
    assert_refused(file_span(file), STATUS_DAMAGED_IMAGE, "no scan");
    free(file.data);
}
END_TEST

static void assert_frame_refused(size_t offset, span bytes, status code, const char *expected)
{
    assert_change_refused(&kinds[0], MARKER_SOF0, offset, bytes, code, expected);
}

START_TEST(frames_past_our_means_are_named)
{
    assert_frame_refused(1, LITERAL_SPAN("\xC1\0\x11\x0C"), STATUS_UNSUPPORTED_IMAGE, "12-bit");
    assert_frame_refused(5, LITERAL_SPAN("\xFD\xE8\xFD\xE8"), STATUS_TOO_LARGE, "65000x65000");
    assert_frame_refused(5, LITERAL_SPAN("\0\x01\xFF\xFF"), STATUS_TOO_LARGE, "65500 pixels");
    assert_frame_refused(5, LITERAL_SPAN("\0\x01\0\0"), STATUS_DAMAGED_IMAGE, "Empty");
}
END_TEST

START_TEST(other_coding_processes_are_named)
{
    static const struct {
        const char *markers, *name;
    } processes[] = {{"\xC3\xCB", "lossless"},
                     {"\xC5\xC6\xC7\xCD\xCE\xCF\xDE", "hierarchical"},
                     {"\xF7\xF9", "JPEG-LS"}};
    for (size_t i = 0; i < ARRAY_LEN(processes); i++)
        for (const char *marker = processes[i].markers; *marker; marker++)
            assert_frame_refused(1, (span){(const uint8_t *)marker, 1}, STATUS_UNSUPPORTED_IMAGE,
                                 processes[i].name);
    assert_frame_refused(1, LITERAL_SPAN("\xF7\0\x12"), STATUS_DAMAGED_IMAGE, "marker");
}
END_TEST

START_TEST(a_height_that_follows_the_pixels_is_named)
{
    const span claimed_heights[] = {LITERAL_SPAN("\0\0"), LITERAL_SPAN("\x10\0"),
                                    LITERAL_SPAN("\xFF\xFF")};
    made_file file = make_jpeg(&kinds[0]);
    splice_file(&file, file.size - 2, 0, LITERAL_SPAN("\xFF\xDC\0\x04\0\x18"));
    problem why;
    ck_assert_int_eq(decode_status(file_span(file), &why), STATUS_OK);
    for (size_t i = 0; i < ARRAY_LEN(claimed_heights); i++) {
        splice_file(&file, find_jpeg_segment(file, MARKER_SOF0, 0).start + 5, 2,
                    claimed_heights[i]);
        assert_refused(file_span(file), STATUS_UNSUPPORTED_IMAGE, "DNL");
    }
    free(file.data);
}
END_TEST

static status probe_status(made_file file, uint64_t max_pixels, int max_scans)
{
    const decode_settings settings = {.channels = 1,
                                      .upright = true,
                                      .max_pixels = {max_pixels, "max_pixels"},
                                      .max_jpeg_scans = {max_scans, "max_jpeg_scans"}};
    image_header header;
    problem why;
    return image_probe(file_span(file), &settings, &header, NULL, &why);
}

START_TEST(the_probe_holds_each_limit_exactly)
{
    const made_file file = make_jpeg(&kinds[4]); /* libjpeg's script for colour has ten scans */
    ck_assert_int_eq(probe_status(file, 40 * 24, 10), STATUS_OK);
    ck_assert_int_eq(probe_status(file, 40 * 24 - 1, 10), STATUS_TOO_LARGE);
    ck_assert_int_eq(probe_status(file, 40 * 24, 9), STATUS_TOO_LARGE);
    free(file.data);
}
END_TEST

START_TEST(five_hundred_scans_decode_and_no_more)
{
    made_file file = make_jpeg(&kinds[5]);
    const made_file clean = copy_of(file_span(file));
    const size_t start = find_jpeg_segment(file, MARKER_SOS, 2).start;
    const span last_scan = {clean.data + start, clean.size - 2 - start};
    for (int scans = 3; scans < DEFAULT_MAX_JPEG_SCANS; scans++)
        splice_file(&file, start, 0, last_scan);
    ck_assert(decode_alike(file_span(file), file_span(clean), 3));
    splice_file(&file, start, 0, last_scan);
    assert_refused(file_span(file), STATUS_TOO_LARGE, "500 scans");
    free(clean.data);
    free(file.data);
}
END_TEST

SUITE(codec_jpeg_refusals)
{
    TCase *tests = suite_case(suite, "refusals");
    tcase_add_loop_test(tests, a_cut_at_any_byte_is_refused, 0, ARRAY_LEN(kinds));
    tcase_add_test(tests, damage_in_a_scan_is_named);
    tcase_add_test(tests, a_component_without_a_scan_is_damage);
    tcase_add_test(tests, frames_past_our_means_are_named);
    tcase_add_test(tests, other_coding_processes_are_named);
    tcase_add_test(tests, a_height_that_follows_the_pixels_is_named);
    tcase_add_test(tests, the_probe_holds_each_limit_exactly);
    tcase_add_test(tests, five_hundred_scans_decode_and_no_more);
}
