#include "bench/gpu/timing.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    RUNS = 9,
    /* Writing this much first empties the cache, and lets all the launches queue up. */
    HEAD_START_BYTES = 256 << 20
};

static cudaEvent_t marks[STAGE_COUNT + 1];

void must(cudaError_t error)
{
    if (error != cudaSuccess) errx(EXIT_FAILURE, "CUDA: %s", cudaGetErrorString(error));
}

backend *open_gpu(int lanes, size_t device_bytes)
{
    const gpu_config config = {
        .lanes = lanes, .device_bytes = device_bytes, .host_bytes = 256 << 20};
    backend *gpu;
    problem why;
    if (gpu_open(&config, &gpu, &why) != STATUS_OK) errx(EXIT_FAILURE, "%s", why.detail);
    for (size_t i = 0; i < ARRAY_LEN(marks); i++)
        must(cudaEventCreate(&marks[i]));
    return gpu;
}

static int compare_floats(const void *a, const void *b)
{
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

static double median_microseconds(float *milliseconds)
{
    qsort(milliseconds, RUNS, sizeof *milliseconds, compare_floats);
    return 1e3 * milliseconds[RUNS / 2];
}

static void copy_scratch(const lane *on, size_t bytes)
{
    bytes = min_size(bytes, on->batch.scratch_bytes / 2);
    must(cudaMemcpyAsync(on->batch.scratch + bytes, on->batch.scratch, bytes,
                         cudaMemcpyDeviceToDevice, on->stream));
}

static float elapsed(int first, int last)
{
    float milliseconds;
    must(cudaEventSynchronize(marks[last]));
    must(cudaEventElapsedTime(&milliseconds, marks[first], marks[last]));
    return milliseconds;
}

double copy_microseconds(backend *gpu, size_t bytes)
{
    const lane *on = gpu_lane(gpu, 0);
    float times[RUNS];
    for (int run = 0; run < RUNS; run++) {
        copy_scratch(on, HEAD_START_BYTES);
        must(cudaEventRecord(marks[0], on->stream));
        copy_scratch(on, bytes / 2);
        must(cudaEventRecord(marks[1], on->stream));
        times[run] = elapsed(0, 1);
    }
    return median_microseconds(times);
}

/* Runs the planned batch again, and leaves each stage's time, or only the whole in the first. */
static void replay(lane *on, bool by_stage, int run, float times[STAGE_COUNT][RUNS])
{
    lane_upload(on);
    const size_t spare =
        min_size(on->batch.scratch_bytes - on->batch.used.scratch, HEAD_START_BYTES);
    for (int i = 0; i < 4; i++)
        must(cudaMemsetAsync(on->batch.scratch + on->batch.used.scratch, 0, spare, on->stream));
    must(cudaEventRecord(marks[STAGE_COUNT], on->stream));
    if (!by_stage) {
        lane_launch(on, 0, on->batch.used.launch_count);
        must(cudaEventRecord(marks[0], on->stream));
        times[0][run] = elapsed(STAGE_COUNT, 0);
        return;
    }
    for (int which = 0; which < on->batch.used.launch_count; which++) {
        lane_launch(on, which, which + 1);
        if (on->batch.launches[which].count) must(cudaEventRecord(marks[which], on->stream));
    }
    int previous = STAGE_COUNT;
    for (int which = 0; which < on->batch.used.launch_count; which++) {
        if (!on->batch.launches[which].count) continue;
        times[which][run] = elapsed(previous, which);
        previous = which;
    }
}

void print_kernel_time(backend *gpu, struct task *const *tasks, int count)
{
    problem why;
    const int taken = gpu->run(gpu, 0, tasks, count, &why);
    if (!taken) errx(EXIT_FAILURE, "%s", why.detail);
    for (int i = 0; i < taken; i++)
        if (tasks[i]->outcome != TASK_DONE) warnx("the GPU handed task %d back", i);

    lane *on = gpu_lane(gpu, 0);
    float times[STAGE_COUNT][RUNS];
    lane_plan(on, tasks, taken);
    if (on->batch.used.launch_count > STAGE_COUNT) errx(EXIT_FAILURE, "it takes several passes");
    for (int run = 0; run < RUNS; run++)
        replay(on, false, run, times);
    printf("  %2d a batch: %7.1f us each  (", taken, median_microseconds(times[0]) / taken);
    for (int run = 0; run < RUNS; run++)
        replay(on, true, run, times);
    must(on->error);
    batch_end(&on->batch, tasks);

    const char *separator = "";
    double total = 0;
    for (int which = 0; which < on->batch.used.launch_count; which++) {
        if (on->batch.launches[which].count) total += median_microseconds(times[which]) / taken;
        const bool continues =
            which + 1 < on->batch.used.launch_count && stage_name(which + 1) == stage_name(which);
        if (continues || total == 0) continue;
        printf("%s%s %.1f", separator, stage_name(which), total);
        separator = ", ";
        total = 0;
    }
    puts(")");
}
