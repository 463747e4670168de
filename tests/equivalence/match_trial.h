/* Matching two made-up sets on any back end, against the naive matcher. */
#pragma once

#include "cpu/cpu.h"
#include "tests/cpu/naive.h"
#include "tests/support/gpu_device.h"
#include "tests/support/random.h"
#include "tests/support/suite.h"

enum {
    ON_GPU = SIMD_LEVEL_COUNT /* a back end is this or a SIMD level */
};

typedef struct trial {
    features sets[2];
    int descriptor_bytes;
    matching rule;
    match *got;
    struct task task;
} trial;

/* All its corners are at the origin, with rows of zeros. */
trial *trial_create(int count_a, int count_b, int descriptor_bytes, matching rule);
void trial_destroy(trial *self);

/* Plans the trial's task, whose last operation is the match. */
struct task *trial_task(trial *self);

/* Fails the test if a back end hands a task back. */
void run_tasks(int back_end, struct task *const *tasks, int count);
void run_trials(int back_end, trial *const *trials, int count);

/* Returns the number of matches, and destroys the trial. */
int check_against_naive(trial *self, int number);

/* The test gets the back end as `_i`. */
static inline void add_on_back_end(TCase *tests, const TTest *test, int back_end)
{
    tcase_add_loop_test(tests, test, back_end, back_end + 1);
}

/* Gives each level that this processor has a case of its own. */
void add_at_simd_levels(Suite *suite, void (*add_tests)(TCase *tests, int back_end));
