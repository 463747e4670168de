/* Matching by squared distance, on every back end, against the naive matcher. */
#include "tests/equivalence/match_trial.h"

typedef enum content_kind {
    CONTENT_ALIKE,    /* near and exact copies among unrelated rows */
    CONTENT_TIES,     /* so few different rows that nearly every distance ties */
    CONTENT_EXTREMES, /* near all 0 or all 255 */
    CONTENT_COUNT
} content_kind;

static const matching USUAL_RULE = {-1, 0, 0.8, true, .metric = METRIC_L2};

static uint8_t *row_of(const features *set, int index)
{
    return set->descriptors + (ptrdiff_t)index * L2_BYTES;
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
    trial *self = trial_create(count_a, count_b, L2_BYTES, rule);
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

/* Rows are points of a cube, some crowded and some alone, so that nearest and second distances of
 * every size meet. The reverse search must then miss none of the rivals that spoil a match. */
START_TEST(rivals_at_every_distance_spoil_matches)
{
    static const double ratios[] = {0.8, 0.5, 0.97, 1};
    for (int number = 0; number < (int)ARRAY_LEN(ratios); number++) {
        matching rule = USUAL_RULE;
        rule.ratio = ratios[number];
        trial *self = trial_create(900, 700, L2_BYTES, rule);
        rng random = {(uint64_t)number};
        for (features *set = self->sets; set < self->sets + 2; set++)
            for (int i = 0; i < set->count; i++)
                for (int k = 0; k < L2_BYTES; k += L2_BYTES / 4)
                    memset(row_of(set, i) + k, (int)(255 * pow(rng_unit(&random), 2)),
                           L2_BYTES / 4);
        run_trials(_i, &self, 1);
        ck_assert_int_gt(check_against_naive(self, number), 20);
    }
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
            1 + is_reverse, 2 - is_reverse, L2_BYTES,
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
    trial *self = trial_create(1, MOST, L2_BYTES, USUAL_RULE);
    row_of(&self->sets[0], 0)[5] = 200;
    row_of(&self->sets[1], MOST - 1)[5] = 197;
    run_trials(_i, &self, 1);
    ck_assert_int_eq(self->got[0].partner, MOST - 1);
    ck_assert_int_eq(self->got[0].distance, 9);
    trial_destroy(self);
}
END_TEST

static void add_tests(TCase *tests, int back_end)
{
    add_on_back_end(tests, awkward_sets_match_as_the_naive_matcher_does, back_end);
    add_on_back_end(tests, rivals_at_every_distance_spoil_matches, back_end);
    add_on_back_end(tests, the_limits_are_colmaps, back_end);
    add_on_back_end(tests, the_last_of_the_most_corners_can_match, back_end);
}

SUITE(match_l2)
{
    add_at_simd_levels(suite, add_tests);
}

SUITE(match_l2_gpu)
{
    if (test_gpu_available("match_l2_gpu")) add_tests(suite_case(suite, "gpu"), ON_GPU);
}
