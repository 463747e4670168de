#include "tests/equivalence/match_trial.h"

#include <stdlib.h>

enum {
    SPARE_CAPACITY = 300
};

trial *trial_create(int count_a, int count_b, int descriptor_bytes, matching rule)
{
    trial *self = naive_allocate(1, sizeof *self);
    for (int side = 0; side < 2; side++) {
        const int count = side ? count_b : count_a;
        self->sets[side] = (features){count, naive_allocate((size_t)count, sizeof(keypoint)),
                                      naive_allocate((size_t)count, (size_t)descriptor_bytes)};
    }
    self->descriptor_bytes = descriptor_bytes;
    self->rule = rule;
    self->got = naive_allocate((size_t)count_a + SPARE_CAPACITY, sizeof(match));
    return self;
}

void trial_destroy(trial *self)
{
    for (int side = 0; side < 2; side++) {
        free(self->sets[side].corners);
        free(self->sets[side].descriptors);
    }
    free(self->got);
    free(self);
}

/* Like a detector's, the sets may hold fewer corners than they have room for. */
struct task *trial_task(trial *self)
{
    operation *sides[2];
    task_clear(&self->task);
    for (int side = 0; side < 2; side++) {
        sides[side] = task_recall(&self->task, self->sets[side], self->descriptor_bytes, 0);
        if (self->sets[side].count % 3 == 0)
            sides[side]->result.features.capacity += SPARE_CAPACITY;
    }
    task_match(&self->task, sides[0], sides[1], self->rule, self->got);
    return &self->task;
}

void run_tasks(int back_end, struct task *const *tasks, int count)
{
    if (back_end == ON_GPU) test_gpu_run(0, tasks, count);
    for (int i = 0; i < count; i++) {
        ck_assert_int_eq(tasks[i]->outcome, TASK_DONE);
        if (back_end == ON_GPU) continue;
        const size_t bytes = cpu_scratch_bytes(tasks[i]);
        void *scratch = aligned_alloc(64, bytes);
        ck_assert_ptr_nonnull(scratch);
        cpu_run_at((simd_level)back_end, tasks[i], memset(scratch, 0xA5, bytes));
        free(scratch);
    }
}

void run_trials(int back_end, trial *const *trials, int count)
{
    struct task *tasks[MAX_BATCH_TASKS];
    for (int i = 0; i < count; i++)
        tasks[i] = trial_task(trials[i]);
    run_tasks(back_end, tasks, count);
}

int check_against_naive(trial *self, int number)
{
    const features *a = &self->sets[0];
    match *want = naive_allocate((size_t)a->count, sizeof *want);
    naive_match(a, &self->sets[1], self->descriptor_bytes, self->rule, want);
    int matched = 0;
    for (int i = 0; i < a->count; i++) {
        const match got = self->got[i];
        if (got.partner != want[i].partner || got.distance != want[i].distance)
            ck_abort_msg("trial %d, %d by %d: corner %d matched %d at %d, not %d at %d", number,
                         a->count, self->sets[1].count, i, got.partner, got.distance,
                         want[i].partner, want[i].distance);
        matched += got.partner >= 0;
    }
    free(want);
    trial_destroy(self);
    return matched;
}

void add_at_simd_levels(Suite *suite, void (*add_tests)(TCase *tests, int back_end))
{
    for (simd_level level = SIMD_NONE; level < SIMD_LEVEL_COUNT; level++)
        if (simd_level_available(level))
            add_tests(suite_case(suite, simd_level_name(level)), (int)level);
}
