/* The harness must notice a wrong byte, and its tasks must have results to get wrong. */
#include "tests/support/scenarios.h"
#include "tests/support/suite.h"

static fixture *run_everything(void)
{
    fixture *self = fixture_create(DETECTOR_SHI_TOMASI, 1);
    fixture_input *first = fixture_add_image(self, PICTURE_SCENE, 120, 100, 1);
    fixture_want_corners(self, first);
    fixture_want_picture(self, first, 1);
    fixture_input *second = fixture_add_image(self, PICTURE_SCENE, 90, 80, 1);
    fixture_want_dense(self, second);
    fixture_add_points(self, second, 1)[0] = (keypoint){.x = 40, .y = 40};
    fixture_want_matches(self, -1, 0);
    fixture_run_at(self, SIMD_NONE);
    return self;
}

static void expect_noticed(const fixture *want, fixture *got, void *byte, const char *words)
{
    char report[REPORT_BYTES];
    *(uint8_t *)byte ^= 1;
    ck_assert_msg(fixture_differs(want, got, report), "missed: %s", words);
    ck_assert_msg(strstr(report, words), "\"%s\" lacks \"%s\"", report, words);
    *(uint8_t *)byte ^= 1;
    ck_assert(!fixture_differs(want, got, report));
}

START_TEST(one_wrong_bit_is_found_and_named)
{
    fixture *want = run_everything();
    fixture *got = run_everything();
    fixture_input *first = &got->inputs[0];
    expect_noticed(want, got, &first->found.count, "count: want");
    expect_noticed(want, got, &first->found.corners[2].score, "corner 2 differs");
    expect_noticed(want, got, first->found.descriptors + 3 * 32 + 5, "descriptor 3 of");
    expect_noticed(want, got, image_row(&first->picture, 99) + 119, "picture at (119, 99)");
    expect_noticed(want, got, got->inputs[1].dense + 91 * 32, "dense entry at (1, 1)");
    expect_noticed(want, got, &got->matchings[0].matches[1].distance, "match 1 ");
    expect_noticed(want, got, first->picture.pixels - 1, "before `picture`");
    expect_noticed(want, got, first->found.corners + 1000, "past `corners`");
    expect_noticed(want, got, first->source.pixels, "input `source`");
    fixture_destroy(want);
    fixture_destroy(got);
}
END_TEST

START_TEST(most_detections_find_corners)
{
    const scenario *which = &scenarios[_i];
    int detections = 0;
    int fruitful = 0;
    for (int seed = 0; seed < which->seeds; seed++) {
        fixture *self = scenario_fixture(which, seed);
        if (self->inputs[0].wanted == FEATURES_DETECTED) {
            fixture_run_at(self, SIMD_NONE);
            detections++;
            fruitful += self->inputs[0].found.count > 0;
        }
        fixture_destroy(self);
    }
    ck_assert_msg(2 * fruitful >= detections, "%s: %d of %d", which->name, fruitful, detections);
}
END_TEST

SUITE(equivalence_harness)
{
    TCase *tests = suite_case(suite, "harness");
    tcase_add_test(tests, one_wrong_bit_is_found_and_named);
    tcase_add_loop_test(tests, most_detections_find_corners, 0, scenario_count);
}
