/* Dense stereo finds the truth of rendered scenes, and says so where it cannot. */
#include "tests/support/stereo_scene.h"
#include "tests/support/suite.h"

enum {
    WIDTH = 320,
    HEIGHT = 240
};

/* Shares of the pixels that both pictures show, but for the last. */
typedef struct accuracy {
    double known, wrong; /* a wrong one is over a pixel off */
    double mean_error;   /* of the rest */
    double known_though_hidden;
} accuracy;

static void match_scene(stereo_scene *scene)
{
    simd_level level;
    problem why;
    ck_assert_int_eq(simd_level_chosen(&level, &why), STATUS_OK);
    run_task_at(level, stereo_scene_task(scene));
}

static accuracy accuracy_of(const stereo_scene *scene)
{
    accuracy sums = {0};
    const int area = (int)image_area(scene->pictures);
    int shown = 0;
    for (int i = 0; i < area; i++) {
        const float error = fabsf(scene->found[i] - scene->truth[i]);
        shown += !isnan(scene->truth[i]);
        sums.known += !isnan(error);
        sums.wrong += error > 1;
        sums.mean_error += error <= 1 ? error : 0;
        sums.known_though_hidden += isnan(scene->truth[i]) && !isnan(scene->found[i]);
    }
    return (accuracy){sums.known / shown, sums.wrong / shown,
                      sums.mean_error / (sums.known - sums.wrong),
                      sums.known_though_hidden / (area - shown)};
}

START_TEST(slanted_boards_are_found_to_a_fraction_of_a_pixel)
{
    static const disparity_search searches[] = {
        {0, .count = 48}, {-30, .count = 41}, {12, .count = 32, .is_vertical = true}};
    stereo_scene *scene = stereo_scene_create(WIDTH, HEIGHT, searches[_i], (uint64_t)_i);
    match_scene(scene);
    const accuracy found = accuracy_of(scene);
    ck_assert_double_gt(found.known, 0.98);
    ck_assert_double_lt(found.wrong, 0.01);
    ck_assert_double_lt(found.mean_error, 0.16); /* whole pixels would give 0.25 */
    ck_assert_double_lt(found.known_though_hidden, 0.12);
    stereo_scene_destroy(scene);
}
END_TEST

START_TEST(filling_leaves_no_hole_and_changes_no_known_value)
{
    static float unfilled[WIDTH * HEIGHT];
    stereo_scene *scene = stereo_scene_create(WIDTH, HEIGHT, (disparity_search){.count = 48}, 5);
    match_scene(scene);
    memcpy(unfilled, scene->found, sizeof unfilled);
    scene->search.fills_holes = true;
    match_scene(scene);
    for (int i = 0; i < WIDTH * HEIGHT; i++)
        if (isnan(unfilled[i]) ? isnan(scene->found[i]) : scene->found[i] != unfilled[i])
            ck_abort_msg("pixel %d went from %g to %g", i, unfilled[i], scene->found[i]);
    ck_assert_double_lt(accuracy_of(scene).wrong, 0.03);
    stereo_scene_destroy(scene);
}
END_TEST

/* The two black parts have the same shape, so their edges would match each other perfectly. */
START_TEST(what_a_map_left_empty_gives_no_false_value)
{
    const rect left = {120, 60, 200, 180};
    const rect right = {80, 60, 160, 180};
    stereo_scene *scene =
        stereo_scene_create(WIDTH, HEIGHT, (disparity_search){.count = 48, .fills_holes = _i}, 6);
    stereo_scene_empty(scene, 0, left);
    stereo_scene_empty(scene, 1, right);
    match_scene(scene);
    for (int i = 0; i < WIDTH * HEIGHT; i++)
        if (rect_holds(&left, i % WIDTH, i / WIDTH) && !isnan(scene->found[i]))
            ck_abort_msg("the empty pixel %d has the value %g", i, scene->found[i]);
    const accuracy found = accuracy_of(scene);
    ck_assert_double_gt(found.known, 0.7);
    if (!_i) ck_assert_double_lt(found.wrong, 0.01);
    stereo_scene_destroy(scene);
}
END_TEST

START_TEST(memory_follows_the_pixels_and_not_the_volume)
{
    const image frame = {NULL, 3840, 3840, 2160, 1};
    struct task task = {0};
    const operation *picture = task_load_pixels(&task, frame, false);
    task_disparity(&task, picture, picture, (disparity_search){.count = MAX_DISPARITIES}, NULL);
    ck_assert_uint_lt(cpu_scratch_bytes(&task), 8 * image_area(&frame));
}
END_TEST

SUITE(disparity_accuracy)
{
    TCase *tests = suite_case(suite, "scenes");
    tcase_add_loop_test(tests, slanted_boards_are_found_to_a_fraction_of_a_pixel, 0, 3);
    tcase_add_test(tests, filling_leaves_no_hole_and_changes_no_known_value);
    tcase_add_loop_test(tests, what_a_map_left_empty_gives_no_false_value, 0, 2);
    tcase_add_test(tests, memory_follows_the_pixels_and_not_the_volume);
}
