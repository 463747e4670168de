/* Dense stereo stops at any of its polls, also in the middle of a long row. */
#include "cpu/disparity.h"
#include "tests/cancel/polls.h"
#include "tests/support/stereo_scene.h"
#include "tests/support/suite.h"

enum {
    HEIGHT = 3,
    POLLS_IN_A_SWEEP = 3,
    MOST_POLLS_TO_LEAVE = 8 /* each later step asks once */
};

START_TEST(dense_stereo_leaves_at_once)
{
    stereo_scene *scene =
        stereo_scene_create(POLLS_IN_A_SWEEP * POLLED_COLUMNS, HEIGHT,
                            (disparity_search){.count = 9, .fills_holes = true}, 1);
    int poll = 0;
    for (;; poll++) {
        polls_begin(poll, NULL);
        run_task_at((simd_level)_i, stereo_scene_task(scene));
        const int count = polls_end();
        ck_assert_int_le(count, poll + MOST_POLLS_TO_LEAVE);
        if (count <= poll) break;
    }
    ck_assert_int_ge(poll, (intmax_t)2 * POLLS_IN_A_SWEEP * HEIGHT);
    stereo_scene_destroy(scene);
}
END_TEST

SUITE(cancel_disparity)
{
    TCase *tests = suite_case(suite, "polls");
    for (int level = 0; level < SIMD_LEVEL_COUNT; level++)
        if (simd_level_available((simd_level)level))
            tcase_add_loop_test(tests, dense_stereo_leaves_at_once, level, level + 1);
}
