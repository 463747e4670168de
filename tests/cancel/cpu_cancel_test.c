/* The CPU back end stops anywhere. Guard pages and the sanitizers show that it stays in bounds. */
#include "cpu/ranking.h"
#include "tests/cancel/polls.h"
#include "tests/support/scenarios.h"
#include "tests/support/suite.h"

enum {
    SEEDS = 3,
    STOPS = 12,
    MOST_POLLS_TO_LEAVE = 32, /* each enclosing loop and each later step asks once */
    KEYS = 8 * KEYS_PER_POLL,
    SIDE = 640
};

/* Runs and destroys the fixture, and returns its number of polls. */
static int run_cancelled_at(fixture *self, int poll)
{
    polls_begin(poll, NULL);
    fixture_run_at(self, SIMD_NONE);
    const int count = polls_end();
    fixture_destroy(self);
    return count;
}

START_TEST(every_scenario_leaves_at_once)
{
    const scenario *which = &scenarios[_i];
    for (int seed = 0; seed < min_int(which->seeds, SEEDS); seed++) {
        const int all = run_cancelled_at(scenario_fixture(which, seed), INT_MAX);
        for (int poll = 0; poll < all; poll += 1 + all / STOPS) {
            const int count = run_cancelled_at(scenario_fixture(which, seed), poll);
            ck_assert_msg(count <= poll + MOST_POLLS_TO_LEAVE,
                          "%s, seed %d: cancelled at poll %d, it went on to %d", which->name, seed,
                          poll, count);
        }
    }
}
END_TEST

/* A flat image has no corners, so the polls are those of the passes over it. */
START_TEST(a_scan_asks_along_the_way)
{
    fixture *self = fixture_create((detector_kind)_i, 0);
    fixture_want_corners(self, fixture_add_image(self, PICTURE_FLAT, 100, 5 * SIDE, 1));
    ck_assert_int_ge(run_cancelled_at(self, INT_MAX), 5 * SIDE / 64);
}
END_TEST

START_TEST(dense_descriptors_stop_between_tiles)
{
    fixture *self = fixture_create(DETECTOR_SHI_TOMASI, 0);
    self->settings.dense_stride = 1;
    fixture_input *input = fixture_add_image(self, PICTURE_NOISE, SIDE, SIDE, 1);
    fixture_want_dense(self, input);
    polls_begin(INT_MAX, NULL);
    fixture_run_at(self, SIMD_NONE);
    const int all = polls_end();

    const size_t bytes = (size_t)self->settings.descriptor_bytes;
    uint8_t *middle = input->dense + (size_t)(SIDE + 1) * (SIDE / 2) * bytes;
    const uint8_t mark = ~*middle;
    *middle = mark;
    polls_begin(all - 7, NULL); /* There are nine tiles, and the middle is in the fifth. */
    run_task_at(SIMD_NONE, &self->task);
    polls_end();
    ck_assert_uint_eq(*middle, mark);
    fixture_destroy(self);
}
END_TEST

/* Each corner matches itself, so the reverse search has as much to do as the forward one. */
START_TEST(l2_matching_leaves_at_once)
{
    enum {
        CORNERS = 150
    };
    static keypoint corners[CORNERS];
    static uint8_t descriptors[CORNERS][L2_BYTES];
    static match matches[CORNERS];
    for (int i = 0; i < CORNERS; i++)
        corners[i].y = descriptors[i][0] = (uint8_t)(7 * i);
    struct task task = {0};
    const operation *set =
        task_recall(&task, (features){CORNERS, corners, *descriptors}, L2_BYTES, 0);
    task_match(&task, set, set, (matching){_i ? 2 : -1, -1, 0.8, true, .metric = METRIC_L2},
               matches);
    int poll = 0;
    for (;; poll++) {
        polls_begin(poll, NULL);
        run_task_at(SIMD_NONE, &task);
        const int count = polls_end();
        ck_assert_int_le(count, poll + 4); /* two sorts and two searches */
        if (count <= poll) break;
    }
    ck_assert_int_ge(poll, 2 * CORNERS / 64);
    ck_assert_int_eq(matches[CORNERS - 1].partner, CORNERS - 1);
}
END_TEST

START_TEST(ranking_stops_inside_a_partition_and_loses_no_key)
{
    static uint64_t keys[KEYS];
    for (size_t i = 0; i < KEYS; i++)
        keys[i] = i;
    polls_begin(1, NULL);
    if (_i)
        keys_sort(keys, KEYS);
    else
        keys_split_at(keys, KEYS, KEYS / 2);
    ck_assert_int_eq(polls_end(), 2);
    bool seen[KEYS] = {false};
    int unmoved = 0;
    for (size_t i = 0; i < KEYS; i++) {
        seen[keys[i]] = true;
        unmoved += keys[i] == i;
    }
    ck_assert_ptr_null(memchr(seen, false, sizeof seen));
    ck_assert_int_gt(unmoved, KEYS / 2);
}
END_TEST

SUITE(cancel_cpu)
{
    TCase *tests = suite_case(suite, "polls");
    tcase_add_loop_test(tests, every_scenario_leaves_at_once, 0, scenario_count);
    tcase_add_loop_test(tests, a_scan_asks_along_the_way, 0, DETECTOR_COUNT);
    tcase_add_test(tests, dense_descriptors_stop_between_tiles);
    tcase_add_loop_test(tests, l2_matching_leaves_at_once, 0, 2);
    tcase_add_loop_test(tests, ranking_stops_inside_a_partition_and_loses_no_key, 0, 2);
}
