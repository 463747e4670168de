/* Matching within a band or a guide, on every back end, against the naive matcher. */
#include "cpu/match.h"
#include "cpu/match_order.h"
#include "fitting/model_family.h"
#include "tests/equivalence/match_trial.h"

#include <float.h>
#include <stdlib.h>

enum {
    WIDTH = 1920,
    HEIGHT = 1080
};

typedef enum geometry {
    EPIPOLE_INSIDE,
    EPIPOLE_AT_ORIGIN,
    EPIPOLE_OUTSIDE,
    LEVEL_LINES,
    UPRIGHT_LINES,
    SLANTED_LINES,
    HOMOGRAPHY,
    BAND,
    LIMITED_BAND,
    VERTICAL_BAND,
    SOUND_GEOMETRIES,
    RANK_THREE = SOUND_GEOMETRIES,
    RANK_ONE,
    HORIZON_IN_VIEW,
    GEOMETRY_COUNT
} geometry;

typedef enum layout {
    SPREAD,
    CLUSTERED,
    WILD,
    LAYOUT_COUNT
} layout;

static const mat3 WARP_OF_VIEW = {{{0.95, 0.08, 30}, {-0.06, 1.02, 45}, {-2e-5, 1e-5, 1}}};
static const vec3 EPIPOLES[] = {{900.3, 500.7, 1}, {0, 0, 1}, {-3000, 2500, 1},
                                {1, 0, 0},         {0, 1, 0}, {0.8, -0.6, 0}};

static mat3 model_of(geometry kind)
{
    mat3 model = WARP_OF_VIEW;
    if (kind == HORIZON_IN_VIEW) model.at[2][0] = -1.0 / 1024;
    if (kind == HOMOGRAPHY || kind == HORIZON_IN_VIEW) return model;
    if (kind == RANK_ONE) return (mat3){{{0, 0, 1}, {0, 0, 2}, {0, 0, -900}}};
    model = mat3_multiply(mat3_crossing(EPIPOLES[kind < HOMOGRAPHY ? kind : 0]), model);
    if (kind == RANK_THREE) model.at[2][2] += 300;
    return model;
}

static matching rule_for(geometry kind, float max_px, double scale)
{
    const bool is_band = kind >= BAND && kind <= VERTICAL_BAND;
    matching rule = {is_band ? max_px : -1, -5, 0.8, true, .metric = METRIC_HAMMING};
    rule.is_vertical = kind == VERTICAL_BAND;
    rule.has_max_disparity = kind != BAND;
    rule.max_disparity = 500;
    if (is_band) return rule;
    const bool maps_to_points = kind == HOMOGRAPHY || kind == HORIZON_IN_VIEW;
    rule.guide.kind = maps_to_points ? GUIDE_HOMOGRAPHY : GUIDE_EPIPOLAR;
    rule.guide.max_px = max_px;
    const mat3 model = model_of(kind);
    for (int i = 0; i < 9; i++)
        rule.guide.matrix[i] = (float)(scale * model.at[i / 3][i % 3]);
    return rule;
}

static float draw_coordinate(layout kind, int side, double middle, rng *random)
{
    static const float oddities[] = {NAN,   INFINITY, -INFINITY, FLT_MAX, -1e30F, 1e19F,
                                     -3e9F, 2e6F,     -7e4F,     -0.0F,   1e-40F, 1024};
    if (kind == WILD && rng_between(random, 0, 3) == 0)
        return oddities[rng_between(random, 0, ARRAY_LEN(oddities) - 1)];
    if (kind == CLUSTERED && rng_between(random, 0, 9))
        return (float)(middle + rng_between(random, -24, 24) / 4.0);
    return (float)(side * rng_unit(random));
}

/* Clusters lie about the inner epipole of each view. */
static keypoint draw_corner(layout kind, bool is_second, rng *random)
{
    const vec2 epipole = {EPIPOLES[0].x, EPIPOLES[0].y};
    const mat3 back = mat3_inverse(WARP_OF_VIEW);
    const vec2 middle = is_second ? epipole : project_point(&back, epipole);
    const float x = draw_coordinate(kind, WIDTH, middle.x, random);
    return (keypoint){.x = x, .y = draw_coordinate(kind, HEIGHT, middle.y, random)};
}

/* Moves `b` to `share` of the gate's radius from where `a` expects it, in any direction. */
static void move_near(keypoint *b, const keypoint *a, const matching *rule, double share,
                      rng *random)
{
    const match_gate gate = gate_of(rule);
    const locus at = locus_of(rule, a->x, a->y);
    const double away = share * gate.radius * (rng_between(random, 0, 1) ? 1 : -1);
    const double turn = M_PI * rng_unit(random);
    vec2 to = {at.x + away * cos(turn), at.y + away * sin(turn)};
    if (gate.kind == GATE_BAND) to = (vec2){b->x, at.y + away};
    if (gate.kind == GATE_VERTICAL_BAND) to = (vec2){at.x + away, b->y};
    if (gate.kind == GATE_LINE) {
        const double step = away - ((double)at.x * b->x + (double)at.y * b->y + at.offset);
        to = (vec2){b->x + step * at.x, b->y + step * at.y};
    }
    b->x = (float)to.x;
    b->y = (float)to.y;
}

/* Half of b's corners lie near the edge of someone's gate. Descriptors are much alike, so that any
 * candidate may win or tie. */
static trial *draw_trial(const int counts[2], int bytes, matching rule, layout kind, int seed)
{
    trial *self = trial_create(counts[0], counts[1], bytes, rule);
    rng random = {(uint64_t)seed};
    for (int side = 0; side < 2; side++)
        for (int i = 0; i < counts[side]; i++) {
            keypoint *corner = &self->sets[side].corners[i];
            *corner = draw_corner(kind, side, &random);
            if (side && counts[0] && i % 2)
                move_near(corner, &self->sets[0].corners[rng_between(&random, 0, counts[0] - 1)],
                          &rule, 0.5 + 0.6 * rng_unit(&random), &random);
            corner->undescribed = rng_between(&random, 0, 19) == 0;
            for (int k = seed % 4; k < bytes && !corner->undescribed; k += bytes / 4)
                self->sets[side].descriptors[i * bytes + k] = (uint8_t)(rng_next(&random) & 0xC3);
        }
    return self;
}

START_TEST(any_geometry_matches_as_the_naive_matcher_does)
{
    static const int counts[][2] = {{700, 500}, {33, 600}, {2100, 97}, {400, 401}};
    static const int rare_counts[][2] = {{1300, 2200}, {1, 40}, {1100, 1100}, {0, 3}, {65, 0}};
    static const int lengths[] = {L2_BYTES, 32, L2_BYTES, 16, 64};
    static const float radii[] = {3, 0.25F, 4, 60, 1};
    static const double scales[] = {1, -1e-25, 3e-7, 1e24};
    enum {
        MIXES = GEOMETRY_COUNT * LAYOUT_COUNT,
        TRIALS = MIXES + ARRAY_LEN(rare_counts)
    };
    trial *trials[TRIALS];
    for (int i = 0; i < TRIALS; i++) {
        const int bytes = lengths[i % 5];
        matching rule = rule_for(i % GEOMETRY_COUNT, radii[i / 2 % 5], scales[i % 4]);
        rule.metric = bytes == L2_BYTES ? METRIC_L2 : METRIC_HAMMING;
        rule.ratio = i % 3 ? 1 : 0.8;
        rule.cross_check = i % 8 != 7;
        const int *sizes = i < MIXES ? counts[i % 4] : rare_counts[i - MIXES];
        trials[i] = draw_trial(sizes, bytes, rule, i % LAYOUT_COUNT, i);
    }
    run_trials(_i, trials, TRIALS);
    int matched = 0;
    for (int i = 0; i < TRIALS; i++)
        matched += check_against_naive(trials[i], i);
    ck_assert_int_gt(matched, 2000);
}
END_TEST

static bool sweep_finds(const match_sweep *sweep, locus expected, const keypoint *b)
{
    const float key = sweep_key(sweep, expected);
    const key_range range = sweep_range(sweep, b->x, b->y);
    const bool in_range = range.low <= range.high ? key >= range.low && key <= range.high
                                                  : key >= range.low || key <= range.high;
    return sweep_takes(sweep, b->x, b->y) && (in_range || key_is_stray(sweep, key));
}

START_TEST(the_sweep_misses_nothing_at_the_edge_of_a_gate)
{
    rng random = {(uint64_t)_i};
    int allowed = 0;
    for (int i = 0; i < 30000; i++) {
        const matching rule = rule_for(_i, powf(10, (float)rng_between(&random, -2, 4)), 1);
        const match_sweep sweep = sweep_for(&rule);
        const keypoint a = draw_corner(i % LAYOUT_COUNT, false, &random);
        keypoint b = draw_corner(i % LAYOUT_COUNT, true, &random);
        if (i % 7) move_near(&b, &a, &rule, 1, &random);
        const locus expected = locus_of(&rule, a.x, a.y);
        if (!gate_allows(sweep.gate, expected, b.x, b.y)) continue;
        allowed++;
        if (!sweep_finds(&sweep, expected, &b))
            ck_abort_msg("draw %d: it misses (%g, %g) and (%g, %g)", i, a.x, a.y, b.x, b.y);
    }
    ck_assert_int_gt(allowed, 3000);
}
END_TEST

START_TEST(a_guide_allows_the_inliers_of_its_model)
{
    const double max_px = 3;
    const mat3 model = model_of(_i);
    const model_family *family = _i == HOMOGRAPHY ? &homography_family : &fundamental_family;
    rng random = {(uint64_t)_i};
    for (int i = 0; i < 5000; i++) {
        const matching rule = rule_for(_i, (float)max_px, pow(10, i % 41 - 20));
        const keypoint a = draw_corner(SPREAD, false, &random);
        keypoint b = draw_corner(SPREAD, true, &random);
        move_near(&b, &a, &rule, 0.9 + 0.2 * rng_unit(&random), &random);
        const point_pair pair = {{a.x, a.y}, {b.x, b.y}};
        const bool allowed = gate_allows(gate_of(&rule), locus_of(&rule, a.x, a.y), b.x, b.y);
        if (allowed != is_inlier(family, &model, &pair, allowed ? max_px : 0.98 * max_px))
            ck_abort_msg("draw %d: its error is %g", i, sqrt(squared_error(family, &model, &pair)));
    }
}
END_TEST

START_TEST(a_band_ends_where_its_rule_says)
{
    static const struct {
        float disparity, aside;
        bool is_allowed;
    } cases[] = {{-5, 0, false},     {-4.5F, 3, true}, {500, -3, true},
                 {500.5F, 0, false}, {9, 3.5F, false}, {9, -3.5F, false}};
    const matching rule = rule_for(_i, 3, 1);
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        const float along = 700 - cases[i].disparity, aside = 700 - cases[i].aside;
        const bool allowed =
            gate_allows(gate_of(&rule), locus_of(&rule, 700, 700), rule.is_vertical ? aside : along,
                        rule.is_vertical ? along : aside);
        ck_assert_msg(allowed == cases[i].is_allowed, "case %zu", i);
    }
}
END_TEST

/* Gates that are 6 pixels wide allow about one pair in 200, and more where lines converge. */
START_TEST(a_search_visits_few_pairs)
{
    enum {
        CORNERS = 8192
    };
    trial *self = draw_trial((int[]){CORNERS, CORNERS}, 16, rule_for(_i, 3, 1), SPREAD, 0);
    self->sets[0].corners[0].x = self->sets[1].corners[0].y = 1e9F;
    const operation *matcher = &trial_task(self)->operations[2];
    arena scratch = {0};
    order_corners(matcher, &scratch);
    scratch = (arena){naive_allocate(scratch.used, 1), 0};
    const match_order order = order_corners(matcher, &scratch);
    int visited = 0;
    for (int first = 0; first + L2_BLOCK <= order.b.count; first += L2_BLOCK)
        visited += L2_BLOCK * span_for_block(&order, first, first + L2_BLOCK).steps;
    ck_assert_int_lt(visited, CORNERS * CORNERS / (_i <= EPIPOLE_AT_ORIGIN ? 10 : 60));
    free(scratch.memory);
    trial_destroy(self);
}
END_TEST

static void add_tests(TCase *tests, int back_end)
{
    add_on_back_end(tests, any_geometry_matches_as_the_naive_matcher_does, back_end);
}

SUITE(match_gated)
{
    TCase *tests = suite_case(suite, "geometry");
    tcase_add_loop_test(tests, the_sweep_misses_nothing_at_the_edge_of_a_gate, 0, GEOMETRY_COUNT);
    tcase_add_loop_test(tests, a_guide_allows_the_inliers_of_its_model, 0, BAND);
    tcase_add_loop_test(tests, a_band_ends_where_its_rule_says, LIMITED_BAND, VERTICAL_BAND + 1);
    tcase_add_loop_test(tests, a_search_visits_few_pairs, 0, SOUND_GEOMETRIES);
    add_at_simd_levels(suite, add_tests);
}

SUITE(match_gated_gpu)
{
    if (test_gpu_available("match_gated_gpu")) add_tests(suite_case(suite, "gpu"), ON_GPU);
}
