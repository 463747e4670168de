/* Thinning and refilling against their plainest statement, on the CPU and on the GPU. A picture is
 * tracked onto itself, which puts tracks wherever the test wants them. */
#include "core/refill_math.h"
#include "tests/support/fixture_parts.h"
#include "tests/support/gpu_device.h"
#include "tests/support/suite.h"

#include <stdlib.h>

enum {
    MOST_POINTS = 1500, /* over a slice of the GPU's */
    MOST_CANDIDATES = 160 * 120,
    TRIALS = 48
};

typedef struct trial {
    fixture *drawn;
    image picture;
    options unspaced;
    float starts[MOST_POINTS][2];
    tracked_point ends[MOST_POINTS], thinned[MOST_POINTS];
    keypoint added[MOST_CANDIDATES], ranked[MOST_CANDIDATES];
    const operation *tracks, *thinning, *refill, *candidates;
} trial;

static void draw_settings(fixture *self, int points)
{
    static const double distances[] = {0, 1, 1.5, 2, 3, 4.25, 7, 10, 45, 1000};
    static const int grids[][2] = {{0, 0}, {0, 0}, {1, 1}, {2, 2}, {5, 3}, {64, 64}};
    options *settings = &self->settings;
    set_descriptor(self, DESCRIPTOR_NONE);
    settings->min_distance = DRAW_FROM(self, distances);
    const int *grid = DRAW_FROM(self, grids);
    settings->grid_columns = grid[0];
    settings->grid_rows = grid[1];
    settings->max_corners = one_in(self, 4) ? draw(self, 1, 3000) : points + draw(self, 1, 40);
}

/* They crowd into a part of the picture, on whole and on half pixels, and some lie outside. */
static void draw_starts(trial *self, int count)
{
    const int right = draw(self->drawn, 8, 4 * self->picture.width);
    for (int i = 0; i < count; i++) {
        self->starts[i][0] = (float)draw(self->drawn, -4, right) / 4;
        self->starts[i][1] = (float)draw(self->drawn, -4, 4 * self->picture.height) / 4;
    }
}

static trial *trial_create(int seed)
{
    static const int counts[] = {0, 1, 9, 60, 200, MOST_POINTS};
    static const picture_kind kinds[] = {PICTURE_SCENE, PICTURE_NOISE, PICTURE_TILES};
    trial *self = calloc(1, sizeof *self);
    ck_assert_ptr_nonnull(self);
    fixture *drawn = fixture_create((detector_kind)(seed / 2 % 3), (uint64_t)seed);
    self->drawn = drawn;
    const int count = counts[seed % 7 % ARRAY_LEN(counts)];
    const int width = draw(drawn, 30, 160);
    const int height = draw(drawn, 30, 120);
    self->picture = fixture_add_image(drawn, DRAW_FROM(drawn, kinds), width, height, 1)->source;
    draw_settings(drawn, count);
    draw_starts(self, count);
    self->unspaced = drawn->settings;
    self->unspaced.min_distance = self->unspaced.grid_columns = self->unspaced.grid_rows = 0;
    self->unspaced.max_corners = MOST_CANDIDATES;

    struct task *task = &drawn->task;
    const tracking rule = {.window = 5, .levels = 1};
    const operation *grey = task_load_pixels(task, self->picture, false);
    const operation *pyramid = task_build_pyramid(task, grey, rule, 0);
    const flow_starts starts = {count, .points = self->starts};
    self->tracks = task_track(task, pyramid, pyramid, NULL, rule, starts, self->ends);
    if (seed % 2)
        self->thinning =
            task_thin(task, self->tracks,
                      thinning_for(drawn->settings.min_distance, &self->picture), self->thinned);
    self->refill = task_refill(task, grey, NULL, self->thinning ? self->thinning : self->tracks,
                               (feature_arguments){.settings = &drawn->settings},
                               (features){.corners = self->added});
    self->candidates =
        task_detect(task, grey, NULL, (feature_arguments){.settings = &self->unspaced},
                    (features){.corners = self->ranked});
    return self;
}

static keypoint pixel_of(const trial *self, const tracked_point *track)
{
    return (keypoint){.x = fminf(floorf(track->x + 0.5F), (float)self->picture.width - 1),
                      .y = fminf(floorf(track->y + 0.5F), (float)self->picture.height - 1)};
}

static bool is_within(keypoint a, keypoint b, double distance)
{
    return pow((double)a.x - b.x, 2) + pow((double)a.y - b.y, 2) < distance * distance;
}

static void check_thinning(const trial *self)
{
    const double least = fmax(self->drawn->settings.min_distance - 1, 1);
    ck_assert_int_eq(self->thinning->result.tracks.count, self->tracks->result.tracks.count);
    for (int i = 0; i < self->tracks->result.tracks.count; i++) {
        tracked_point wanted = self->ends[i];
        for (int k = 0; k < i && !wanted.lost; k++)
            if (!self->thinned[k].lost &&
                is_within(pixel_of(self, &self->thinned[k]), pixel_of(self, &wanted), least))
                wanted = crowded_out();
        const tracked_point *got = &self->thinned[i];
        if (got->lost != wanted.lost || float_bits(got->x) != float_bits(wanted.x) ||
            float_bits(got->y) != float_bits(wanted.y))
            ck_abort_msg("track %d differs", i);
    }
}

static int cell_of(const trial *self, keypoint pixel)
{
    const options *settings = &self->drawn->settings;
    return (int)pixel.y * settings->grid_rows / self->picture.height * settings->grid_columns +
           (int)pixel.x * settings->grid_columns / self->picture.width;
}

/* Moves the candidates that keep their distance to the front, and returns their number. */
static int keep_spaced(trial *self, const tracked_point *tracks)
{
    const double distance = fmax(self->drawn->settings.min_distance, 1);
    int kept = 0;
    for (int i = 0; i < self->candidates->result.features.found.count; i++) {
        bool is_clear = true;
        for (int k = 0; is_clear && k < self->tracks->result.tracks.count; k++)
            is_clear = !is_within(self->ranked[i], (keypoint){.x = tracks[k].x, .y = tracks[k].y},
                                  distance);
        for (int k = 0; is_clear && k < kept; k++)
            is_clear = !is_within(self->ranked[i], self->ranked[k], distance);
        if (is_clear) self->ranked[kept++] = self->ranked[i];
    }
    return kept;
}

static void check_refill(trial *self)
{
    static int cell_sizes[MAX_GRID_SIDE * MAX_GRID_SIDE];
    static int rounds[MOST_CANDIDATES];
    memset(cell_sizes, 0, sizeof cell_sizes);
    const tracked_point *tracks = self->thinning ? self->thinned : self->ends;
    int room = self->drawn->settings.max_corners;
    for (int i = 0; i < self->tracks->result.tracks.count; i++) {
        if (tracks[i].lost) continue;
        cell_sizes[cell_of(self, pixel_of(self, &tracks[i]))]++;
        room--;
    }
    const int spaced = keep_spaced(self, tracks);
    for (int i = 0; i < spaced; i++)
        rounds[i] = cell_sizes[cell_of(self, self->ranked[i])]++;
    int count = 0;
    for (int i = 0; i < spaced; i++) {
        int ahead = 0;
        for (int k = 0; k < spaced; k++)
            ahead += rounds[k] < rounds[i] || (rounds[k] == rounds[i] && k < i);
        if (ahead >= room) continue;
        const keypoint *got = &self->added[count++];
        if (got->x != self->ranked[i].x || got->y != self->ranked[i].y ||
            got->score != self->ranked[i].score)
            ck_abort_msg("corner %d differs", count - 1);
    }
    ck_assert_int_eq(self->refill->result.features.found.count, count);
}

static void check_and_destroy(trial *self)
{
    if (self->thinning) check_thinning(self);
    check_refill(self);
    fixture_destroy(self->drawn);
    free(self);
}

START_TEST(the_cpu_refills_as_defined)
{
    simd_level level;
    problem why;
    ck_assert_int_eq(simd_level_chosen(&level, &why), STATUS_OK);
    trial *self = trial_create(_i);
    run_task_at(level, &self->drawn->task);
    check_and_destroy(self);
}

START_TEST(the_gpu_refills_as_defined)
{
    trial *trials[TRIALS / 2];
    struct task *tasks[ARRAY_LEN(trials)];
    for (size_t i = 0; i < ARRAY_LEN(trials); i++) {
        trials[i] = trial_create((int)i);
        tasks[i] = &trials[i]->drawn->task;
    }
    test_gpu_run(0, tasks, ARRAY_LEN(tasks));
    for (size_t i = 0; i < ARRAY_LEN(trials); i++) {
        ck_assert_int_eq(tasks[i]->outcome, TASK_DONE);
        check_and_destroy(trials[i]);
    }
}

SUITE(refill)
{
    tcase_add_loop_test(suite_case(suite, "cpu"), the_cpu_refills_as_defined, 0, TRIALS);
}

SUITE(gpu_refill)
{
    if (test_gpu_available("gpu_refill"))
        tcase_add_test(suite_case(suite, "gpu"), the_gpu_refills_as_defined);
}
