#include "fitting/stereo_depth.h"

#include "tests/support/suite.h"
#include "tests/support/two_views.h"

enum {
    MATCHES = 60
};

static const stereo_limits IN_FRONT = {3, 0, INFINITY};
static tracked_point ends[4 * MATCHES];
static float disparities[4 * MATCHES];

/* The right view is the left one moved, and its corners are found only to the nearest pixel. */
static two_views *wall(double left_by, double up_by)
{
    two_views *scene = two_views_create(4 * MATCHES);
    for (int i = 0; i < MATCHES; i++) {
        const vec2 left = {50 + 4 * i, 60 + 37 * i % 120};
        two_views_add_unmatched(scene, (vec2){left.y, 100});
        two_views_add_match(scene, left, (vec2){rint(left.x - left_by), rint(left.y - up_by)});
    }
    two_views_paint(scene, (mat3){{{1, 0, -left_by}, {0, 1, -up_by}, {0, 0, 1}}});
    return scene;
}

static stereo_tracks tracked(two_views *scene, bool is_vertical)
{
    const matching search = {
        ROW_ERROR_BAND, -INFINITY, 0.5, true, .metric = METRIC_HAMMING, .is_vertical = is_vertical};
    two_views_match_and_track(scene, search, STEREO_TRACKING, ends);
    return (stereo_tracks){&scene->a, ends, is_vertical};
}

static int count_verified(two_views *scene, bool is_vertical, stereo_limits limits)
{
    const stereo_tracks tracks = tracked(scene, is_vertical);
    stereo_keep_verified(&tracks, limits, scene->matches, disparities);
    return matched_count(&scene->views);
}

START_TEST(disparities_are_within_a_fraction_of_a_pixel)
{
    const double truth = 12.1 + 0.2 * _i, aside = 0.4 * _i;
    const bool is_vertical = _i % 2;
    two_views *scene = is_vertical ? wall(aside, truth) : wall(truth, aside);
    ck_assert_int_eq(count_verified(scene, is_vertical, IN_FRONT), MATCHES);
    for (int i = 0; i < MATCHES; i++)
        ck_assert_double_eq_tol(disparities[i], truth, 0.08);
    two_views_destroy(scene);
}
END_TEST

START_TEST(false_matches_are_dropped)
{
    two_views *scene = wall(12.5, 0);
    for (int i = 0; i < MATCHES; i += 2)
        scene->b.corners[i].x -= 25;
    /* So smooth a texture repeats itself here and there. */
    ck_assert_int_le(count_verified(scene, false, IN_FRONT), MATCHES / 2 + MATCHES / 10);
    for (int i = 0, listed = 0; i < MATCHES; i++) {
        const int partner = scene->matches[2 * i + 1].partner;
        if (i % 2) {
            ck_assert_int_eq(partner, i);
            ck_assert_double_eq_tol(disparities[listed], 12.5, 0.08);
        }
        listed += partner >= 0;
    }
    two_views_destroy(scene);
}
END_TEST

START_TEST(the_limits_hold_for_the_refined_position)
{
    static const struct {
        double disparity, drop;
        stereo_limits limits;
        int kept;
    } cases[] = {
        {-0.3, 0, {3, 0, INFINITY}, 0}, {0.3, 0, {3, 0, INFINITY}, MATCHES},
        {-0.3, 0, {3, -1, 0}, MATCHES}, {20.3, 0, {3, 0, 20}, 0},
        {10, 3.4, {3, 0, 20}, MATCHES}, {10, 4.4, {3, 0, 20}, 0},
    };
    two_views *scene = wall(cases[_i].disparity, cases[_i].drop);
    ck_assert_int_eq(count_verified(scene, false, cases[_i].limits), cases[_i].kept);
    two_views_destroy(scene);
}
END_TEST

START_TEST(row_error_is_the_median_drift)
{
    static const double drops[] = {0, 0.3, -8.4, ROW_ERROR_BAND + 0.4, 5.3};
    const bool is_vertical = _i == 4;
    two_views *scene = is_vertical ? wall(drops[_i], 12.5) : wall(12.5, drops[_i]);
    for (int i = 0; i < MATCHES; i += 4)
        scene->b.corners[i].y = scene->a.corners[2 * i + 1].y + 30; /* wrong matches */
    const stereo_tracks tracks = tracked(scene, is_vertical);
    ck_assert_double_eq_tol(stereo_row_error(&tracks, scene->pictures), fabs(drops[_i]), 0.04);
    two_views_destroy(scene);
}
END_TEST

/* A wrong repeat of a pattern tracks as well as the right one. */
START_TEST(a_repeating_pattern_does_not_outvote_the_scene)
{
    two_views *scene = wall(12.5, 0.3);
    const stereo_tracks tracks = tracked(scene, false);
    for (int i = 0; i < 2 * MATCHES; i++) {
        ends[scene->a.count] = (tracked_point){90 + 0.5F * (float)i, 140, 1, LOSS_NONE};
        two_views_add_unmatched(scene, (vec2){100 + 0.5 * i, 110});
    }
    ck_assert_double_eq_tol(stereo_row_error(&tracks, scene->pictures), 0.3, 0.04);
    two_views_destroy(scene);
}
END_TEST

START_TEST(row_error_needs_a_match)
{
    two_views *scene = wall(12.5, 0);
    memset(scene->pictures[1].pixels, 90, image_area(&scene->pictures[1]));
    const stereo_tracks tracks = tracked(scene, false);
    ck_assert_double_nan(stereo_row_error(&tracks, scene->pictures));
    ck_assert(!stereo_looks_swapped(&tracks, 100));
    two_views_destroy(scene);
}
END_TEST

START_TEST(only_a_scene_well_behind_the_cameras_looks_swapped)
{
    two_views *scene = wall(-10, 0);
    const stereo_tracks tracks = tracked(scene, false);
    ck_assert(stereo_looks_swapped(&tracks, 0));
    ck_assert(!stereo_looks_swapped(&tracks, -9.5));
    ck_assert(!stereo_looks_swapped(&tracks, -30));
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
    tcase_add_test(tests, false_matches_are_dropped);
    tcase_add_loop_test(tests, the_limits_hold_for_the_refined_position, 0, 6);
    tcase_add_loop_test(tests, row_error_is_the_median_drift, 0, 5);
    tcase_add_test(tests, only_a_scene_well_behind_the_cameras_looks_swapped);
    tcase_add_test(tests, a_repeating_pattern_does_not_outvote_the_scene);
    tcase_add_test(tests, row_error_needs_a_match);
    tcase_add_test(tests, points_come_from_the_reprojection_matrix);
}
