#include "fitting/model_fit.h"

#include "fitting/model_family.h"
#include "tests/support/random.h"
#include "tests/support/suite.h"
#include "tests/support/two_views.h"

enum {
    CAPACITY = 6000,
    SEEDS = 10
};

static const mat3 TILT = {{{0.9, 0.15, 8}, {-0.1, 0.95, 20}, {2e-4, -1e-4, 1}}};
static const model_kind KINDS[] = {MODEL_HOMOGRAPHY, MODEL_FUNDAMENTAL, MODEL_ESSENTIAL};

static two_views *scene;
static rng random_source;
static bool inliers[CAPACITY];

static void set_up(void)
{
    scene = two_views_create(CAPACITY);
    scene->views.camera_a = scene->views.camera_b =
        (mat3){{{300, 0, 160}, {0, 300, 120}, {0, 0, 1}}};
    random_source.state = 0;
}

static void tear_down(void)
{
    two_views_destroy(scene);
}

static vec2 jittered(vec2 point, double most)
{
    const double x = 2 * rng_unit(&random_source) - 1, y = 2 * rng_unit(&random_source) - 1;
    return (vec2){point.x + most * x, point.y + most * y};
}

static vec2 anywhere(void)
{
    const double x = rng_unit(&random_source), y = rng_unit(&random_source);
    return (vec2){x * VIEW_WIDTH, y * VIEW_HEIGHT};
}

static void add_planar(const mat3 *homography, int count, double noise)
{
    for (int i = 0; i < count; i++) {
        const vec2 a = anywhere();
        two_views_add_match(scene, a, jittered(project_point(homography, a), noise));
    }
}

/* A point off the plane moves along its epipolar line, by an amount that depends on its depth. */
static point_pair pair_in_depth(void)
{
    const vec3 epipole = {60, 10, 0.05};
    const vec2 a = anywhere();
    const vec3 b = vec3_add(map_point(&TILT, a), vec3_scale(epipole, rng_unit(&random_source)));
    return (point_pair){a, {b.x / b.z, b.y / b.z}};
}

static void add_in_depth(int count, double noise)
{
    for (int i = 0; i < count; i++) {
        const point_pair pair = pair_in_depth();
        two_views_add_match(scene, pair.a, jittered(pair.b, noise));
    }
}

static void add_wrong(int count)
{
    for (int i = 0; i < count; i++) {
        const vec2 a = anywhere();
        two_views_add_match(scene, a, anywhere());
    }
}

static model_kind fit(model_kind kind, double inlier_px, mat3 *matrix)
{
    fitted_model model;
    problem why;
    ck_assert_int_eq(model_fit(&scene->views, kind, inlier_px, &model, inliers, &why), STATUS_OK);
    if (matrix) memcpy(matrix->at, model.matrix, sizeof model.matrix);
    return model.kind;
}

static mat3 fitted(model_kind kind)
{
    mat3 matrix;
    ck_assert_int_eq(fit(kind, 3, &matrix), kind);
    return matrix;
}

static double error_at_frame_corners(mat3 found, const mat3 *truth)
{
    static const vec2 frame[] = {
        {0, 0}, {VIEW_WIDTH, 0}, {0, VIEW_HEIGHT}, {VIEW_WIDTH, VIEW_HEIGHT}};
    double sum = 0;
    for (size_t i = 0; i < ARRAY_LEN(frame); i++)
        sum +=
            sqrt(squared_distance(project_point(&found, frame[i]), project_point(truth, frame[i])));
    return sum / 4;
}

static double error_in_pixels(model_kind kind, mat3 matrix, point_pair pair)
{
    const vec3 mapped = mat3_apply(matrix, (vec3){pair.a.x, pair.a.y, 1});
    if (kind == MODEL_HOMOGRAPHY)
        return hypot(mapped.x / mapped.z - pair.b.x, mapped.y / mapped.z - pair.b.y);
    return fabs(vec3_dot(mapped, (vec3){pair.b.x, pair.b.y, 1})) / hypot(mapped.x, mapped.y);
}

START_TEST(homography_is_found_among_four_times_as_many_wrong_matches)
{
    random_source.state = (uint64_t)_i;
    add_wrong(600);
    add_planar(&TILT, 150, 1);
    const mat3 found = fitted(MODEL_HOMOGRAPHY);
    ck_assert_double_lt(error_at_frame_corners(found, &TILT), 0.6);
    ck_assert_double_eq(found.at[2][2], 1);
}
END_TEST

START_TEST(fundamental_matrix_predicts_unseen_points)
{
    random_source.state = (uint64_t)_i;
    add_wrong(200);
    add_in_depth(300, 0.7);
    const mat3 found = fitted(MODEL_FUNDAMENTAL);
    double sum = 0;
    for (int i = 0; i < 100; i++)
        sum += error_in_pixels(MODEL_FUNDAMENTAL, found, pair_in_depth());
    ck_assert_double_lt(sum / 100, 0.2);
    ck_assert_double_lt(fabs(mat3_determinant(found)), 1e-18);
}
END_TEST

START_TEST(flags_follow_the_matrix_in_match_order)
{
    for (int i = 0; i < 1500; i++) { /* more matches than the search looks at */
        two_views_add_unmatched(scene, anywhere());
        add_planar(&TILT, 2, 2);
        add_wrong(1);
    }
    mat3 found;
    ck_assert_int_eq(fit(KINDS[_i], 1.5, &found), KINDS[_i]);
    int flag = 0, wrong = 0;
    for (int i = 0; i < scene->a.count; i++) {
        if (scene->matches[i].partner < 0) continue;
        const double error = error_in_pixels(KINDS[_i], found, matched_pair(&scene->views, i));
        wrong += inliers[flag++] != (error <= 1.5);
    }
    ck_assert_int_eq(flag, matched_count(&scene->views));
    ck_assert_int_eq(wrong, 0);
}
END_TEST

START_TEST(printed_corners_give_the_same_bits)
{
    add_planar(&TILT, 100, 1);
    add_wrong(100);
    const mat3 fresh = fitted(KINDS[_i]);
    for (int i = 0; i < scene->b.count; i++)
        scene->b.corners[i].x = (float)printed_position(&scene->b.corners[i]).x;
    const mat3 stored = fitted(KINDS[_i]);
    ck_assert_mem_eq(&fresh, &stored, sizeof fresh);
}
END_TEST

START_TEST(fifteen_inliers_are_the_least)
{
    ck_assert_int_eq(fit(KINDS[_i], 3, NULL), MODEL_NONE);
    add_planar(&TILT, MIN_MODEL_INLIERS - 1, 0);
    ck_assert_int_eq(fit(KINDS[_i], 3, NULL), MODEL_NONE);
    add_planar(&TILT, 1, 0);
    ck_assert_int_eq(fit(KINDS[_i], 3, NULL), KINDS[_i]);
}
END_TEST

START_TEST(random_matches_give_no_model_however_many)
{
    for (int count = 20; count < CAPACITY; count *= 4) {
        add_wrong(count - scene->a.count);
        ck_assert_int_eq(fit(KINDS[_i], 3, NULL), MODEL_NONE);
        ck_assert_int_eq(fit(KINDS[_i], 40, NULL), MODEL_NONE);
    }
}
END_TEST

START_TEST(a_wrong_match_repeated_counts_once)
{
    for (int i = 0; i < 12; i++) {
        const vec2 a = anywhere(), b = anywhere();
        for (int level = 0; level < 8; level++)
            two_views_add_match(scene, a, jittered(b, 1));
    }
    ck_assert_int_eq(fit(KINDS[_i], 3, NULL), MODEL_NONE);
}
END_TEST

START_TEST(collapsed_matches_give_no_model)
{
    for (int i = 0; i < 50; i++)
        two_views_add_match(scene, anywhere(), (vec2){5, 5});
    ck_assert_int_eq(fit(KINDS[_i], 3, NULL), MODEL_NONE);
    for (int i = 0; i < 50; i++)
        scene->a.corners[i] = scene->b.corners[i] = (keypoint){.x = 3e38F, .y = (float)i * -1e36F};
    ck_assert_int_eq(fit(KINDS[_i], 3, NULL), MODEL_NONE);
}
END_TEST

START_TEST(matches_on_one_line_give_no_model)
{
    random_source.state = (uint64_t)_i;
    for (int i = 0; i < 60; i++) {
        const vec2 a = jittered((vec2){10 + 5 * i, 40 + 2 * i}, 0.5);
        two_views_add_match(scene, a, jittered(project_point(&TILT, a), 0.5));
    }
    add_wrong(4 * (_i % SEEDS));
    ck_assert_int_eq(fit(KINDS[_i / SEEDS], 3, NULL), MODEL_NONE);
}
END_TEST

START_TEST(a_homography_from_a_strip_is_right_or_absent)
{
    random_source.state = (uint64_t)_i;
    for (int width = 20; width <= 160; width *= 2) {
        scene->a.count = scene->b.count = 0;
        const mat3 shift = {{{1, 0, width - VIEW_WIDTH}, {0, 1, 0}, {0, 0, 1}}};
        add_wrong(20);
        for (int i = 0; i < 60; i++) {
            const vec2 spot = anywhere();
            const vec2 a = {VIEW_WIDTH - spot.x * width / VIEW_WIDTH, spot.y};
            two_views_add_match(scene, a, jittered(project_point(&shift, a), 1));
        }
        mat3 found;
        const bool exists = fit(MODEL_HOMOGRAPHY, 3, &found) != MODEL_NONE;
        ck_assert(exists ? width > 20 : width < 160);
        if (exists) ck_assert_double_lt(error_at_frame_corners(found, &shift), 8);
    }
}
END_TEST

START_TEST(a_small_object_is_found_in_a_scene)
{
    const mat3 shrink = {{{0.25, 0, 200}, {0, 0.25, 30}, {0, 0, 1}}};
    add_wrong(40);
    add_planar(&shrink, 100, 0.3);
    ck_assert_double_lt(error_at_frame_corners(fitted(MODEL_HOMOGRAPHY), &shrink), 0.3);
    for (int i = 0; i < scene->a.count; i++) {
        const keypoint held = scene->a.corners[i];
        scene->a.corners[i] = scene->b.corners[i];
        scene->b.corners[i] = held;
    }
    ck_assert_double_lt(error_at_frame_corners(mat3_inverse(fitted(MODEL_HOMOGRAPHY)), &shrink),
                        0.5);
}
END_TEST

/* Giving up early on unrelated photos must not lose these. */
START_TEST(a_few_right_matches_among_as_many_wrong_ones_are_found)
{
    random_source.state = (uint64_t)_i;
    add_in_depth(30, 0.3);
    add_wrong(30);
    ck_assert_int_eq(fit(MODEL_FUNDAMENTAL, 1.5, NULL), MODEL_FUNDAMENTAL);
    int kept = 0;
    for (int i = 0; i < 30; i++)
        kept += inliers[i];
    ck_assert_int_ge(kept, 27);
}
END_TEST

START_TEST(a_still_camera_fits_both_kinds)
{
    const mat3 still = mat3_identity();
    add_planar(&still, 100, 0);
    fitted(KINDS[_i]);
    for (int i = 0; i < 100; i++)
        ck_assert(inliers[i]);
}
END_TEST

/* The whole way of a homography, with its flags checked. False if there is no model. */
static bool fit_on_pictures(mat3 *matrix)
{
    static patch_set patches;
    fitted_model model;
    homography_draft draft;
    problem why;
    ck_assert_int_eq(
        model_fit_with_draft(&scene->views, MODEL_HOMOGRAPHY, 3, &model, inliers, &draft, &why),
        STATUS_OK);
    ck_assert_int_gt(draft.inliers, 0);
    patches_choose(&scene->a, scene->pictures, &draft.model, &patches);
    for (int side = 0; side < 2; side++)
        two_views_track(scene, side, PATCH_TRACKING, patch_starts(&patches.from[side]),
                        patches.from[side].ends);
    model_align(&scene->views, &draft, &patches, 3, &model, inliers);
    if (model.kind == MODEL_NONE) return false;
    memcpy(matrix->at, model.matrix, sizeof model.matrix);
    for (int i = 0; i < scene->b.count; i++) {
        const point_pair pair = matched_pair(&scene->views, i);
        ck_assert_int_eq(inliers[i], is_inlier(&homography_family, matrix, &pair, 3));
    }
    return true;
}

static mat3 moved_by(mat3 model, double right, double down)
{
    return mat3_multiply((mat3){{{1, 0, right}, {0, 1, down}, {0, 0, 1}}}, model);
}

START_TEST(pictures_correct_biased_corners)
{
    static const mat3 truths[] = {
        {{{0.9, 0.15, 8}, {-0.1, 0.95, 20}, {2e-4, -1e-4, 1}}},
        {{{0, -0.45, 220}, {0.45, 0, 40}, {0, 0, 1}}},
        {{{1.8, 0, -120}, {0, 1.8, -90}, {0, 0, 1}}},
        {{{1.4, 0, -10},
          {0.1, 1.3, -20},
          {1e-3, 0, 1}}}, /* it grows on the left and shrinks on the right */
    };
    const mat3 *truth = &truths[_i];
    const mat3 biased = moved_by(*truth, 1, -0.7);
    add_planar(&biased, 200, 0.5);
    ck_assert_double_gt(error_at_frame_corners(fitted(MODEL_HOMOGRAPHY), truth), 1);
    two_views_paint(scene, *truth);
    mat3 found;
    ck_assert(fit_on_pictures(&found));
    ck_assert_double_lt(error_at_frame_corners(found, truth), 0.08);
}
END_TEST

START_TEST(pictures_that_are_flat_or_of_another_surface_leave_the_model_alone)
{
    add_planar(&TILT, 200, 2);
    const mat3 plain = fitted(MODEL_HOMOGRAPHY);
    two_views_paint(scene, moved_by(TILT, 2.5, 0));
    if (_i) memset(scene->pictures[1].pixels, 90, image_area(&scene->pictures[1]));
    mat3 found;
    ck_assert(fit_on_pictures(&found));
    ck_assert_mem_eq(&plain, &found, sizeof plain);
}
END_TEST

START_TEST(patches_settle_what_a_few_matches_in_one_spot_do_not)
{
    for (int i = 0; i < 30; i++) {
        const vec2 a = jittered((vec2){160, 120}, 25);
        two_views_add_match(scene, a, jittered(project_point(&TILT, a), 1));
    }
    for (int i = 0; i < 300; i++)
        two_views_add_unmatched(scene, anywhere());
    ck_assert_int_eq(fit(MODEL_HOMOGRAPHY, 3, NULL), MODEL_NONE);
    two_views_paint(scene, TILT);
    mat3 found;
    ck_assert(fit_on_pictures(&found));
    ck_assert_double_lt(error_at_frame_corners(found, &TILT), 0.5);
}
END_TEST

SUITE(model_fit)
{
    const int all_kinds = ARRAY_LEN(KINDS), kinds = 2; /* those two need no true camera */
    TCase *tests = suite_case(suite, "model_fit");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_loop_test(tests, homography_is_found_among_four_times_as_many_wrong_matches, 0,
                        SEEDS);
    tcase_add_loop_test(tests, fundamental_matrix_predicts_unseen_points, 0, SEEDS);
    tcase_add_loop_test(tests, flags_follow_the_matrix_in_match_order, 0, kinds);
    tcase_add_loop_test(tests, printed_corners_give_the_same_bits, 0, kinds);
    tcase_add_loop_test(tests, fifteen_inliers_are_the_least, 0, kinds);
    tcase_add_loop_test(tests, random_matches_give_no_model_however_many, 0, all_kinds);
    tcase_add_loop_test(tests, a_wrong_match_repeated_counts_once, 0, all_kinds);
    tcase_add_loop_test(tests, collapsed_matches_give_no_model, 0, all_kinds);
    tcase_add_loop_test(tests, matches_on_one_line_give_no_model, 0, all_kinds * SEEDS);
    tcase_add_loop_test(tests, a_homography_from_a_strip_is_right_or_absent, 0, SEEDS);
    tcase_add_test(tests, a_small_object_is_found_in_a_scene);
    tcase_add_loop_test(tests, a_few_right_matches_among_as_many_wrong_ones_are_found, 0, SEEDS);
    tcase_add_loop_test(tests, a_still_camera_fits_both_kinds, 0, kinds);
    tcase_add_loop_test(tests, pictures_correct_biased_corners, 0, 4);
    tcase_add_loop_test(tests, pictures_that_are_flat_or_of_another_surface_leave_the_model_alone,
                        0, 2);
    tcase_add_test(tests, patches_settle_what_a_few_matches_in_one_spot_do_not);
}
