/* The CUDA back end against the plain C: each scenario alone, then all of them in mixed batches. */
#include "tests/support/gpu_device.h"
#include "tests/support/scenario_cases.h"

enum {
    MIXED_BATCHES = 6,
    RARE_SCENARIO_SEEDS = 8 /* scenarios with fewer have large images */
};

/* No fixture has enough candidates to crowd a lane, so only a side that the kernels cannot address
 * may be handed back. Any other hand-back fails here, rather than compare plain C with itself. */
static void settle_outcome(fixture *self)
{
    const task_outcome wanted = self->has_huge_side ? TASK_NEEDS_CPU : TASK_DONE;
    ck_assert_msg(self->task.outcome == wanted, "the lane's outcome is %d, not %d",
                  self->task.outcome, wanted);
    if (self->has_huge_side)
        fixture_run_at(self, SIMD_NONE);
    else
        fixture_collect(self);
}

static void run_alone(fixture *self, const void *context)
{
    (void)context;
    test_gpu_run(0, (struct task *[]){fixture_task(self)}, 1);
    settle_outcome(self);
}

START_TEST(gpu_equals_plain_c)
{
    assert_scenario_equal("equivalence_gpu", &scenarios[_i], run_alone, NULL);
}
END_TEST

typedef struct member {
    const scenario *which;
    int seed;
    fixture *got;
} member;

static member draw_member(rng *random)
{
    member drawn;
    do
        drawn.which = &scenarios[rng_between(random, 0, scenario_count - 1)];
    while (drawn.which->seeds < rng_between(random, 1, RARE_SCENARIO_SEEDS));
    drawn.seed = rng_between(random, 0, 999);
    drawn.got = scenario_fixture(drawn.which, drawn.seed);
    return drawn;
}

static void check_mixed_batch(int seed)
{
    static const int sizes[MIXED_BATCHES] = {9, MAX_BATCH_TASKS, 2, 33, 3, 17};
    const int count = sizes[seed % MIXED_BATCHES];
    rng random = {(uint64_t)seed};
    member members[MAX_BATCH_TASKS];
    struct task *tasks[MAX_BATCH_TASKS] = {0};
    for (int i = 0; i < count; i++) {
        members[i] = draw_member(&random);
        if (i % 8 == 7) { /* a twin shares its map with an earlier task */
            fixture_destroy(members[i].got);
            members[i] = members[i / 2];
            members[i].got = scenario_fixture(members[i].which, members[i].seed);
        }
        tasks[i] = fixture_task(members[i].got);
    }
    test_gpu_run(seed, tasks, count);
    for (int i = 0; i < count; i++) {
        char report[REPORT_BYTES];
        fixture *want = scenario_fixture(members[i].which, members[i].seed);
        fixture_run_at(want, SIMD_NONE);
        settle_outcome(members[i].got);
        ck_assert_msg(!fixture_differs(want, members[i].got, report),
                      "%s\n  task %d of %d, from scenario %s, seed %d\n  again: "
                      "CK_RUN_SUITE=equivalence_gpu CK_RUN_CASE=mixed CORNERD_SEED=%d",
                      report, i, count, members[i].which->name, members[i].seed, seed);
        fixture_destroy(want);
        fixture_destroy(members[i].got);
    }
}

START_TEST(mixed_batches_equal_plain_c)
{
    const seed_range seeds = seeds_to_run(MIXED_BATCHES);
    for (int seed = seeds.first; seed < seeds.end; seed++)
        check_mixed_batch(seed);
}
END_TEST

SUITE(equivalence_gpu)
{
    if (!test_gpu_available("equivalence_gpu")) return;
    add_scenario_cases(suite, gpu_equals_plain_c);
    tcase_add_test(suite_case(suite, "mixed"), mixed_batches_equal_plain_c);
}
