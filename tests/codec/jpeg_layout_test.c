#include "tests/codec/checks.h"
#include "tests/support/codec_promises.h"

static decoded probed(made_file file, int channels, bool upright)
{
    const decode_settings settings = test_decode_settings(channels, upright);
    decoded out = {0};
    ck_assert_int_eq(image_probe(file_span(file), &settings, &out.header, &out.layout, &out.why),
                     STATUS_OK);
    return out;
}

START_TEST(an_ordinary_file_has_a_full_layout)
{
    const jpeg_recipe recipe = {.width = 50,
                                .height = 30,
                                .colour = JPEG_422,
                                .quality = 50,
                                .restart_interval = 7,
                                .orientation = 8,
                                .tables = _i};
    const made_file file = make_jpeg(&recipe);
    const decoded got = probed(file, 1, true);
    const jpeg_layout *layout = &got.layout;
    ck_assert(got.header.has_layout);
    ck_assert_ptr_eq(layout->scan.data, file.data + find_jpeg_segment(file, MARKER_SOS, 0).end);
    ck_assert_ptr_eq(layout->scan.data + layout->scan.size, file.data + file.size);
    ck_assert(layout->width == 50 && layout->height == 30 && layout->orientation == 8);
    ck_assert(layout->components->across == 2 && layout->components->down == 1 &&
              layout->mcu_blocks == 4);
    ck_assert(layout->restart_interval == 7 && layout->table_count == 4);
    ck_assert_mem_eq(layout->dc_table, "\0\0\2\2", 4);
    ck_assert_mem_eq(layout->ac_table, "\1\1\3\3", 4);
    /* Quality 50 is table K.1 of the standard, whose first two rows start 16 11 10 and 12. */
    ck_assert(layout->components->quantisers[1] == 11 && layout->components->quantisers[2] == 10);
    ck_assert(layout->components->quantisers[8] == 12);
    ck_assert_int_eq(probed(file, 1, false).layout.orientation, 1);
    ck_assert(layout->component_count == 1 && probed(file, 3, true).layout.component_count == 3);
    free(file.data);
}
END_TEST

START_TEST(exactly_the_regular_kinds_have_a_layout)
{
    rng random = {21};
    for (int i = 0; i < 500; i++) {
        const jpeg_recipe recipe = random_jpeg_recipe(&random, 40);
        const made_file file = make_jpeg(&recipe);
        const bool regular = recipe.colour < JPEG_LAYOUT_COLOURS && !recipe.progressive &&
                             !recipe.arithmetic && !recipe.scan_per_component;
        ck_assert_msg(probed(file, 1, true).header.has_layout == regular, "%s",
                      describe_jpeg_recipe(&recipe));
        free(file.data);
    }
}
END_TEST

/* Gives the last component a DC table of its own: a copy of chroma's, perhaps with a change. */
static bool has_layout_with_a_fifth_table(bool distinct)
{
    made_file file = make_jpeg(&(jpeg_recipe){.width = 16, .height = 16});
    const segment_place table = find_jpeg_segment(file, MARKER_DHT, 2);
    file.data[find_jpeg_segment(file, MARKER_SOS, 0).payload + 6] = 0x21;
    splice_file(&file, table.start, 0, (span){file.data + table.start, table.end - table.start});
    file.data[table.payload] = 2;
    if (distinct) file.data[table.end - 1] = 12;
    const bool has_layout = probed(file, 1, true).header.has_layout;
    free(file.data);
    return has_layout;
}

START_TEST(equal_tables_count_once)
{
    ck_assert(has_layout_with_a_fifth_table(false));
    ck_assert(!has_layout_with_a_fifth_table(true));
}
END_TEST

START_TEST(a_code_of_all_ones_is_left_to_libjpeg)
{
    const made_file file = make_jpeg(&(jpeg_recipe){.width = 16, .height = 16});
    uint8_t *counts = file.data + find_jpeg_segment(file, MARKER_DHT, 0).payload;
    counts[9]--; /* the standard DC table ends with one code each of 8 and 9 bits */
    counts[8]++;
    ck_assert(!probed(file, 1, true).header.has_layout);
    assert_refused(file_span(file), STATUS_DAMAGED_IMAGE, "Huffman table");
    free(file.data);
}
END_TEST

START_TEST(damaged_files_keep_every_promise)
{
    rng random = {(uint64_t)_i};
    const decode_settings settings = test_decode_settings(1, true);
    int changed = 0;
    for (int i = 0; i < 400; i++) {
        const jpeg_recipe recipe = random_jpeg_recipe(&random, 48);
        const made_file clean = make_jpeg(&recipe);
        made_file file = copy_of(file_span(clean));
        damage_jpeg(&file, _i, &random);
        changed += file.size != clean.size || memcmp(file.data, clean.data, file.size) != 0;
        const char *broken = broken_codec_promise(file_span(file), &settings);
        ck_assert_msg(!broken, "%s, with %s: %s", describe_jpeg_recipe(&recipe),
                      jpeg_damage_name(_i), broken);
        free(clean.data);
        free(file.data);
    }
    ck_assert_int_gt(changed, 200);
}
END_TEST

SUITE(codec_jpeg_layout)
{
    TCase *tests = suite_case(suite, "layout");
    tcase_add_loop_test(tests, an_ordinary_file_has_a_full_layout, 0, JPEG_TABLE_KINDS);
    tcase_add_test(tests, exactly_the_regular_kinds_have_a_layout);
    tcase_add_test(tests, equal_tables_count_once);
    tcase_add_test(tests, a_code_of_all_ones_is_left_to_libjpeg);
    tcase_add_loop_test(tests, damaged_files_keep_every_promise, 0, DAMAGE_KINDS);
}
