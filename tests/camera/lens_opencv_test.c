/* Rectification and maps against the answers that opencv/make_lens_answers.py recorded. */
#include "tests/support/cameras.h"

#include <jansson.h>

enum {
    RIG_COUNT = 6
};

static json_t *answers;

static void set_up(void)
{
    answers = json_load_file("tests/camera/opencv/lens_answers.json", 0, NULL);
    ck_assert_uint_eq(json_array_size(answers), RIG_COUNT);
}

static void tear_down(void)
{
    json_decref(answers);
}

static const char *text_at(const json_t *rig, const char *key)
{
    return json_string_value(json_object_get(rig, key));
}

static const camera_view *rig_view(const json_t *rig, rig_side side, bool given, bool points_only)
{
    const calibration_file files[] = {text_file("intrinsics.yml", text_at(rig, "rig")),
                                      text_file("extrinsics.yml", text_at(rig, "rectification"))};
    const camera_query query = {files,        given ? 2 : 1, .side = side,
                                .width = 641, .height = 480, .points_only = points_only};
    return view_of(&query);
}

static void expect_matrix(const json_t *rig, const char *key, const void *matrix, double tolerance)
{
    const json_t *wanted = json_object_get(rig, key);
    ck_assert_uint_ge(json_array_size(wanted), 9);
    for (size_t i = 0; i < json_array_size(wanted); i++) {
        const double theirs = json_number_value(json_array_get(wanted, i));
        const double ours = ((const double *)matrix)[i];
        ck_assert_msg(fabs(ours - theirs) <= tolerance * fmax(1, fabs(theirs)),
                      "%s: %s[%zu] is %.12g, and OpenCV's %.12g", text_at(rig, "name"), key, i,
                      ours, theirs);
    }
}

START_TEST(rectification_is_opencvs)
{
    const json_t *rig = json_array_get(answers, _i / 2);
    const bool given = _i % 2;
    const camera_view *view = rig_view(rig, RIG_LEFT, given, true);
    const rectification *ours = camera_view_rectification(view);
    const double tolerance =
        given ? 1e-14 : 2e-7; /* OpenCV places the centre in single precision */
    expect_matrix(rig, "R1", &ours->rotation[0], 1e-12);
    expect_matrix(rig, "R2", &ours->rotation[1], 1e-12);
    expect_matrix(rig, "P1", ours->projection[0], tolerance);
    expect_matrix(rig, "P2", ours->projection[1], tolerance);
    expect_matrix(rig, "Q", ours->reprojection, tolerance);
    ck_assert_int_eq(ours->vertical, strcmp(text_at(rig, "name"), "vertical") == 0);
    camera_view_release(view);
}
END_TEST

START_TEST(maps_are_opencvs_and_points_come_back)
{
    const json_t *rig = json_array_get(answers, _i / 2);
    const rig_side side = _i % 2 ? RIG_RIGHT : RIG_LEFT;
    const camera_view *view = rig_view(rig, side, true, false);
    const camera_view *inverse = rig_view(rig, side, true, true);
    const lens_map *map = camera_view_map(view);
    const json_t *samples = json_object_get(rig, side == RIG_LEFT ? "left" : "right");
    ck_assert_uint_ge(json_array_size(samples), 12);
    for (size_t i = 0; i < json_array_size(samples); i++) {
        int x = 0;
        int y = 0;
        map_entry wanted = {0};
        json_unpack(json_array_get(samples, i), "[iiii]", &x, &y, &wanted.x, &wanted.y);
        ck_assert_int_eq(entry_of(map, x, y).x, wanted.x);
        ck_assert_int_eq(entry_of(map, x, y).y, wanted.y);
        vec2 back;
        ck_assert(
            camera_view_undistort_point(inverse, (vec2){wanted.x / 32.0, wanted.y / 32.0}, &back));
        ck_assert_double_lt(hypot(back.x - x, back.y - y),
                            0.08); /* the entry's rounding, magnified */
    }
    camera_view_release(view);
    camera_view_release(inverse);
}
END_TEST

SUITE(lens_opencv)
{
    TCase *tests = camera_case(suite, "answers");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_loop_test(tests, rectification_is_opencvs, 0, 2 * RIG_COUNT);
    tcase_add_loop_test(tests, maps_are_opencvs_and_points_come_back, 0, 2 * RIG_COUNT);
}
