/* Matching by squared distance, on every back end, against the naive matcher. */
#include "cpu/cpu.h"
#include "tests/cpu/naive.h"
#include "tests/support/gpu_device.h"
#include "tests/support/random.h"
#include "tests/support/suite.h"

#include <stdlib.h>

enum {
    ON_GPU = SIMD_LEVEL_COUNT, /* a back end is this or a SIMD level */
    SPARE_CAPACITY = 300
};

typedef enum content_kind {
    CONTENT_ALIKE,    /* near and exact copies among unrelated rows */
    CONTENT_TIES,     /* so few different rows that nearly every distance ties */
    CONTENT_EXTREMES, /* near all 0 or all 255 */
    CONTENT_COUNT
} content_kind;

typedef struct trial {
    features sets[2];
    matching rule;
    match *got;
    struct task task;
} trial;

static const matching USUAL_RULE = {-1, 0, 0.8, true, .metric = METRIC_L2};

static uint8_t *row_of(const features *set, int index)
{
    return set->descriptors + (ptrdiff_t)index * L2_BYTES;
}

/* All its corners are at the origin, with rows of zeros. */
static trial *trial_create(int count_a, int count_b, matching rule)
{
    trial *self = naive_allocate(1, sizeof *self);
    for (int side = 0; side < 2; side++) {
        const int count = side ? count_b : count_a;
        self->sets[side] = (features){count, naive_allocate((size_t)count, sizeof(keypoint)),
                                      naive_allocate((size_t)count, L2_BYTES)};
    }
    self->rule = rule;
    self->got = naive_allocate((size_t)count_a + SPARE_CAPACITY, sizeof(match));
    return self;
}

static void trial_destroy(trial *self)
{
    for (int side = 0; side < 2; side++) {
        free(self->sets[side].corners);
        free(self->sets[side].descriptors);
    }
    free(self->got);
    free(self);
}

/* Like a detector's, the sets may hold fewer corners than they have room for. */
static struct task *trial_task(trial *self)
{
    operation *sides[2];
    task_clear(&self->task);
    for (int side = 0; side < 2; side++) {
        sides[side] = task_recall(&self->task, self->sets[side], L2_BYTES, 0);
        if (self->sets[side].count % 3 == 0)
            sides[side]->result.features.capacity += SPARE_CAPACITY;
    }
    task_match(&self->task, sides[0], sides[1], self->rule, self->got);
    return &self->task;
}

static void run_trials(int back_end, trial *const *trials, int count)
{
    struct task *tasks[MAX_BATCH_TASKS];
    for (int i = 0; i < count; i++)
        tasks[i] = trial_task(trials[i]);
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

/* Returns the number of matches, and destroys the trial. */
static int check_against_naive(trial *self, int number)
{
    const features *a = &self->sets[0];
    match *want = naive_allocate((size_t)a->count, sizeof *want);
    naive_match(a, &self->sets[1], L2_BYTES, self->rule, want);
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

/* Rows of one theme differ only by noise. */
static void draw_row(uint8_t *row, content_kind content, int themes, rng *random)
{
    rng theme = {(uint64_t)rng_between(random, 0, themes)};
    const int noise = rng_between(random, 0, 3) * 15;
    const int extreme = 255 * rng_between(&theme, 0, 1);
    const int most = rng_between(&theme, 60, 255);
    for (int k = 0; k < L2_BYTES; k++) {
        const int base = content == CONTENT_EXTREMES ? extreme : rng_between(&theme, 0, most);
        row[k] = (uint8_t)(content == CONTENT_TIES
                               ? k % 16 == 0 && rng_between(random, 0, 1)
                               : clamp_int(base + rng_between(random, -noise, noise), 0, 255));
    }
}

static trial *draw_trial(int count_a, int count_b, int seed)
{
    static const float bands[] = {-1, -1, -1, 0, 1.5F};
    static const double ratios[] = {0.8, 1, 0.95, 0.3};
    rng random = {(uint64_t)seed};
    matching rule = USUAL_RULE;
    rule.band = bands[seed % 5];
    rule.ratio = ratios[seed % 4];
    rule.min_disparity = rng_between(&random, 0, 1) ? 0 : -INFINITY;
    rule.cross_check = rng_between(&random, 0, 3);
    trial *self = trial_create(count_a, count_b, rule);
    const bool has_gaps = rng_between(&random, 0, 1);
    for (features *set = self->sets; set < self->sets + 2; set++)
        for (int i = 0; i < set->count; i++) {
            keypoint *corner = &set->corners[i];
            corner->x = (float)rng_between(&random, 0, 9);
            corner->y = (float)rng_between(&random, -10, 10) / 2;
            corner->undescribed = has_gaps && rng_between(&random, 0, 4) == 0;
            if (!corner->undescribed)
                draw_row(row_of(set, i), seed % CONTENT_COUNT, min_int(count_a, count_b), &random);
        }
    return self;
}

START_TEST(awkward_sets_match_as_the_naive_matcher_does)
{
    static const int counts[][2] = {{0, 0},     {0, 5},    {7, 0},     {1, 1},    {1, 300},
                                    {300, 1},   {2, 2},    {9, 63},    {64, 65},  {127, 128},
                                    {33, 257},  {256, 40}, {257, 129}, {5, 2300}, {1100, 3},
                                    {270, 390}, {17, 8}};
    enum {
        TRIALS = 60 /* every mix of content, band and ratio */
    };
    trial *trials[TRIALS];
    for (int i = 0; i < TRIALS; i++) {
        const int *sizes = counts[(size_t)i % ARRAY_LEN(counts)];
        trials[i] = draw_trial(sizes[0], sizes[1], i);
    }
    run_trials(_i, trials, TRIALS);
    int matched = 0;
    for (int i = 0; i < TRIALS; i++)
        matched += check_against_naive(trials[i], i);
    ck_assert_int_gt(matched, 500);
}
END_TEST

/* Puts a row at that squared distance from a row of zeros. */
static void set_squared_length(uint8_t *row, int squared_length)
{
    for (int k = 0; k < L2_BYTES; k++) {
        row[k] = (uint8_t)min_int((int)sqrt(squared_length), 255);
        squared_length -= row[k] * row[k];
    }
    ck_assert_int_eq(squared_length, 0);
}

/* One row of zeros meets two others, in one direction or the other. */
START_TEST(the_limits_are_colmaps)
{
    enum {
        FARTHEST = L2_BYTES * 255 * 255
    };
    static const struct {
        double ratio;
        int nearest, second;
        bool is_reverse, cross_check, matches;
    } cases[] = {
        {0.8, 123300, FARTHEST, false, true, true},
        {1, 123301, FARTHEST, false, false, false},
        {0.8, 1600, 2500, false, true, false},
        {0.8, 1600, 2501, false, true, true},
        {0.8, 1600, 2500, true, true, false},
        {0.8, 1600, 2501, true, true, true},
        {0.8, 1600, 2500, true, false, true},
        {1, 1600, 1600, true, true, true},
        {0.8, 0, 0, false, true, false},
        {1, 0, 0, false, true, true},
        {0.1, 83232, FARTHEST, false, true, false},
        {0.1, 83231, FARTHEST, false, true, true},
    };
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        const bool is_reverse = cases[i].is_reverse;
        trial *self = trial_create(
            1 + is_reverse, 2 - is_reverse,
            (matching){-1, 0, cases[i].ratio, cases[i].cross_check, .metric = METRIC_L2});
        set_squared_length(row_of(&self->sets[!is_reverse], 0), cases[i].nearest);
        set_squared_length(row_of(&self->sets[!is_reverse], 1), cases[i].second);
        run_trials(_i, &self, 1);
        ck_assert_msg(self->got[0].partner == (cases[i].matches ? 0 : -1), "case %zu", i);
        ck_assert_int_eq(self->got[0].distance, cases[i].matches ? cases[i].nearest : 0);
        check_against_naive(self, (int)i);
    }
}
END_TEST

START_TEST(the_last_of_the_most_corners_can_match)
{
    enum {
        MOST = 100000
    };
    trial *self = trial_create(1, MOST, USUAL_RULE);
    row_of(&self->sets[0], 0)[5] = 200;
    row_of(&self->sets[1], MOST - 1)[5] = 197;
    run_trials(_i, &self, 1);
    ck_assert_int_eq(self->got[0].partner, MOST - 1);
    ck_assert_int_eq(self->got[0].distance, 9);
    trial_destroy(self);
}
END_TEST

static void add_cases(Suite *suite, const char *name, int back_end)
{
    TCase *tests = suite_case(suite, name);
    tcase_add_loop_test(tests, awkward_sets_match_as_the_naive_matcher_does, back_end,
                        back_end + 1);
    tcase_add_loop_test(tests, the_limits_are_colmaps, back_end, back_end + 1);
    tcase_add_loop_test(tests, the_last_of_the_most_corners_can_match, back_end, back_end + 1);
}

SUITE(match_l2)
{
    for (simd_level level = SIMD_NONE; level < SIMD_LEVEL_COUNT; level++)
        if (simd_level_available(level)) add_cases(suite, simd_level_name(level), (int)level);
}

SUITE(match_l2_gpu)
{
    if (test_gpu_available("match_l2_gpu")) add_cases(suite, "gpu", ON_GPU);
}
