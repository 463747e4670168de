/* Times the CPU back end on one core, without decoding: cpu_bench PHOTO.jpg...
 * A figure is the mean over the photos of each one's best run. CORNERD_SIMD picks the level, and
 * CORNERD_BENCH_ONLY one workload. */
#include "bench/seconds.h"
#include "bench/workloads.h"
#include "cpu/cpu.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    RUNS = 7
};

static double best_milliseconds(const workload *load, const setup *photo)
{
    setup self = {.grey = photo->grey, .colour = photo->colour, .later = photo->later};
    load->prepare(&self);
    void *scratch = allocate(&self, cpu_scratch_bytes(&self.task));
    double best = INFINITY;
    for (int run = 0; run < RUNS; run++) {
        const double start = seconds_on(CLOCK_THREAD_CPUTIME_ID);
        cpu_run(&self.task, scratch);
        best = fmin(best, 1e3 * (seconds_on(CLOCK_THREAD_CPUTIME_ID) - start));
    }
    release(&self);
    return best;
}

int main(int argc, char **argv)
{
    simd_level level;
    problem why;
    if (argc < 2) errx(EXIT_FAILURE, "usage: cpu_bench PHOTO.jpg...");
    if (simd_level_chosen(&level, &why) != STATUS_OK) errx(EXIT_FAILURE, "%s", why.detail);
    const int photos = argc - 1;
    double means[ARRAY_LEN(workloads)] = {0};
    double megapixels = 0;
    for (int i = 1; i < argc; i++) {
        setup photo = {0};
        photo.grey = decode_photo(&photo, argv[i], 1);
        photo.colour = decode_photo(&photo, argv[i], 3);
        photo.later = decode_other_frame(&photo, argv + 1, photos, i - 1);
        megapixels += 1e-6 * (double)image_area(&photo.grey) / photos;
        for (size_t k = 0; k < ARRAY_LEN(workloads); k++)
            if (workload_is_wanted(&workloads[k]))
                means[k] += best_milliseconds(&workloads[k], &photo) / photos;
        release(&photo);
    }
    printf("CPU back end, one core, SIMD %s, %d photos of %.2f megapixels on average\n",
           simd_level_name(level), photos, megapixels);
    for (size_t k = 0; k < ARRAY_LEN(workloads); k++)
        if (means[k] > 0)
            printf("  %-11s %8.3f ms  %s\n", workloads[k].name, means[k], workloads[k].description);
    return EXIT_SUCCESS;
}
