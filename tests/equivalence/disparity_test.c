/* Dense stereo on every back end, against the naive matcher. */
#include "tests/cpu/naive_disparity.h"
#include "tests/equivalence/match_trial.h"
#include "tests/support/stereo_scene.h"

#include <stdlib.h>

/* Returns how many pixels are known, and destroys the scene. */
static int check_values(stereo_scene *scene, float *want, int number)
{
    const image *shape = scene->pictures;
    int known = 0;
    for (int i = 0; i < (int)image_area(shape); i++) {
        if (float_bits(scene->found[i]) != float_bits(want[i]))
            ck_abort_msg("case %d, %dx%d with %d from %d: (%d, %d) is %g, not %g", number,
                         shape->width, shape->height, scene->search.count,
                         scene->search.min_disparity, i % shape->width, i / shape->width,
                         scene->found[i], want[i]);
        known += !isnan(want[i]);
    }
    free(want);
    stereo_scene_destroy(scene);
    return known;
}

/* A GPU gets them as one batch. */
static int check_scenes(int back_end, stereo_scene *const *scenes, int count)
{
    struct task *tasks[MAX_BATCH_TASKS] = {NULL};
    for (int i = 0; i < count; i++)
        tasks[i] = stereo_scene_task(scenes[i]);
    run_tasks(back_end, tasks, count);
    int known = 0;
    for (int i = 0; i < count; i++)
        known +=
            check_values(scenes[i], naive_disparity(scenes[i]->pictures, &scenes[i]->search), i);
    return known;
}

START_TEST(any_size_and_range)
{
    static const struct {
        int width, height, count, least;
    } cases[] = {{1, 1, 1, 0},        {1, 130, 1, 0},       {130, 1, 3, -1},
                 {2, 2, 512, -256},   {33, 17, 2, 0},       {31, 33, 16, -8},
                 {64, 32, 31, 3},     {65, 35, 33, -40},    {97, 14, 64, 0},
                 {112, 13, 65, -20},  {161, 11, 128, 0},    {150, 12, 129, -64},
                 {259, 9, 256, -100}, {230, 10, 257, -128}, {401, 10, 512, -200},
                 {40, 9, 20, 65536},  {40, 9, 20, -65536},  {90, 12, 7, -70}};
    stereo_scene *scenes[ARRAY_LEN(cases)];
    for (size_t i = 0; i < ARRAY_LEN(cases); i++)
        scenes[i] = stereo_scene_create(
            cases[i].width, cases[i].height,
            (disparity_search){cases[i].least, cases[i].count, .fills_holes = i % 3 == 2}, i);
    ck_assert_int_gt(check_scenes(_i, scenes, ARRAY_LEN(cases)), 8000);
}
END_TEST

START_TEST(every_option_with_empty_parts)
{
    enum {
        COMBINATIONS = 8
    };
    stereo_scene *scenes[COMBINATIONS];
    for (int i = 0; i < COMBINATIONS; i++) {
        const disparity_search search = {-5,    20 + i, i & 1, i & 2, i & 4 ? 47.3F : 0,
                                         1.25F, {NULL}};
        scenes[i] = stereo_scene_create(53 + i, 45 - i, search, 100 + (uint64_t)i);
        if (i != 1) stereo_scene_empty(scenes[i], 0, (rect){40, 0, 70, 9 + i});
        if (i != 2) stereo_scene_empty(scenes[i], 1, (rect){i, 25, 12 + i, 30});
    }
    ck_assert_int_gt(check_scenes(_i, scenes, COMBINATIONS), 6000);
}
END_TEST

/* Flat and periodic pictures tie, and noise makes the greatest costs and many small regions. */
START_TEST(ties_and_noise)
{
    stereo_scene *scenes[2 * PICTURE_KIND_COUNT];
    for (int i = 0; i < 2 * PICTURE_KIND_COUNT; i++) {
        scenes[i] = stereo_scene_create(70, 37, (disparity_search){-2, .count = i % 2 ? 6 : 40}, 0);
        for (int side = 0; side < 2; side++)
            picture_paint(&scenes[i]->pictures[side], (picture_kind)(i / 2),
                          (uint64_t)i + (side && i % 2));
    }
    ck_assert_int_gt(check_scenes(_i, scenes, 2 * PICTURE_KIND_COUNT), 5000);
}
END_TEST

/* Blocks, tiles and races need a picture of some size, which only the CPU back end is quick on. */
START_TEST(a_large_pair_equals_the_cpu)
{
    const bool is_emulated = strstr(test_gpu()->device, "emulation");
    static const int counts[] = {128, 50, 200, 400};
    for (int i = 0; i < (is_emulated ? 1 : 4); i++) {
        const disparity_search search = {-9, counts[i], i == 1, i == 2, 0, 0, {NULL}};
        stereo_scene *scene =
            stereo_scene_create(is_emulated ? 290 : 753, is_emulated ? 70 : 301, search, 7);
        const image *right = &scene->pictures[1];
        for (int y = 0; y < right->height; y++)
            for (int x = 0; x < right->width; x++)
                image_row(right, y)[x] +=
                    rng_between(&scene->buffers->random, 0, y * 90 / right->height);
        const size_t bytes = image_area(right) * sizeof(float);
        struct task *task = stereo_scene_task(scene);
        run_tasks(SIMD_NONE, &task, 1);
        float *want = memcpy(naive_allocate(bytes, 1), scene->found, bytes);
        memset(scene->found, 0, bytes);
        run_tasks(ON_GPU, &task, 1);
        ck_assert_int_gt(check_values(scene, want, i), 4000);
    }
}
END_TEST

static void add_tests(TCase *tests, int back_end)
{
    add_on_back_end(tests, any_size_and_range, back_end);
    add_on_back_end(tests, every_option_with_empty_parts, back_end);
    add_on_back_end(tests, ties_and_noise, back_end);
}

SUITE(disparity)
{
    add_at_simd_levels(suite, add_tests);
}

SUITE(disparity_gpu)
{
    if (!test_gpu_available("disparity_gpu")) return;
    add_tests(suite_case(suite, "gpu"), ON_GPU);
    tcase_add_test(suite_case(suite, "large"), a_large_pair_equals_the_cpu);
}
