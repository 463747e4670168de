/* Decode rate, from JPEG bytes in host memory to grey frames on the device, with header parsing
 * and upload, beside libjpeg-turbo on all cores: decode_bench PHOTO.jpg... */
#include <err.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench/gpu/rate.h"
#include "bench/gpu/timing.h"

typedef struct decode_batch {
    jpeg_layout layouts[MAX_BATCH_TASKS];
    struct task decodings[MAX_BATCH_TASKS];
    struct task *tasks[MAX_BATCH_TASKS];
} decode_batch;

static void fill_batch(decode_batch *self, const album *photos, int first, int channels)
{
    for (int i = 0; i < MAX_BATCH_TASKS; i++) {
        const int number = (first + i) % photos->count;
        const image_header header = probe_photo(photos->files[number], channels, &self->layouts[i]);
        if (!header.has_layout)
            errx(EXIT_FAILURE, "photo %d is not of a kind that the GPU decodes", number + 1);
        const image shape = {.width = header.width, .height = header.height, .channels = channels};
        task_clear(&self->decodings[i]);
        task_load_file(&self->decodings[i], NULL, &self->layouts[i], shape);
        self->tasks[i] = &self->decodings[i];
    }
}

static int decode_on_gpu(void *context, int thread, const album *photos, int first)
{
    backend *gpu = context;
    decode_batch files;
    fill_batch(&files, photos, first, 1);
    problem why;
    const int taken = gpu->run(gpu, thread, files.tasks, MAX_BATCH_TASKS, &why);
    if (!taken) errx(EXIT_FAILURE, "%s", why.detail);
    for (int i = 0; i < taken; i++)
        if (files.decodings[i].outcome != TASK_DONE)
            errx(EXIT_FAILURE, "the GPU handed back photo %d", (first + i) % photos->count + 1);
    return taken;
}

static int decode_on_host(void *context, int thread, const album *photos, int first)
{
    const image_header header = probe_photo(photos->files[first % photos->count], 1, NULL);
    uint8_t *frame = (uint8_t *)context + (size_t)thread * photos->most_width * photos->most_height;
    problem why;
    if (image_decode(&header, &(image){frame, header.width, header.width, header.height, 1},
                     &why) != STATUS_OK)
        errx(EXIT_FAILURE, "%s", why.detail);
    return 1;
}

int main(int argc, char **argv)
{
    const album photos = read_album(argv + 1, argc - 1);
    backend *gpu = open_gpu(0, (size_t)4 << 30);
    problem why;
    if (gpu->pin(gpu, (void *)photos.files[0].data, photos.bytes, &why) != STATUS_OK)
        errx(EXIT_FAILURE, "%s", why.detail);
    printf("Decoding on %s, %d photos of %zu KB on average\n", gpu->device, photos.count,
           photos.bytes / 1000 / (size_t)photos.count);
    static decode_batch files;
    for (int channels = 3; channels > 0; channels -= 2) {
        puts(channels == 3 ? "To RGB:" : "To grey:");
        fill_batch(&files, &photos, 0, channels);
        print_kernel_time(gpu, files.tasks, MAX_BATCH_TASKS);
        print_kernel_time(gpu, files.tasks, 1);
    }
    print_rate("cornerd", &photos, gpu->lane_count, decode_on_gpu, gpu);
    gpu->destroy(gpu);

    cpu_set_t allowed;
    sched_getaffinity(0, sizeof allowed, &allowed);
    setup memory = {0};
    const int cores = CPU_COUNT(&allowed);
    print_rate("libjpeg-turbo", &photos, cores, decode_on_host,
               allocate(&memory, (size_t)cores * photos.most_width * photos.most_height));
    release(&memory);
    return EXIT_SUCCESS;
}
