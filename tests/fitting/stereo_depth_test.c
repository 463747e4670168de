#include "fitting/stereo_depth.h"

#include "tests/support/suite.h"
#include "tests/support/two_views.h"

enum {
    MATCHES = 60
};

/* The right view is the left one moved, and its corners are found only to the nearest pixel. */
static two_views *wall(double disparity, double drop, int upsample)
{
    two_views *scene = two_views_create(4 * MATCHES);
    for (int i = 0; i < MATCHES; i++) {
        const vec2 left = {50 + 4 * i, 60 + 37 * i % 120};
        two_views_add_unmatched(scene, (vec2){left.y, 100});
        two_views_add_match(scene, left, (vec2){rint(left.x - disparity), rint(left.y + drop)});
    }
    two_views_paint(scene, (mat3){{{1, 0, -disparity}, {0, 1, drop}, {0, 0, 1}}}, upsample);
    return scene;
}

START_TEST(disparities_are_within_a_fraction_of_a_pixel)
{
    const double truth = 12.1 + 0.2 * _i;
    two_views *scene = wall(truth, 0.4 * _i, 1 + _i % 2);
    float disparities[MATCHES];
    stereo_disparities(&scene->views, disparities);
    for (int i = 0; i < MATCHES; i++)
        ck_assert_double_eq_tol(disparities[i], truth, 0.06);
    two_views_destroy(scene);
}
END_TEST

START_TEST(disparities_stay_positive)
{
    two_views *scene = wall(-0.3, 0, 1);
    for (int i = 0; i < MATCHES; i++)
        scene->b.corners[i].x -= 1;
    float disparities[MATCHES];
    stereo_disparities(&scene->views, disparities);
    for (int i = 0; i < MATCHES; i++)
        ck_assert_float_eq(disparities[i], 0.001F);
    two_views_destroy(scene);
}
END_TEST

START_TEST(matches_at_the_edge_keep_their_corners)
{
    two_views *scene = two_views_create(2);
    two_views_add_match(scene, (vec2){9, 100}, (vec2){2, 100});
    two_views_add_match(scene, (vec2){VIEW_WIDTH - 1, VIEW_HEIGHT - 1},
                        (vec2){VIEW_WIDTH - 9, VIEW_HEIGHT - 1});
    two_views_paint(scene, (mat3){{{1, 0, -7.5}, {0, 1, 0}, {0, 0, 1}}}, 1);
    float disparities[2];
    stereo_disparities(&scene->views, disparities);
    ck_assert_float_eq(disparities[0], 7);
    ck_assert_float_eq(disparities[1], 8);
    two_views_destroy(scene);
}
END_TEST

START_TEST(row_error_is_the_median_drift)
{
    static const double drops[] = {0, 0.3, -8.4, ROW_ERROR_BAND + 0.4};
    two_views *scene = wall(12.5, drops[_i], 1);
    for (int i = 0; i < MATCHES; i += 4)
        scene->b.corners[i].y = scene->a.corners[2 * i + 1].y + 30; /* wrong matches */
    ck_assert_double_eq_tol(stereo_row_error(&scene->views), fabs(drops[_i]), 0.04);
    two_views_destroy(scene);
}
END_TEST

START_TEST(a_repeating_pattern_does_not_outvote_the_scene)
{
    two_views *scene = wall(12.5, 0.3, 1);
    for (int i = 0; i < 2 * MATCHES; i++)
        two_views_add_match(scene, (vec2){100 + 0.5 * i, 110}, (vec2){90 + 0.5 * i, 140});
    ck_assert_double_eq_tol(stereo_row_error(&scene->views), 0.3, 0.04);
    two_views_destroy(scene);
}
END_TEST

START_TEST(row_error_needs_a_match)
{
    two_views *scene = two_views_create(1);
    two_views_add_unmatched(scene, (vec2){1, 1});
    ck_assert_double_nan(stereo_row_error(&scene->views));
    two_views_destroy(scene);
}
END_TEST

START_TEST(points_come_from_the_reprojection_matrix)
{
    /* A focal length of 500, a baseline of 1/8, and a right principal point 2 further left. */
    const double q[16] = {1, 0, 0, -320, 0, 1, 0, -240, 0, 0, 0, 500, 0, 0, 8, -16};
    const keypoint left = {.x = 420, .y = 190};
    double point[3];
    ck_assert(stereo_point(q, &left, 14.5F, point));
    ck_assert_double_eq(point[0], 1);
    ck_assert_double_eq(point[1], -0.5);
    ck_assert_double_eq(point[2], 5);
    ck_assert(!stereo_point(q, &left, 2, point));
    ck_assert(!stereo_point(q, &left, 1, point));
}
END_TEST

SUITE(stereo_depth)
{
    TCase *tests = suite_case(suite, "stereo_depth");
    tcase_add_loop_test(tests, disparities_are_within_a_fraction_of_a_pixel, 0, 5);
    tcase_add_test(tests, disparities_stay_positive);
    tcase_add_test(tests, matches_at_the_edge_keep_their_corners);
    tcase_add_loop_test(tests, row_error_is_the_median_drift, 0, 4);
    tcase_add_test(tests, a_repeating_pattern_does_not_outvote_the_scene);
    tcase_add_test(tests, row_error_needs_a_match);
    tcase_add_test(tests, points_come_from_the_reprojection_matrix);
}
