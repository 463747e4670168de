/* The GPU decoder's logic against libjpeg-turbo. It needs no GPU. */
#include <stdlib.h>

#include "tests/support/jpeg_damage.h"
#include "tests/support/jpeg_model.h"
#include "tests/support/suite.h"

enum {
    GOOD_FILES = 600,
    DAMAGED_FILES = 250, /* of each kind */
    MISLED_FILES = 300
};

START_TEST(good_files_decode_exactly)
{
    for (uint64_t seed = 0; seed < GOOD_FILES; seed++) {
        rng random = {seed};
        const jpeg_recipe recipe = random_layout_recipe(&random, 150);
        const made_file file = make_jpeg(&recipe);
        const model_result result = compare_model(file_span(file), _i ? 3 : 1, -1);
        ck_assert_msg(result == MODEL_AGREES, "result %d: %s", result,
                      describe_jpeg_recipe(&recipe));
        free(file.data);
    }
}
END_TEST

START_TEST(damaged_files_decode_exactly_or_not_at_all)
{
    int reached = 0;
    for (int seed = 0; seed < DAMAGED_FILES; seed++) {
        rng random = {(uint64_t)(_i * DAMAGED_FILES + seed)};
        const jpeg_recipe recipe = random_layout_recipe(&random, 100);
        made_file file = make_jpeg(&recipe);
        damage_jpeg(&file, _i, &random);
        const model_result result = compare_model(file_span(file), seed % 2 ? 3 : 1, -1);
        ck_assert_msg(result != MODEL_DIFFERS, "%s, seed %d: %s", jpeg_damage_name(_i), seed,
                      describe_jpeg_recipe(&recipe));
        reached += result != MODEL_NO_LAYOUT;
        free(file.data);
    }
    ck_assert_int_gt(reached, DAMAGED_FILES / 10);
}
END_TEST

START_TEST(a_wrong_guess_never_gives_wrong_pixels)
{
    int caught = 0;
    for (uint64_t seed = 0; seed < MISLED_FILES; seed++) {
        rng random = {seed};
        const jpeg_recipe recipe = random_layout_recipe(&random, 150);
        const made_file file = make_jpeg(&recipe);
        const model_result result =
            compare_model(file_span(file), seed % 2 ? 3 : 1, rng_between(&random, 1, 6));
        ck_assert_msg(result != MODEL_DIFFERS, "%s", describe_jpeg_recipe(&recipe));
        caught += result == MODEL_HANDED_BACK;
        free(file.data);
    }
    ck_assert_int_gt(caught, MISLED_FILES / 10);
}
END_TEST

SUITE(jpeg_logic)
{
    TCase *cases = suite_case(suite, "logic");
    tcase_add_loop_test(cases, good_files_decode_exactly, 0, 2);
    tcase_add_loop_test(cases, damaged_files_decode_exactly_or_not_at_all, 0, DAMAGE_KINDS);
    tcase_add_test(cases, a_wrong_guess_never_gives_wrong_pixels);
}
