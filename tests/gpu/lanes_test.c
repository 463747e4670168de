/* Lanes with little memory, and several at once. */
#include <pthread.h>

#include "gpu/gpu.h"
#include "tests/support/fixture.h"
#include "tests/support/gpu_device.h"
#include "tests/support/suite.h"

enum {
    LANES = 2,
    FIXTURES = 24
};

static backend *open_small_gpu(void)
{
    const gpu_config config = {.lanes = LANES, .device_bytes = 64 << 20, .host_bytes = 8 << 20};
    backend *gpu;
    problem why;
    ck_assert_msg(gpu_open(&config, &gpu, &why) == STATUS_OK, "%s", why.detail);
    ck_assert_uint_le(gpu->device_bytes, config.device_bytes);
    ck_assert_uint_le(gpu->host_bytes, config.host_bytes);
    return gpu;
}

/* Equal seeds share a map. Together the maps are larger than a small device's cache. */
static fixture *mapped_fixture(int seed, int side)
{
    fixture *self = fixture_create(DETECTOR_FAST, (uint64_t)seed);
    self->settings.max_corners = 3000;
    fixture_input *input = fixture_add_image(self, PICTURE_SCENE, side, side, 1);
    map_entry *entries = fixture_add_map(self, input, side, side);
    for (int i = 0; i < side * side; i++)
        entries[i] = (map_entry){MAP_ONE * (i % side) + seed, MAP_ONE * (i / side) - seed};
    fixture_finish_map(self, input);
    fixture_want_corners(self, input);
    return self;
}

static void assert_as_on_cpu(fixture *got, int seed, int side)
{
    char report[REPORT_BYTES];
    fixture *want = mapped_fixture(seed, side);
    fixture_run_at(want, SIMD_NONE);
    ck_assert_int_eq(got->task.outcome, TASK_DONE);
    fixture_collect(got);
    ck_assert_msg(!fixture_differs(want, got, report), "%s", report);
    fixture_destroy(want);
    fixture_destroy(got);
}

typedef struct lane_load {
    backend *gpu;
    int lane, batches;
    fixture *fixtures[FIXTURES];
} lane_load;

static void *run_load(void *argument)
{
    lane_load *load = argument;
    struct task *tasks[FIXTURES];
    for (int i = 0; i < FIXTURES; i++)
        tasks[i] = fixture_task(load->fixtures[i]);
    problem why;
    for (int done = 0, taken = 1; done < FIXTURES && taken; done += taken, load->batches++)
        taken = load->gpu->run(load->gpu, load->lane, tasks + done, FIXTURES - done, &why);
    return NULL;
}

START_TEST(small_lanes_split_batches_and_evict_maps)
{
    enum {
        SIDE = 320,
        MAPS = 23
    };
    backend *gpu = open_small_gpu();
    lane_load loads[LANES];
    pthread_t threads[LANES];
    for (int lane = 0; lane < LANES; lane++) {
        loads[lane] = (lane_load){.gpu = gpu, .lane = lane};
        for (int i = 0; i < FIXTURES; i++)
            loads[lane].fixtures[i] = mapped_fixture((i + lane) % MAPS, SIDE);
        ck_assert_int_eq(pthread_create(&threads[lane], NULL, run_load, &loads[lane]), 0);
    }
    for (int lane = 0; lane < LANES; lane++) {
        ck_assert_int_eq(pthread_join(threads[lane], NULL), 0);
        ck_assert_int_gt(loads[lane].batches, 1);
        for (int i = 0; i < FIXTURES; i++)
            assert_as_on_cpu(loads[lane].fixtures[i], (i + lane) % MAPS, SIDE);
    }
    gpu->destroy(gpu);
}
END_TEST

/* Its map and planes need more than one lane's scratch, and less than that of both. */
START_TEST(a_large_task_takes_the_scratch_of_all_lanes)
{
    backend *gpu = open_small_gpu();
    fixture *large = mapped_fixture(1, 2000);
    fixture *small = mapped_fixture(2, 100);
    struct task *tasks[] = {fixture_task(large), fixture_task(small)};
    problem why;
    ck_assert_int_eq(gpu->run(gpu, 0, tasks, 2, &why), 2);
    assert_as_on_cpu(large, 1, 2000);
    assert_as_on_cpu(small, 2, 100);
    gpu->destroy(gpu);
}
END_TEST

START_TEST(a_task_too_large_for_the_device_harms_no_other)
{
    backend *gpu = open_small_gpu();
    fixture *large = mapped_fixture(1, 3000);
    fixture *small = mapped_fixture(2, 100);
    problem why;
    ck_assert_int_eq(
        gpu->run(gpu, 0, (struct task *[]){fixture_task(large), fixture_task(small)}, 2, &why), 2);
    ck_assert_int_eq(large->task.outcome, TASK_NEEDS_CPU);
    assert_as_on_cpu(small, 2, 100);
    fixture_destroy(large);
    gpu->destroy(gpu);
}
END_TEST

START_TEST(a_missing_device_or_memory_is_named)
{
    backend *gpu;
    problem why;
    const gpu_config absent = {.device = 99, .device_bytes = 1 << 30, .host_bytes = 1 << 30};
    ck_assert_int_eq(gpu_open(&absent, &gpu, &why), STATUS_UNAVAILABLE);
    ck_assert_ptr_nonnull(strstr(why.detail, "no device 99"));
    const gpu_config starved = {
        .device_bytes = 1 << 20, .host_bytes = 1 << 30, .memory_names = "--gpu-memory"};
    ck_assert_int_eq(gpu_open(&starved, &gpu, &why), STATUS_OVERLOADED);
    ck_assert_ptr_nonnull(strstr(why.detail, "--gpu-memory"));
    ck_assert_ptr_null(gpu);
}
END_TEST

SUITE(gpu_lanes)
{
    if (!test_gpu_available("gpu_lanes")) return;
    TCase *cases = suite_case(suite, "lanes");
    tcase_add_test(cases, small_lanes_split_batches_and_evict_maps);
    tcase_add_test(cases, a_large_task_takes_the_scratch_of_all_lanes);
    tcase_add_test(cases, a_task_too_large_for_the_device_harms_no_other);
    tcase_add_test(cases, a_missing_device_or_memory_is_named);
}
