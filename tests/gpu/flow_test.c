/* Tracking at the device's limits, and the pyramids that it keeps. A twin that lies shows whether
 * the device read it. */
#include "gpu/gpu.h"
#include "tests/support/fixture.h"
#include "tests/support/gpu_device.h"
#include "tests/support/suite.h"

enum {
    SIDE = 400,
    MANY_POINTS = 70000 /* more warps than a row of tiles can number */
};

static const tracking RULE = {21, 3, 1, 0};
static uint8_t scene_pixels[SIDE * SIDE], flat_pixels[SIDE * SIDE];
static const image SCENE = {scene_pixels, SIDE, SIDE, SIDE, 1};
static const image FLAT = {flat_pixels, SIDE, SIDE, SIDE, 1};

static void run(backend *gpu, struct task *task)
{
    problem why;
    ck_assert_int_eq(gpu->run(gpu, 0, &task, 1, &why), 1);
    ck_assert_int_eq(task->outcome, TASK_DONE);
}

/* Tracks from the pyramid `old` into the scene, which it keeps as `new`. Returns whether the
 * old one showed the scene. */
static bool step(backend *gpu, image twin, uint64_t old, bool is_last_use, uint64_t new)
{
    static const float middle[][2] = {{SIDE / 2.0F, SIDE / 2.0F}};
    struct task task = {0};
    const operation *from = task_recall_pyramid(&task, twin, RULE, old, is_last_use);
    const operation *to =
        task_build_pyramid(&task, task_load_pixels(&task, SCENE, false), RULE, new);
    tracked_point end;
    task_track(&task, from, to, NULL, RULE, (flow_starts){.count = 1, .points = middle}, &end);
    run(gpu, &task);
    ck_assert(end.lost == LOSS_FLAT || (end.x == middle[0][0] && end.y == middle[0][1]));
    return !end.lost;
}

START_TEST(a_pyramid_is_kept_until_its_last_use)
{
    backend *gpu = test_gpu();
    picture_paint(&SCENE, PICTURE_SCENE, 1);
    ck_assert(!step(gpu, FLAT, 1, true, 2));
    ck_assert(step(gpu, FLAT, 2, false, 0));
    ck_assert(step(gpu, FLAT, 2, true, 0));
    ck_assert(!step(gpu, FLAT, 2, true, 0));
    /* One that had to be built again is kept too, unless that was its last use. */
    ck_assert(step(gpu, SCENE, 3, true, 0) && !step(gpu, FLAT, 3, true, 0));
    ck_assert(step(gpu, SCENE, 4, false, 0) && step(gpu, FLAT, 4, true, 0));
}
END_TEST

START_TEST(a_long_sequence_pushes_nothing_out_of_the_cache)
{
    enum {
        FRAMES = 30, /* more than the cache has room for */
        BYSTANDER = 1000
    };
    const gpu_config config = {.lanes = 1, .device_bytes = 64 << 20, .host_bytes = 8 << 20};
    backend *gpu;
    problem why;
    ck_assert_msg(gpu_open(&config, &gpu, &why) == STATUS_OK, "%s", why.detail);
    picture_paint(&SCENE, PICTURE_SCENE, 1);
    step(gpu, SCENE, BYSTANDER, false, 1);
    for (uint64_t frame = 1; frame <= FRAMES; frame++)
        ck_assert(step(gpu, FLAT, frame, true, frame + 1));
    ck_assert(step(gpu, FLAT, BYSTANDER, false, 0));
    for (uint64_t frame = FRAMES + 1; frame <= 2 * (uint64_t)FRAMES; frame++)
        ck_assert(step(gpu, FLAT, frame, false, frame + 1));
    ck_assert(!step(gpu, FLAT, BYSTANDER, false, 0));
    gpu->destroy(gpu);
}
END_TEST

/* Tracks on the CPU into ends[0], and on the device into ends[1], which must be the same. */
static void track_on_both(image from, image to, tracking rule, flow_starts starts,
                          tracked_point *const ends[2])
{
    for (int on_gpu = 0; on_gpu < 2; on_gpu++) {
        struct task task = {0};
        const operation *first = task_recall_pyramid(&task, from, rule, 0, false);
        const operation *second = task_recall_pyramid(&task, to, rule, 0, false);
        task_track(&task, first, second, NULL, rule, starts, ends[on_gpu]);
        if (on_gpu)
            run(test_gpu(), &task);
        else
            run_task_at(SIMD_NONE, &task);
    }
    ck_assert_mem_eq(ends[0], ends[1], (size_t)starts.count * sizeof(tracked_point));
}

START_TEST(every_one_of_many_points_gets_its_row)
{
    static float points[MANY_POINTS][2];
    static tracked_point ends[2][MANY_POINTS];
    picture_paint(&SCENE, PICTURE_SCENE, 1);
    for (int i = 0; i < MANY_POINTS; i++)
        points[i][0] = points[i][1] = i % 3333 == 6 ? (float)i / 200 : -1;
    const flow_starts starts = {.count = MANY_POINTS, .points = (const float(*)[2])points};
    track_on_both(SCENE, SCENE, RULE, starts, (tracked_point *[]){ends[0], ends[1]});
    ck_assert_int_eq(ends[1][MANY_POINTS - 1].lost, LOSS_NONE);
}
END_TEST

/* Unchecked tracks of so small a window go astray, each in a way that depends on every level. */
START_TEST(the_deepest_pyramid_equals_the_cpus)
{
    enum {
        LEAST_SIDE = ((MIN_FLOW_WINDOW - 1) << (MAX_FLOW_LEVELS - 1)) + 1,
        COUNT = 60
    };
    static uint8_t pixels[LEAST_SIDE + 2][LEAST_SIDE];
    picture_paint(&(image){*pixels, LEAST_SIDE, LEAST_SIDE, LEAST_SIDE + 2, 1}, PICTURE_SCENE, 1);
    const image from = {pixels[0], LEAST_SIDE, LEAST_SIDE, LEAST_SIDE, 1};
    const image to = {pixels[2], LEAST_SIDE, LEAST_SIDE, LEAST_SIDE, 1};
    const tracking rule = {MIN_FLOW_WINDOW, MAX_FLOW_LEVELS, 0, 0};
    ck_assert_int_eq(pyramid_shape_for(&from, rule).levels, MAX_FLOW_LEVELS);
    float points[COUNT][2];
    for (int i = 0; i < 2 * COUNT; i++)
        points[i / 2][i % 2] = (float)(i * 397 % LEAST_SIDE);
    tracked_point ends[2][COUNT];
    track_on_both(from, to, rule,
                  (flow_starts){.count = COUNT, .points = (const float(*)[2])points},
                  (tracked_point *[]){ends[0], ends[1]});
    int found = 0;
    for (int i = 0; i < COUNT; i++)
        found += !ends[1][i].lost;
    ck_assert_int_gt(found, COUNT / 10);
}
END_TEST

SUITE(gpu_flow)
{
    if (!test_gpu_available("gpu_flow")) return;
    TCase *tests = suite_case(suite, "flow");
    tcase_add_test(tests, a_pyramid_is_kept_until_its_last_use);
    tcase_add_test(tests, a_long_sequence_pushes_nothing_out_of_the_cache);
    tcase_add_test(tests, every_one_of_many_points_gets_its_row);
    tcase_add_test(tests, the_deepest_pyramid_equals_the_cpus);
}
