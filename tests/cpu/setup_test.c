/* What a caller settles before cpu_run(): the scratch, and the SIMD level. */
#include "cpu/cpu.h"
#include "tests/support/suite.h"

#include <stdlib.h>

static size_t scratch_for_detecting(const options *settings, int width, int height, int masks)
{
    struct task task = {0};
    const image size = {.width = width, .height = height, .channels = 1};
    const operation *mask = masks ? task_load_pixels(&task, size, false) : NULL;
    const operation *prepared =
        task_prepare(&task, task_load_pixels(&task, size, false), settings, NULL, 1);
    task_detect(&task, prepared, mask, (feature_arguments){settings, NULL}, (features){0});
    return cpu_scratch_bytes(&task);
}

START_TEST(scratch_stays_modest_for_200_megapixels)
{
    const size_t pixels = 200000000;
    options settings = options_for(DETECTOR_SHI_TOMASI);
    ck_assert_uint_lt(scratch_for_detecting(&settings, 20000, 10000, 0), pixels);

    settings = options_for(DETECTOR_ORB);
    ck_assert_uint_lt(scratch_for_detecting(&settings, 20000, 10000, 0), 2 * pixels);

    settings.scale_factor = 1.05F;
    settings.max_corners = MAX_CORNERS;
    settings.min_distance = 1000;
    settings.grid_columns = settings.grid_rows = MAX_GRID_SIDE;
    ck_assert_uint_lt(scratch_for_detecting(&settings, 20000, 10000, 1), 6 * pixels);
}
END_TEST

START_TEST(the_images_of_a_task_take_turns_in_its_scratch)
{
    options settings = options_for(DETECTOR_ORB);
    settings.upsample = 2;
    struct task task = {0};
    const image size = {.width = 1000, .height = 700, .channels = 1};
    operation *sources[] = {task_load_pixels(&task, size, false),
                            task_load_pixels(&task, size, false)};
    for (size_t i = 0; i < ARRAY_LEN(sources); i++)
        task_detect(&task, task_prepare(&task, sources[i], &settings, NULL, 1), NULL,
                    (feature_arguments){&settings, NULL}, (features){0});
    ck_assert_uint_eq(cpu_scratch_bytes(&task), scratch_for_detecting(&settings, 1000, 700, 0));
}
END_TEST

static status choose_with(const char *value, simd_level *level, problem *why)
{
    setenv("CORNERD_SIMD", value, 1);
    const status result = simd_level_chosen(level, why);
    unsetenv("CORNERD_SIMD");
    return result;
}

START_TEST(the_variable_forces_a_level_or_says_why_not)
{
    simd_level best = SIMD_NONE;
    simd_level chosen;
    problem why;
    for (simd_level level = SIMD_NONE; level < SIMD_LEVEL_COUNT; level++) {
        const bool available = simd_level_available(level);
        ck_assert_int_eq(choose_with(simd_level_name(level), &chosen, &why),
                         available ? STATUS_OK : STATUS_UNAVAILABLE);
        if (!available) continue;
        ck_assert_int_eq(chosen, level);
        best = level;
    }
    ck_assert_int_eq(choose_with("", &chosen, &why), STATUS_OK);
    ck_assert_int_eq(chosen, best);
    ck_assert_int_eq(choose_with("None", &chosen, &why), STATUS_OK);
    ck_assert_int_eq(chosen, SIMD_NONE);
    ck_assert_int_eq(choose_with("mmx", &chosen, &why), STATUS_UNAVAILABLE);
    ck_assert_int_eq(chosen, best);
    ck_assert(strstr(why.detail, "\"mmx\"") && strstr(why.detail, simd_level_name(best)));
}
END_TEST

SUITE(cpu_setup)
{
    TCase *tests = suite_case(suite, "setup");
    tcase_add_test(tests, scratch_stays_modest_for_200_megapixels);
    tcase_add_test(tests, the_images_of_a_task_take_turns_in_its_scratch);
    tcase_add_test(tests, the_variable_forces_a_level_or_says_why_not);
}
