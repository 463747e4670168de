/* Kernel time for each workload, from frames on the device to results on the device:
 * kernels_bench PHOTO.jpg...   Flips make each photo into up to four different frames. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench/gpu/timing.h"
#include "bench/workloads.h"

enum {
    FRAMES = 32
};
_Static_assert((int)WORKLOAD_COUNT <= MAX_BATCH_TASKS, "one batch mixes all workloads");

/* What goes in and comes out, for a task that only makes pictures. */
static size_t picture_traffic(const struct task *task)
{
    size_t bytes = 0;
    for (const operation *one = task->operations; one < task->operations + task->count; one++) {
        if (!makes_picture(one)) return 0;
        if (one->kind == OPERATION_LOAD || one->result.picture.pixels)
            bytes += image_bytes(&one->result.picture);
    }
    return bytes;
}

/* A batch has every frame, and each of the first `count` of `loads`. */
static void measure(backend *gpu, const workload *loads, int count, const setup *frames)
{
    const int batch = max_int(FRAMES, count);
    static setup setups[MAX_BATCH_TASKS];
    struct task *tasks[MAX_BATCH_TASKS];
    for (int i = 0; i < batch; i++) {
        setups[i] = (setup){.grey = frames[i % FRAMES].grey,
                            .colour = frames[i % FRAMES].colour,
                            .later = frames[i % FRAMES].later};
        loads[i % count].prepare(&setups[i]);
        tasks[i] = &setups[i].task;
    }
    print_kernel_time(gpu, tasks, batch);
    if (count == 1) print_kernel_time(gpu, tasks, 1);
    const size_t traffic = picture_traffic(tasks[0]);
    if (traffic)
        printf("  a device copy of as many pixels: %.1f us each\n",
               copy_microseconds(gpu, batch * traffic) / batch);
    for (int i = 0; i < batch; i++)
        release(&setups[i]);
}

int main(int argc, char **argv)
{
    if (argc < 2) errx(EXIT_FAILURE, "usage: kernels_bench PHOTO.jpg...");
    const int photos = argc - 1;
    static setup frames[FRAMES];
    for (int i = 0; i < FRAMES; i++) {
        setup photo = {0};
        const image grey = decode_photo(&photo, argv[1 + i % photos], 1);
        const image colour = decode_photo(&photo, argv[1 + i % photos], 3);
        frames[i].grey = cut_image(&frames[i], &grey, grey.width, grey.height, i / photos);
        frames[i].colour = cut_image(&frames[i], &colour, grey.width, grey.height, i / photos);
        const image later = decode_other_frame(&photo, argv + 1, photos, i % photos);
        if (later.pixels)
            frames[i].later = cut_image(&frames[i], &later, later.width, later.height, i / photos);
        release(&photo);
    }
    backend *gpu = open_gpu(1, (size_t)4 << 30);
    printf("Kernel time on %s, %d photos, the first %dx%d\n", gpu->device, photos,
           frames[0].grey.width, frames[0].grey.height);
    for (const workload *load = workloads; load < workloads + WORKLOAD_COUNT; load++) {
        if (!workload_is_wanted(load)) continue;
        printf("%s: %s\n", load->name, load->description);
        measure(gpu, load, 1, frames);
    }
    if (workload_is_wanted(&(workload){.name = "mixed"})) {
        printf("mixed: all of the above in one batch\n");
        measure(gpu, workloads, WORKLOAD_COUNT, frames);
    }
    gpu->destroy(gpu);
    return EXIT_SUCCESS;
}
