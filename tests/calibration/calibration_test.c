/* Calibration files as tools write them and people save them, and the ones that must be refused. */
#include "tests/support/cameras.h"

#include <stdio.h>
#include <stdlib.h>

static camera camera_in(calibration_file file, const char *camera_id)
{
    const camera_query query = {&file, 1, .camera_id = camera_id};
    camera found;
    problem why;
    ck_assert_msg(!camera_cache_read_camera(test_cameras, &query, &found, &why), "%s", why.detail);
    return found;
}

static void expect_lens(calibration_file file, const lens_model *wanted)
{
    const lens_model found = camera_in(file, NULL).lens;
    ck_assert_int_eq(found.kind, wanted->kind);
    ck_assert_mem_eq(&found.sensor, &wanted->sensor, sizeof found.sensor);
    ck_assert_mem_eq(found.terms, wanted->terms, sizeof found.terms);
}

#define EUROC_LENS                                                                                 \
    "resolution: [160, 120]\ncamera_model: pinhole\nintrinsics: [105.5, 104.25, 80.75, 59.5] "     \
    "#fu, fv\ndistortion_model: radial-tangential\ndistortion_coefficients: " LENS_TERMS "\n"
#define COLMAP_NUMBERS " 160 120 105.5 104.25 81.25 60 -0.28 0.07 0.0002 -0.0004"

static const struct {
    lens_kind kind;
    const char *text;
} dialects[] = {
    {LENS_RADIAL_TANGENTIAL, KALIBR_CAMERA("cam0")},
    {LENS_RADIAL_TANGENTIAL, "%YAML:1.0 # a note\n\nsensor_type: camera\n" EUROC_LENS},
    {LENS_RADIAL_TANGENTIAL,
     "%YAML:1.0\n---\ncamera_matrix: !!opencv-matrix\n   rows: 3\n   cols: 3\n   dt: d\n"
     "   data: [ 1.055e+02, 0., 80.75, 0.,\n       104.25, 59.5, 0., 0., 1. ]\n"
     "distortion_coefficients: !!opencv-matrix\n   rows: 14\n   cols: 1\n   dt: d\n"
     "   data: [ -0.28, 0.07, 2e-4, -4.0E-04, 0., 0., 0., 0., 0., 0., 0., 0., 0., 0. ]\n"},
    {LENS_RADIAL_TANGENTIAL,
     "image_width: 160\nimage_height: 120\ncamera_name: front\n"
     "camera_matrix: {rows: 3, cols: 3, data: " LENS_MATRIX "}\ndistortion_model: plumb_bob\n"
     "distortion_coefficients:\n  data:\n  - -0.28\n  - 0.07\n  - 0.0002\n  - -0.0004\n  - 0\n"},
    {LENS_RADIAL_TANGENTIAL,
     "header:\n  seq: 7\nheight: 120\nwidth: 160\ndistortion_model: \"plumb_bob\"\nd: " LENS_TERMS
     "\nk: " LENS_MATRIX "\n---\n"},
    {LENS_RADIAL_TANGENTIAL, "{\"camera_matrix\": [[105.5, 0, 80.75], [0, 104.25, 59.5], [0, 0, "
                             "1]],\n\"distortion_coefficients\": [" LENS_TERMS "]}"},
    {LENS_RADIAL_TANGENTIAL,
     "terms: &id001 " LENS_TERMS "\ncam0:\n" KALIBR_LENS("RadTan", "*id001")},
    {LENS_RADIAL_TANGENTIAL, "# Camera list: one line each\n1 OPENCV" COLMAP_NUMBERS},
    {LENS_RADIAL_TANGENTIAL, "\n  7\tFULL_OPENCV" COLMAP_NUMBERS " 0 0 0 0 # note: front\n\n"},
    {LENS_FISHEYE, "cam0:\n" KALIBR_LENS("equidistant", LENS_TERMS)},
    {LENS_FISHEYE, "fisheye_model: 1\n" OPENCV_CAMERA},
    {LENS_FISHEYE, "distortion_model: equidistant\n" OPENCV_CAMERA},
    {LENS_FISHEYE, "1 OPENCV_FISHEYE" COLMAP_NUMBERS "\n"},
};

static const struct {
    const char *start, *line_end;
    bool utf16;
} savings[] = {
    {"", "\n", false},
    {"\xEF\xBB\xBF", "\r\n", false},
    {"", "\r", false},
    {"", "\xC2\xA0\n", false},
    {"# Kamera f\xFCr vorn, 100% gepr\xC3\xBC"
     "ft\n\n",
     "  \n\n", false},
    {"\xFF\xFE", "\r\n", true},
};

START_TEST(every_dialect_and_saving_gives_the_same_lens)
{
    const lens_model wanted = {.kind = dialects[_i].kind,
                               .sensor = {105.5, 104.25, 80.75, 59.5, 0},
                               .terms = {-0.28, 0.07, 0.0002, -0.0004}};
    for (size_t i = 0; i < ARRAY_LEN(savings); i++) {
        uint8_t bytes[2048] = {0};
        size_t size = strlen(savings[i].start);
        memcpy(bytes, savings[i].start, size);
        for (const char *letter = dialects[_i].text; *letter; letter++) {
            const char alone[] = {*letter, '\0'};
            for (const char *out = *letter == '\n' ? savings[i].line_end : alone; *out; out++) {
                bytes[size] = (uint8_t)*out;
                size += savings[i].utf16 ? 2 : 1;
            }
        }
        expect_lens((calibration_file){NULL, {bytes, size}}, &wanted);
    }
}
END_TEST

static const struct {
    const char *text;
    lens_model lens;
} other_models[] = {
    {"1 SIMPLE_PINHOLE 9 9 5 4 3", {.kind = LENS_RADIAL_TANGENTIAL, .sensor = {5, 5, 3.5, 2.5, 0}}},
    {"1 PINHOLE 9 9 5 6 4 3", {.kind = LENS_RADIAL_TANGENTIAL, .sensor = {5, 6, 3.5, 2.5, 0}}},
    {"1 SIMPLE_RADIAL 9 9 5 4 3 0.1",
     {.kind = LENS_RADIAL_TANGENTIAL, .sensor = {5, 5, 3.5, 2.5, 0}, .terms = {0.1}}},
    {"1 RADIAL 9 9 5 4 3 0.1 0.2",
     {.kind = LENS_RADIAL_TANGENTIAL, .sensor = {5, 5, 3.5, 2.5, 0}, .terms = {0.1, 0.2}}},
    {"1 FULL_OPENCV 9 9 5 6 4 3 1 2 3 4 5 6 7 8",
     {.kind = LENS_RADIAL_TANGENTIAL,
      .sensor = {5, 6, 3.5, 2.5, 0},
      .terms = {1, 2, 3, 4, 5, 6, 7, 8}}},
    {"1 SIMPLE_RADIAL_FISHEYE 9 9 5 4 3 0.1",
     {.kind = LENS_FISHEYE, .sensor = {5, 5, 3.5, 2.5, 0}, .terms = {0.1}}},
    {"1 RADIAL_FISHEYE 9 9 5 4 3 0.1 0.2",
     {.kind = LENS_FISHEYE, .sensor = {5, 5, 3.5, 2.5, 0}, .terms = {0.1, 0.2}}},
    {"cam0:\n" KALIBR_LENS("none", "[]"),
     {.kind = LENS_RADIAL_TANGENTIAL, .sensor = {105.5, 104.25, 80.75, 59.5, 0}}},
};

START_TEST(each_model_puts_its_numbers_in_place)
{
    expect_lens(text_file(NULL, other_models[_i].text), &other_models[_i].lens);
}
END_TEST

static const struct {
    const char *text, *expected;
} faults[] = {
    {"", "lens.yml is empty"},
    {"# nothing\n", "is empty"},
    {"---\n", "defines no camera"},
    {"hello there", "no calibration found"},
    {"lens.yml", "-F camera=@"},
    {"<?xml version=\"1.0\"?>", "XML"},
    {"a: [1, 2\nb: 3", "not valid YAML: line 2, 'b: 3'"},
    {"cam0:\n\tintrinsics: []", "not tabs"},
    {"camera_name: f\xFCr\n", "UTF-8"},
    {"camera_matrix: " LENS_MATRIX, "distortion_coefficients is missing"},
    {"distortion_coefficients: " LENS_TERMS, "camera_matrix is missing"},
    {"camera_matrix: {rows: 3, cols: 3}", "in camera_matrix: data is missing"},
    {"camera_matrix: {rows: 3, cols: 4, data: " LENS_MATRIX "}", "data has 9 numbers"},
    {"camera_matrix: [105, 0, 0, 0, 104, 0, 80, 59, 1]", "transposed"},
    {"camera_matrix: [0, 0, 0, 0, 0, 0, 0, 0, 0]", "not calibrated"},
    {"camera_matrix: &a [*a]", "must end before it"},
    {"camera_matrix: [{a: 1}]", "a nested value"},
    {"camera_matrix: *nowhere", "undefined alias"},
    {OPENCV_CAMERA OPENCV_CAMERA, "camera_matrix is given twice"},
    {OPENCV_CAMERA "image_width: 160\n", "image_height is missing"},
    {OPENCV_CAMERA "image_width: 1e99\nimage_height: 120", "whole numbers"},
    {OPENCV_CAMERA "rectification_matrix: [2, 0, 0, 0, 1, 0, 0, 0, 1]", "not a rotation"},
    {OPENCV_CAMERA "distortion_model: [fisheye]", "one word"},
    {"a: &a {b: 1}\n<<: *a\n" OPENCV_CAMERA, "merge keys"},
    {"cam0:\n" KALIBR_LENS("wobbly", LENS_TERMS), "in cam0: unknown distortion_model 'wobbly'"},
    {"cam0:\n" KALIBR_LENS("", LENS_TERMS), "distortion_model is missing"},
    {"cam0:\n" KALIBR_LENS("radtan", "[0, .nan, 0, 0]"),
     "line 5: distortion_coeffs must hold finite"},
    {"cam0:\n" KALIBR_LENS("radtan", "[0, nan, 0, 0]"), "'nan'"},
    {"cam0:\n" KALIBR_LENS("radtan", "[0, 1e999, 0, 0]"), "'1e999'"},
    {"cam0:\n" KALIBR_LENS("radtan", "[0,1 0,2 0,0 0,0]"), "decimal points"},
    {"cam0:\n" KALIBR_LENS("radtan", "[0, 0, 0]"), "it has 3"},
    {"cam0:\n" KALIBR_LENS("radtan", "[0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0]"), "thin-prism"},
    {"cam0:\n" KALIBR_LENS("equidistant", "[0, 0, 0, 0, 1]"), "4 numbers for a fisheye"},
    {"cam0:\n  camera_model: omni\n  intrinsics: [1, 1, 1, 1]", "5 numbers (xi, fx"},
    {"cam0:\n  camera_model: pinhole\n", "intrinsics is missing"},
    {KALIBR_CAMERA("cam0") "  T_cam_imu: [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 5, 0, 0, 1]",
     "T_cam_imu must be"},
    {KALIBR_CAMERA("cam0") KALIBR_CAMERA("cam0"), "cam0 is given twice"},
    {"M1: " LENS_MATRIX "\nD1: " LENS_TERMS, "M2 is missing"},
    {"R: [0, 0, 0]\nT: [1, 0, 0]", "M1, D1, M2 and D2 are missing"},
    {"R: [0, 0, 0]", "T is missing"},
    {"1 FOV 160 120 1 1 1 1 1", "line 1: unknown camera model 'FOV'"},
    {"#\n1 PINHOLE 160 120 1 1 1", "line 2: PINHOLE needs"},
    {"1 PINHOLE 160 120 1,5 1 1 1", "'1,5'"},
    {"1 PINHOLE 160 120 0 1 1 1", "focal lengths"},
    {"1 PINHOLE 160.5 120 1 1 1 1", "whole numbers"},
};

START_TEST(a_fault_is_named)
{
    const calibration_file file = text_file("lens.yml", faults[_i].text);
    const camera_query query = query_for(&file, 1);
    expect_camera_refusal(&query, STATUS_BAD_REQUEST, faults[_i].expected);
}
END_TEST

static const struct {
    const char *start, *repeated, *expected;
} floods[] = {
    {"", "[", "nesting"},
    {"", "- ", "nesting"},
    {"", "{a: ", "nesting"},
    {"a: &a [1]\nb: [", "*a,     ", "aliases"},
    {"[", "&a 1,   ", "anchors"},
    {"[", "1,", "values"},
    {"", "---\n", "documents"},
    {"", "a_longer_key: 1\n", "too many keys"},
    {"", "%TAG !a! b\n", "no camera"},
    {"a: b\xE2\x80\xA9", "%TAG !a! b\xE2\x80\xA9", "directives"},
    {"{\"a\": [", "{},", "values"},
    {"", "{\"a\":", "nesting"},
    {"<opencv_storage>", "<a>", "nesting"},
    {"<opencv_storage>", "<a/>", "values"},
    {"<!DOCTYPE a [", "<!ENTITY b \"&a;&a;\">", "DOCTYPE"},
    {"[image]\n", "[a]\n", "values"},
};

START_TEST(a_flood_meets_a_limit)
{
    char *text = malloc(MAX_CALIBRATION_TEXT + strlen(floods[_i].repeated) + 1);
    char *end = stpcpy(text, floods[_i].start);
    while (end - text <= MAX_CALIBRATION_TEXT)
        end = stpcpy(end, floods[_i].repeated);
    calibration_file file = text_file(NULL, text);
    const camera_query query = query_for(&file, 1);
    expect_camera_refusal(&query, STATUS_TOO_LARGE, "may have 1048576 in a file (max_text)");
    configure_test_cameras(&(camera_cache_config){.max_text.most = file.content.size});
    expect_camera_refusal(&query, STATUS_BAD_REQUEST, floods[_i].expected);
    free(text);
}
END_TEST

START_TEST(binary_files_and_too_many_files_are_refused)
{
    calibration_file files[MAX_CALIBRATION_FILES + 1] = {{NULL, {(const uint8_t *)"\1\0\0\0", 4}}};
    camera_query query = query_for(files, 1);
    expect_camera_refusal(&query, STATUS_BAD_REQUEST, "camera part 1 is neither");
    query.file_count = ARRAY_LEN(files);
    expect_camera_refusal(&query, STATUS_TOO_LARGE, "64 files");
}
END_TEST

START_TEST(one_of_thousands_of_cameras_can_be_picked)
{
    char *text = malloc(MAX_CALIBRATION_TEXT);
    for (int i = 0, used = 0; i < 20000; i++)
        used += snprintf(text + used, 50, "%d SIMPLE_PINHOLE 160 120 %d 80 60\n", i, i + 100);
    const calibration_file file = text_file(NULL, text);
    ck_assert_double_eq(camera_in(file, "12345").lens.sensor.fx, 12445);
    const camera_query query = query_for(&file, 1);
    expect_camera_refusal(&query, STATUS_BAD_REQUEST, " more");
    free(text);
}
END_TEST

START_TEST(cameras_have_their_files_names)
{
    ck_assert_str_eq(camera_in(text_file(NULL, OPENCV_CAMERA), NULL).name, "cam0");
    ck_assert_str_eq(
        camera_in(text_file(NULL, OPENCV_CAMERA "camera_name: Rig/Left"), "rig/left").name,
        "Rig/Left");
    ck_assert_str_eq(camera_in(text_file(NULL, EUROC_LENS "comment: Sensor cam3 (A1)"), NULL).name,
                     "cam3");
    ck_assert_str_eq(camera_in(text_file(NULL, EUROC_LENS "---\n" EUROC_LENS), "cam1").name,
                     "cam1");
}
END_TEST

#define NO_BREAK "\u00A0"

static const struct {
    const char *line, *name;
} names[] = {
    {"camera_name: \"Kamera #1 Süd\"", "Kamera #1 Süd"},
    {"camera_name: 'Kamera #1 Süd' # f\xFCr vorn", "Kamera #1 Süd"},
    {"camera_name: \"Kamera\n  #1 前 📷\"", "Kamera #1 前 📷"},
    {"camera_name: >-\n  Kamera #1 Süd", "Kamera #1 Süd"},
    {"camera_name: Nr#Süd", "Nr#Süd"},
    {"camera_name: \"Maß%\"", "Maß%"},
    {"camera_name:" NO_BREAK "\"a\\\"" NO_BREAK "b\"" NO_BREAK, "a\"" NO_BREAK "b"},
    {"camera_name: 'it''s" NO_BREAK "b'" NO_BREAK, "it's" NO_BREAK "b"},
    {"camera_name: it's" NO_BREAK "b" NO_BREAK "# note: 'x", "it's b"},
    {"camera_name: \"a:b // c /* d */ %e\"", "a:b // c /* d */ %e"},
    {"camera_name:\"it\\'s: a\"", "it's: a"},
    {"camera_name: a:b //c", "a:b //c"},
    {"camera_name: see\n  a:b 'c", "see a:b 'c"},
    {"? \"k\"\n: '['\ncamera_name: 'a\\'", "a\\"},
    {"notes: [it\n  'is]\ncamera_name:a", "a"},
    {"camera_name: \"C:\\Users\\x\\data \\u00fc\"", "C:\\Users\\x\\data ü"},
    {"camera_name: a\ncamera_name: a", "a"},
    {"ns:key: 1\nlinks: [a:b, {c: http://d}]\ncamera_name:a", "a"},
    {"camera_name: a # \xC2\x85[ \xE2\x80\xA8[ \xC2\x9F \xED\xA0\x80 \xEF\xBF\xBF \xC0\xAF", "a"},
    {"camera_name: a # \xE0\x80\xAF \xF4\x90\x80\x80 \xF8\x90\x80\x80 \xE2\x82", "a"},
};

START_TEST(a_name_keeps_its_letters)
{
    char text[512];
    (void)snprintf(text, sizeof text, "%s%s", OPENCV_CAMERA, names[_i].line);
    ck_assert_str_eq(camera_in(text_file(NULL, text), NULL).name, names[_i].name);
}
END_TEST

SUITE(calibration)
{
    TCase *tests = camera_case(suite, "files");
    tcase_add_loop_test(tests, every_dialect_and_saving_gives_the_same_lens, 0,
                        ARRAY_LEN(dialects));
    tcase_add_loop_test(tests, each_model_puts_its_numbers_in_place, 0, ARRAY_LEN(other_models));
    tcase_add_loop_test(tests, a_fault_is_named, 0, ARRAY_LEN(faults));
    tcase_add_loop_test(tests, a_flood_meets_a_limit, 0, ARRAY_LEN(floods));
    tcase_add_test(tests, binary_files_and_too_many_files_are_refused);
    tcase_add_test(tests, one_of_thousands_of_cameras_can_be_picked);
    tcase_add_test(tests, cameras_have_their_files_names);
    tcase_add_loop_test(tests, a_name_keeps_its_letters, 0, ARRAY_LEN(names));
}
