/* Tracking against the truth, on views of a scene that is known at every real position. */
#include "tests/cancel/polls.h"
#include "tests/support/scenarios.h"
#include "tests/support/suite.h"

enum {
    WIDTH = 321,
    HEIGHT = 243,
    WAVES = 24,
    COLUMNS = 9,
    POINTS = COLUMNS * 7,
    SPACING = 16
};

static const tracking USUAL = {11, 5, 1, 0};

/* A view turns and zooms the scene about the frame's middle, then shifts it. */
typedef struct view {
    double right, down, degrees, zoom, gain, offset;
} view;

static const view PLAIN = {.zoom = 1, .gain = 1};

typedef struct trial {
    uint8_t frames[2][HEIGHT][WIDTH];
    view second;
    float points[POINTS][2], guesses[POINTS][2];
    affine_warp warps[POINTS];
    tracked_point ends[POINTS];
} trial;

static trial *self = &(trial){0};

static affine_warp warp_of(view seen)
{
    const float c = (float)(seen.zoom * cos(seen.degrees * M_PI / 180));
    const float s = (float)(seen.zoom * sin(seen.degrees * M_PI / 180));
    return (affine_warp){{c, s}, {-s, c}};
}

static void project(view seen, const float point[2], float out[2])
{
    const affine_warp warp = warp_of(seen);
    const float x = point[0] - WIDTH / 2.0F, y = point[1] - HEIGHT / 2.0F;
    out[0] = x * warp.right[0] + y * warp.down[0] + WIDTH / 2.0F + (float)seen.right;
    out[1] = x * warp.right[1] + y * warp.down[1] + HEIGHT / 2.0F + (float)seen.down;
}

/* Waves from 7 to 250 pixels long in all directions, so that every level has texture. */
static void render(uint8_t frame[HEIGHT][WIDTH], view seen, uint64_t scene)
{
    rng random = {scene};
    double waves[WAVES][3];
    for (int i = 0; i < WAVES; i++) {
        const double rate = 2 * M_PI / (7 * pow(250.0 / 7, i / (WAVES - 1.0))) / seen.zoom;
        const double angle = 2 * i + rng_unit(&random) + seen.degrees * M_PI / 180;
        waves[i][0] = rate * cos(angle);
        waves[i][1] = rate * sin(angle);
        waves[i][2] = 2 * M_PI * rng_unit(&random);
    }
    for (int at = 0; at < WIDTH * HEIGHT; at++) {
        const int column = at % WIDTH, row = at / WIDTH;
        const double x = column - WIDTH / 2.0 - seen.right, y = row - HEIGHT / 2.0 - seen.down;
        double value = 128;
        for (int i = 0; i < WAVES; i++)
            value += 9 * sinf((float)(waves[i][0] * x + waves[i][1] * y + waves[i][2]));
        frame[row][column] =
            (uint8_t)clamp_int((int)lround(value * seen.gain + seen.offset), 0, 255);
    }
}

static void begin(view second)
{
    render(self->frames[0], PLAIN, 1);
    render(self->frames[1], second, 1);
    self->second = second;
    for (int i = 0; i < POINTS; i++) {
        const int column = i % COLUMNS - 4, row = i / COLUMNS - 3;
        self->points[i][0] = WIDTH / 2.0F + (SPACING + 0.13F) * (float)column;
        self->points[i][1] = HEIGHT / 2.0F + (SPACING + 0.21F) * (float)row;
        project(second, self->points[i], self->guesses[i]);
        self->guesses[i][0] += 1.2F;
        self->guesses[i][1] -= 0.9F;
        self->warps[i] = warp_of(second);
    }
}

typedef enum help {
    UNAIDED,
    WITH_GUESSES,
    WITH_WARPS
} help;

static void track_rows(tracking rule, help given, int first, int count)
{
    struct task task = {0};
    const operation *pyramids[2];
    for (int side = 0; side < 2; side++) {
        const image frame = {*self->frames[side], WIDTH, WIDTH, HEIGHT, 1};
        pyramids[side] = task_build_pyramid(&task, task_load_pixels(&task, frame, false), rule, 0);
    }
    const flow_starts starts = {count, (const float(*)[2])self->points + first,
                                given ? (const float(*)[2])self->guesses + first : NULL,
                                given == WITH_WARPS ? self->warps + first : NULL};
    task_track(&task, pyramids[0], pyramids[1], NULL, rule, starts, self->ends + first);
    run_task_at(SIMD_NONE, &task);
}

/* Returns how many points end within `tolerance` of the truth. */
static int track_all(tracking rule, help given, double tolerance)
{
    track_rows(rule, given, 0, POINTS);
    int right = 0;
    for (int i = 0; i < POINTS; i++) {
        float truth[2];
        project(self->second, self->points[i], truth);
        right += hypotf(self->ends[i].x - truth[0], self->ends[i].y - truth[1]) <= tolerance;
        ck_assert(!self->ends[i].lost == !isnan(self->ends[i].x));
    }
    return right;
}

static int count_lost(loss why)
{
    int count = 0;
    for (int i = 0; i < POINTS; i++)
        count += self->ends[i].lost == (int)why;
    return count;
}

START_TEST(a_shift_is_found_with_any_window_in_any_light)
{
    static const int windows[] = {8, 11, 21, 30, 45};
    static const view views[] = {{0.3, -0.45, 0, 1, 1, 0},
                                 {-13.6, 9.25, 0, 1, 1, 0},
                                 {-13.6, 9.25, 0, 1, 0.4, 130},
                                 {7.5, 11.1, 0, 1, 0.25, 0}};
    begin(views[_i]);
    for (size_t i = 0; i < ARRAY_LEN(windows); i++) {
        const int right = track_all((tracking){windows[i], 5, 1, 0}, UNAIDED, 0.1);
        ck_assert_msg(right >= POINTS - 3, "window %d: only %d are right", windows[i], right);
    }
}
END_TEST

START_TEST(a_still_scene_leaves_every_point_in_place)
{
    begin(PLAIN);
    ck_assert_int_eq(track_all(USUAL, UNAIDED, 1.0 / 256), POINTS);
    for (int i = 0; i < POINTS; i++)
        ck_assert_float_eq_tol(self->ends[i].correlation, 1, 1e-5);
}
END_TEST

START_TEST(levels_or_guesses_bridge_a_jump)
{
    const tracking one_level = {11, 1, 1, 0};
    begin((view){31.4, -17.7, 0, 1, 1, 0});
    ck_assert_int_eq(track_all(one_level, UNAIDED, 1), 0);
    ck_assert_int_eq(track_all(USUAL, UNAIDED, 0.1), POINTS);
    ck_assert_int_eq(track_all(one_level, WITH_GUESSES, 0.1), POINTS);
    for (int i = 0; i < POINTS; i++)
        self->guesses[i][i % 2] = NAN;
    ck_assert_int_eq(track_all(USUAL, WITH_GUESSES, 0.1), POINTS);
}
END_TEST

START_TEST(a_warp_undoes_a_turn_and_a_zoom)
{
    static const view views[] = {
        {3, 2, 40, 1, 1, 0}, {0, 0, -170, 0.6, 0.5, 40}, {1, 0, 90, 1.5, 1, 0}};
    begin(views[_i]);
    const tracking rule = {15, 2, 1, 0.9F};
    ck_assert_int_le(track_all(rule, WITH_GUESSES, 0.15), POINTS / 10);
    ck_assert_int_ge(track_all(rule, WITH_WARPS, 0.15), POINTS - 1);
}
END_TEST

START_TEST(another_scene_fails_the_checks)
{
    begin(PLAIN);
    render(self->frames[1], PLAIN, 2);
    track_rows((tracking){15, 5, 0, 0}, UNAIDED, 0, POINTS);
    const int unchecked = count_lost(LOSS_NONE);
    ck_assert_int_gt(unchecked, POINTS / 2);
    track_rows((tracking){15, 5, 1, 0}, UNAIDED, 0, POINTS);
    ck_assert_int_gt(count_lost(LOSS_INCONSISTENT), unchecked / 2);
    track_rows((tracking){15, 5, 0, 0.95F}, UNAIDED, 0, POINTS);
    ck_assert_int_eq(count_lost(LOSS_DISSIMILAR), unchecked);
}
END_TEST

START_TEST(each_loss_has_its_reason_and_moves_no_other_row)
{
    static const struct {
        float x, y, stretch;
        const char *word;
    } cases[] = {{NAN, 5, 1, "missing"}, {-0.6F, 50, 1, "outside"}, {9, INFINITY, 1, "outside"},
                 {99, 99, 0, "warp"},    {99, 99, 17, "warp"},      {99, 99, NAN, "warp"},
                 {15, 15, 1, "flat"},    {WIDTH - 2, 99, 1, "left"}};
    begin((view){3, 0, 0, 1, 1, 0});
    for (int y = 0; y < 30; y++)
        memset(self->frames[0][y], 77, 30);
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        self->guesses[i][0] = self->points[i][0] = cases[i].x;
        self->guesses[i][1] = self->points[i][1] = cases[i].y;
        self->warps[i].right[0] = cases[i].stretch;
    }
    ck_assert_int_eq(track_all(USUAL, WITH_WARPS, 0.1), POINTS - ARRAY_LEN(cases));
    for (size_t i = 0; i < ARRAY_LEN(cases); i++)
        ck_assert_pstr_eq(loss_name((loss)self->ends[i].lost), cases[i].word);
    const tracked_point among_others = self->ends[20];
    track_rows(USUAL, WITH_WARPS, 20, 1);
    ck_assert_mem_eq(&among_others, &self->ends[20], sizeof among_others);
}
END_TEST

START_TEST(tracking_stops_between_points)
{
    begin(PLAIN);
    polls_begin(INT_MAX, NULL);
    track_rows(USUAL, UNAIDED, 0, POINTS);
    const int all = polls_end();
    ck_assert_int_ge(all, POINTS + 2 * HEIGHT / 16);
    memset(self->ends, 0, sizeof self->ends);
    polls_begin(all - POINTS / 2, NULL);
    track_rows(USUAL, UNAIDED, 0, POINTS);
    polls_end();
    ck_assert(self->ends[0].x > 0 && self->ends[POINTS - 1].x == 0);
}
END_TEST

/* The back ends are compared on these, which proves little if every point is lost. */
START_TEST(the_scenarios_meet_every_outcome)
{
    int outcomes[LOSS_COUNT] = {0}, all = 0;
    for (const scenario *which = scenarios; which < scenarios + scenario_count; which++) {
        for (int seed = 0; seed < which->seeds && strstr(which->name, "flow"); seed++) {
            fixture *one = scenario_fixture(which, seed);
            fixture_run_at(one, SIMD_NONE);
            const operation *last = &one->task.operations[one->task.count - 1];
            for (int i = 0; last->kind == OPERATION_TRACK && i < last->result.tracks.count;
                 i++, all++)
                outcomes[last->result.tracks.points[i].lost]++;
            fixture_destroy(one);
        }
    }
    for (int why = 0; why <= LOSS_INCONSISTENT; why++)
        ck_assert_msg(outcomes[why] >= 10, "loss %d: only %d of %d", why, outcomes[why], all);
    ck_assert_int_gt(outcomes[LOSS_NONE], all / 5);
}
END_TEST

SUITE(cpu_flow)
{
    TCase *tests = suite_case(suite, "truth");
    tcase_add_loop_test(tests, a_shift_is_found_with_any_window_in_any_light, 0, 4);
    tcase_add_test(tests, a_still_scene_leaves_every_point_in_place);
    tcase_add_test(tests, levels_or_guesses_bridge_a_jump);
    tcase_add_loop_test(tests, a_warp_undoes_a_turn_and_a_zoom, 0, 3);
    tcase_add_test(tests, another_scene_fails_the_checks);
    tcase_add_test(tests, each_loss_has_its_reason_and_moves_no_other_row);
    tcase_add_test(tests, tracking_stops_between_points);
    tcase_add_test(tests, the_scenarios_meet_every_outcome);
}
