/* Relative poses of synthetic scenes, against the motion that made them. */
#include "fitting/essential.h"

#include "fitting/model_fit.h"
#include "fitting/polynomial.h"
#include "tests/support/random.h"
#include "tests/support/suite.h"
#include "tests/support/two_views.h"

enum {
    CAPACITY = 1000,
    SEEDS = 6
};

static const mat3 CAMERA_A = {{{500, 0, 320}, {0, 505, 240}, {0, 0, 1}}};
static const mat3 CAMERA_B = {{{620, 2, 300}, {0, 610, 255}, {0, 0, 1}}};

static two_views *scene;
static rng random_source;
static bool inliers[CAPACITY];
static motion truth;

static void set_up(void)
{
    scene = two_views_create(CAPACITY);
    scene->views.camera_a = CAMERA_A;
    scene->views.camera_b = CAMERA_B;
    random_source.state = 0;
}

static void tear_down(void)
{
    two_views_destroy(scene);
}

static double within(double most)
{
    return most * (2 * rng_unit(&random_source) - 1);
}

static vec3 random_vector(double most)
{
    const double x = within(most), y = within(most), z = within(most);
    return (vec3){x, y, z};
}

static void move_at_random(int seed)
{
    random_source.state = (uint64_t)seed;
    truth.rotation = small_rotation(random_vector(0.2));
    truth.translation = vec3_unit(random_vector(1));
}

static vec3 random_ray(void)
{
    const vec3 ray = random_vector(1);
    return (vec3){0.6 * ray.x, 0.45 * ray.y, 1};
}

static vec2 on_plane(vec3 point)
{
    return (vec2){point.x / point.z, point.y / point.z};
}

static vec3 seen_from_b(vec3 point)
{
    return vec3_add(mat3_apply(truth.rotation, point), truth.translation);
}

static void add_point(vec3 point, double noise)
{
    const vec2 b = on_plane(mat3_apply(CAMERA_B, seen_from_b(point)));
    const vec3 miss = random_vector(noise);
    two_views_add_match(scene, on_plane(mat3_apply(CAMERA_A, point)),
                        (vec2){b.x + miss.x, b.y + miss.y});
}

static void add_in_depth(int count, double depth, double noise)
{
    for (int i = 0; i < count; i++) {
        const vec3 ray = random_ray();
        add_point(vec3_scale(ray, depth * (1 + within(0.5))), noise);
    }
}

/* The plane is n . x = 1. */
static void add_flat(int count, vec3 n)
{
    for (int i = 0; i < count; i++) {
        const vec3 ray = random_ray();
        add_point(vec3_scale(ray, 1 / vec3_dot(n, ray)), 0.5);
    }
}

static void add_wrong(int count)
{
    for (int i = 0; i < count; i++) {
        const vec2 a = on_plane(mat3_apply(CAMERA_A, random_ray()));
        two_views_add_match(scene, a, on_plane(mat3_apply(CAMERA_B, random_ray())));
    }
}

static fitted_model fit(model_kind kind)
{
    fitted_model model;
    problem why;
    ck_assert_int_eq(model_fit(&scene->views, kind, 2, &model, inliers, &why), STATUS_OK);
    return model;
}

static double distance_between(mat3 a, mat3 b)
{
    const mat3 difference = mat3_blend(-1, a, b);
    return sqrt(mat3_dot(difference, difference));
}

static void assert_true_motion(fitted_model model, double degrees)
{
    ck_assert_int_eq(model.kind, MODEL_ESSENTIAL);
    motion found;
    mat3 matrix;
    memcpy(&found.rotation, model.rotation, sizeof model.rotation);
    memcpy(&found.translation, model.translation, sizeof model.translation);
    memcpy(&matrix, model.matrix, sizeof matrix);
    const double limit = degrees * M_PI / 180;
    ck_assert_double_lt(distance_between(found.rotation, truth.rotation) / M_SQRT2, limit);
    ck_assert_double_lt(vec3_length(vec3_add(found.translation, vec3_scale(truth.translation, -1))),
                        limit);
    ck_assert_double_eq_tol(vec3_length(found.translation), 1, 1e-12);
    ck_assert_double_lt(distance_between(mat3_cofactors(found.rotation), found.rotation), 1e-12);
    ck_assert_double_lt(distance_between(matrix, essential_matrix(&found)), 1e-12);
}

START_TEST(all_ten_real_roots_are_found)
{
    static const double wanted[MAX_DEGREE] = {-900, -7, -1.5, -0.3, 0.001, 0.5, 0.52, 1.1, 3, 40};
    polynomial product = {0, {1}};
    for (int i = 0; i < MAX_DEGREE; i++) {
        polynomial next = {.degree = i + 1};
        polynomial_add_product(&next, 1, &product, &(polynomial){1, {-wanted[i], 1}});
        product = next;
    }
    double roots[MAX_DEGREE];
    ck_assert_int_eq(polynomial_roots(&product, roots), MAX_DEGREE);
    for (int i = 0; i < MAX_DEGREE; i++) {
        int equal = 0;
        for (int j = 0; j < MAX_DEGREE; j++)
            equal += fabs(roots[j] / wanted[i] - 1) < 1e-9;
        ck_assert_int_eq(equal, 1);
    }
    ck_assert_int_eq(polynomial_roots(&(polynomial){2, {1, 0, 1}}, roots), 0);
    ck_assert_int_eq(polynomial_roots(&(polynomial){2, {0}}, roots), 0);
}
END_TEST

START_TEST(five_points_give_the_true_matrix_among_up_to_ten)
{
    const int trials = 1000;
    int solved = 0, most = 0;
    for (int trial = 0; trial < trials; trial++) {
        move_at_random(trial);
        if (_i < 3) truth = (motion){mat3_identity(), mat3_row(mat3_identity(), _i)};
        point_pair pairs[5];
        for (size_t i = 0; i < ARRAY_LEN(pairs); i++) {
            const vec3 ray = random_ray(), point = vec3_scale(ray, 4 + within(2));
            pairs[i] = (point_pair){on_plane(point), on_plane(seen_from_b(point))};
        }
        mat3 solutions[MAX_SAMPLE_MODELS];
        const int count = five_point_solutions(pairs, solutions);
        double best = 0;
        for (int i = 0; i < count; i++)
            best = fmax(
                best, fabs(mat3_dot(mat3_unit(solutions[i]), mat3_unit(essential_matrix(&truth)))));
        solved += best > 1 - 1e-8;
        most = max_int(most, count);
    }
    ck_assert_int_ge(solved, 0.98 * trials);
    ck_assert_int_ge(most, 6);
}
END_TEST

START_TEST(the_motion_is_found_among_twice_as_many_wrong_matches)
{
    move_at_random(_i);
    add_in_depth(200, 6, 0.7);
    add_wrong(400);
    assert_true_motion(fit(MODEL_ESSENTIAL), 0.5);
    int right = 0, wrong = 0;
    for (int i = 0; i < scene->a.count; i++)
        *(i < 200 ? &right : &wrong) += inliers[i];
    ck_assert_int_eq(right, 200);
    ck_assert_int_le(wrong, 10);
}
END_TEST

START_TEST(exact_matches_give_the_exact_motion)
{
    truth =
        (motion){mat3_identity(), vec3_scale(mat3_row(mat3_identity(), _i % 3), _i < 3 ? 1 : -1)};
    add_in_depth(40, 6, 0);
    assert_true_motion(fit(MODEL_ESSENTIAL), 0.002);
}
END_TEST

START_TEST(points_behind_the_cameras_or_without_a_position_are_no_inliers)
{
    move_at_random(1);
    add_in_depth(20, -6, 0);
    add_in_depth(110, 6, 0.3);
    for (int i = 20; i < 30; i++)
        scene->b.corners[i].x = scene->b.corners[i].y = NAN;
    assert_true_motion(fit(MODEL_ESSENTIAL), 0.3);
    for (int i = 0; i < scene->a.count; i++)
        ck_assert_int_eq(inliers[i], i >= 30);
}
END_TEST

START_TEST(a_camera_that_only_turns_gives_no_motion)
{
    move_at_random(_i);
    add_in_depth(400, 1e6, 0.4 * _i);
    add_wrong(60 * _i);
    ck_assert_int_eq(fit(MODEL_ESSENTIAL).kind, MODEL_NONE);
    ck_assert_int_eq(fit(MODEL_HOMOGRAPHY).kind, MODEL_HOMOGRAPHY);
}
END_TEST

START_TEST(a_flight_over_flat_ground_gives_its_motion)
{
    move_at_random(_i);
    truth.translation = (vec3){0.8, 0.6, 0};
    add_flat(300, (vec3){0.01, -0.02, 0.25});
    add_wrong(100);
    assert_true_motion(fit(MODEL_ESSENTIAL), 1);
}
END_TEST

/* Both of the plane's motions put every point in front of the cameras. */
START_TEST(a_walk_towards_a_wall_needs_points_off_it)
{
    move_at_random(_i);
    truth.translation = mat3_apply(truth.rotation, vec3_unit((vec3){0.5, 0.1, -1}));
    add_flat(300, (vec3){0.03, 0.04, 0.2});
    add_wrong(100);
    ck_assert_int_eq(fit(MODEL_ESSENTIAL).kind, MODEL_NONE);
    add_in_depth(50, 8, 0.5);
    assert_true_motion(fit(MODEL_ESSENTIAL), 1);
}
END_TEST

START_TEST(a_few_points_off_the_main_plane_decide_a_fundamental_matrix)
{
    move_at_random(_i);
    add_in_depth(40, 3, 0.5);
    add_flat(300, (vec3){0.03, 0.04, 0.12});
    add_wrong(60);
    ck_assert_int_eq(fit(MODEL_FUNDAMENTAL).kind, MODEL_FUNDAMENTAL);
    int kept = 0;
    for (int i = 0; i < 40; i++)
        kept += inliers[i];
    ck_assert_int_ge(kept, 38);
}
END_TEST

START_TEST(a_small_patch_gives_no_motion)
{
    move_at_random(_i);
    for (int i = 0; i < 60; i++)
        add_point(vec3_add((vec3){0, 0, 6}, random_vector(0.25)), 1);
    add_wrong(20);
    ck_assert_int_eq(fit(MODEL_ESSENTIAL).kind, MODEL_NONE);
}
END_TEST

SUITE(essential)
{
    TCase *tests = suite_case(suite, "essential");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, all_ten_real_roots_are_found);
    tcase_add_loop_test(tests, five_points_give_the_true_matrix_among_up_to_ten, 0, 4);
    tcase_add_loop_test(tests, the_motion_is_found_among_twice_as_many_wrong_matches, 0, SEEDS);
    tcase_add_loop_test(tests, exact_matches_give_the_exact_motion, 0, 6);
    tcase_add_test(tests, points_behind_the_cameras_or_without_a_position_are_no_inliers);
    tcase_add_loop_test(tests, a_camera_that_only_turns_gives_no_motion, 0, SEEDS);
    tcase_add_loop_test(tests, a_flight_over_flat_ground_gives_its_motion, 0, SEEDS);
    tcase_add_loop_test(tests, a_walk_towards_a_wall_needs_points_off_it, 0, SEEDS);
    tcase_add_loop_test(tests, a_few_points_off_the_main_plane_decide_a_fundamental_matrix, 0,
                        SEEDS);
    tcase_add_loop_test(tests, a_small_patch_gives_no_motion, 0, SEEDS);
}
