/* Counting the matches between previews, on every back end, against the naive matcher. */
#include "tests/equivalence/match_trial.h"

/* Previews draw on one stock of rows, some more noisily than others, and are padded unevenly. */
static void draw_previews(const features *set, int bytes, const int *described, rng *random)
{
    for (int i = 0; i < set->count; i++) {
        set->corners[i].undescribed = i % PREVIEW_CORNERS >= described[i / PREVIEW_CORNERS];
        if (set->corners[i].undescribed) continue;
        rng stock = {(uint64_t)rng_between(random, 0, 2 * PREVIEW_CORNERS)};
        const int noisy_bits = (1 << rng_between(random, 0, 6)) - 1;
        for (int k = 0; k < bytes; k++)
            set->descriptors[i * bytes + k] =
                (uint8_t)(rng_next(&stock) ^ (rng_next(random) & (uint64_t)noisy_bits));
    }
}

static int count_naively(const trial *self, const features *b, int row, int column)
{
    const int bytes = self->descriptor_bytes;
    features previews[2] = {self->sets[0], *b};
    for (int side = 0; side < 2; side++) {
        const ptrdiff_t first = (ptrdiff_t)(side ? column : row) * PREVIEW_CORNERS;
        previews[side] = (features){PREVIEW_CORNERS, previews[side].corners + first,
                                    previews[side].descriptors + first * bytes};
    }
    naive_match(&previews[0], &previews[1], bytes, self->rule, self->got);
    int count = 0;
    for (int i = 0; i < PREVIEW_CORNERS; i++)
        count += self->got[i].partner >= 0;
    return count;
}

START_TEST(counts_are_those_of_the_naive_matcher)
{
    enum {
        MOST = 3
    };
    static const struct {
        double ratio;
        int bytes, rows, columns; /* with no columns, the first set meets itself */
        bool cross_check;
    } cases[] = {
        {0.8, L2_BYTES, 2, 3, true}, {1, L2_BYTES, 2, 0, true}, {0.9, L2_BYTES, 1, 2, false},
        {0.8, 32, 2, 3, true},       {1, 16, 2, 0, true},       {0.7, 64, 1, 2, false},
    };
    static const int described[2][MOST] = {{PREVIEW_CORNERS, 300}, {PREVIEW_CORNERS, 1, 0}};
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        const int bytes = cases[i].bytes;
        const matching rule = {-1, 0, cases[i].ratio, cases[i].cross_check,
                               .metric = bytes == L2_BYTES ? METRIC_L2 : METRIC_HAMMING};
        trial *self = trial_create(cases[i].rows * PREVIEW_CORNERS,
                                   cases[i].columns * PREVIEW_CORNERS, bytes, rule);
        rng random = {i};
        for (int side = 0; side < 2; side++)
            draw_previews(&self->sets[side], bytes, described[side], &random);
        const features *b = &self->sets[cases[i].columns > 0];
        const int columns = b->count / PREVIEW_CORNERS;
        uint16_t counts[MOST * MOST];
        memset(counts, 0xFF, sizeof counts);
        struct task *task = &self->task;
        const operation *first = task_recall(task, self->sets[0], bytes, 0);
        task_count_matches(task, first, cases[i].columns ? task_recall(task, *b, bytes, 0) : first,
                           rule, counts);
        run_tasks(_i, &task, 1);
        for (int pair = 0; pair < cases[i].rows * columns; pair++) {
            const int want = count_naively(self, b, pair / columns, pair % columns);
            ck_assert_msg(counts[pair] == want, "case %zu, pair %d: %d matches, not %d", i, pair,
                          counts[pair], want);
        }
        ck_assert_int_gt(counts[0], 50);
        ck_assert_int_eq(counts[(ptrdiff_t)cases[i].rows * columns], UINT16_MAX);
        trial_destroy(self);
    }
}
END_TEST

static void add_tests(TCase *tests, int back_end)
{
    add_on_back_end(tests, counts_are_those_of_the_naive_matcher, back_end);
}

SUITE(match_count)
{
    add_at_simd_levels(suite, add_tests);
}

SUITE(match_count_gpu)
{
    if (test_gpu_available("match_count_gpu")) add_tests(suite_case(suite, "gpu"), ON_GPU);
}
