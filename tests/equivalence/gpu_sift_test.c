/* SIFT on the GPU against the plain C, at the limits of its kernels that no scenario reaches. */
#include "gpu/planning.h"
#include "tests/support/fixture.h"
#include "tests/support/gpu_device.h"
#include "tests/support/suite.h"

typedef struct trial {
    int width, height, first_octave, max_corners, grid_side;
    int period, noise; /* of a lattice of spots, in pixels and in grey levels */
} trial;

static fixture *trial_fixture(const trial *wanted)
{
    fixture *self = fixture_create(DETECTOR_SIFT, 1);
    self->settings.first_octave = wanted->first_octave;
    self->settings.max_corners = wanted->max_corners;
    self->settings.grid_columns = self->settings.grid_rows = wanted->grid_side;
    self->settings.pooling = false;
    fixture_input *input = fixture_add_image(self, PICTURE_NOISE, wanted->width, wanted->height, 1);
    const double step = 2 * M_PI / wanted->period;
    for (int y = 0; y < wanted->height; y++) {
        uint8_t *row = image_row(&input->source, y);
        for (int x = 0; x < wanted->width; x++)
            row[x] = (uint8_t)(101 + 50 * (cos(x * step) + cos(y * step)) +
                               row[x] % (wanted->noise + 1));
    }
    fixture_want_corners(self, input);
    return self;
}

static const trial TRIALS[] = {
    {400, 330, 0, 4500, 0, 7, 20}, /* more points than are ranked or listed at once */
    {400, 330, 0, 1500, 5, 7, 20}, /* and than a grid takes at once */
    {250, 190, 0, 1500, 0, 7, 0},  /* more peaks in a tile than it has threads, all tied */
    {33000, 9, -1, 300, 0, 7, 20}, /* an octave whose positions need 17 bits */
};

START_TEST(many_points_equal_plain_c)
{
    fixture *want = trial_fixture(&TRIALS[_i]);
    fixture *got = trial_fixture(&TRIALS[_i]);
    fixture_run_at(want, SIMD_NONE);
    ck_assert_int_eq(want->inputs[0].found.count, TRIALS[_i].max_corners);
    test_gpu_run(0, (struct task *[]){fixture_task(got)}, 1);
    ck_assert_int_eq(got->task.outcome, TASK_DONE);
    fixture_collect(got);
    char report[REPORT_BYTES];
    ck_assert_msg(!fixture_differs(want, got, report), "%s", report);
    fixture_destroy(want);
    fixture_destroy(got);
}
END_TEST

START_TEST(a_crowded_task_is_handed_back)
{
    fixture *self = trial_fixture(&(trial){1300, 1200, 0, 100, 0, 6, 0});
    test_gpu_run(0, (struct task *[]){fixture_task(self)}, 1);
    ck_assert_int_eq(self->task.outcome, TASK_NEEDS_CPU);
    fixture_destroy(self);
}
END_TEST

#ifdef HAS_CUDA
/* Planning touches no pixel and no scratch, so neither need exist. */
START_TEST(a_doubled_48_megapixel_photo_fits_the_default_memory)
{
    enum {
        HALF = 4 << 20
    };
    static uint8_t memory[2 * HALF];
    static struct batch batch;
    batch.scratch = batch.host_table = batch.device_table = memory + HALF;
    batch.scratch_bytes = (size_t)3 << 30;
    batch.result_bytes = batch.table_bytes = HALF;
    options settings = options_for(DETECTOR_SIFT);
    settings.first_octave = -1;
    settings.grid_columns = settings.grid_rows = 8;
    struct task task = {0};
    task_detect(&task, task_load_pixels(&task, (image){memory, 8000, 8000, 6000, 1}, false), NULL,
                (feature_arguments){&settings, NULL}, (features){0});
    task_placement placed;
    batch_begin(&batch, 1);
    plan_task(&batch, &task, 0, &placed);
    ck_assert_int_eq(batch.used.overflow, OVERFLOW_NONE);
    ck_assert_uint_gt(batch.used.scratch, 2000000000);
}
END_TEST
#endif

SUITE(gpu_sift)
{
    if (!test_gpu_available("gpu_sift")) return;
    TCase *limits = suite_case(suite, "limits");
    tcase_add_loop_test(limits, many_points_equal_plain_c, 0, ARRAY_LEN(TRIALS));
    tcase_add_test(limits, a_crowded_task_is_handed_back);
#ifdef HAS_CUDA
    tcase_add_test(limits, a_doubled_48_megapixel_photo_fits_the_default_memory);
#endif
}
