/* The library's rate, from JPEGs in ordinary memory to standard features, with one thread that
 * submits and waits; and the time of one small frame: library_bench PHOTO.jpg...
 * Limit the cores with taskset. */
#include "bench/seconds.h"
#include "bench/setup.h"
#include "include/cornerd.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    IN_FLIGHT = 512,
    CAMERAS = 16,
    /* Copies of the photos, so that they are as cold in the cache as different ones would be. */
    LEAST_ALBUM_BYTES = 512 << 20,
    FRAME_RUNS = 2001
};

static const double SECONDS = 2;

typedef struct album {
    span *files;
    int count;
} album;

static void must(cornerd_status result, const cornerd_error *error)
{
    if (result != CORNERD_OK) errx(EXIT_FAILURE, "%s", error->message);
}

static album copy_photos(char **paths, int photos)
{
    album copies = {0};
    for (size_t bytes = 0; bytes < LEAST_ALBUM_BYTES || copies.count % photos; copies.count++) {
        setup reading = {0}; /* never released */
        copies.files = realloc(copies.files, (size_t)(copies.count + 1) * sizeof(span));
        if (!copies.files) errx(EXIT_FAILURE, "out of memory");
        copies.files[copies.count] = read_photo(&reading, paths[copies.count % photos]);
        bytes += copies.files[copies.count].size;
    }
    return copies;
}

/* The calls take turns at the first `variants` of `settings`. */
static void print_rate(const char *name, cornerd_engine *engine, const album *photos,
                       cornerd_options *const *settings, int variants)
{
    const int window = strcmp(cornerd_engine_backend(engine), "cpu") ? IN_FLIGHT : 32;
    cornerd_call *calls[IN_FLIGHT];
    cornerd_features *found[IN_FLIGHT];
    const double start = seconds_on(CLOCK_MONOTONIC);
    const double busy_start = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
    int submitted = 0;
    for (int done = 0; done < submitted || !done; done++) {
        for (; submitted - done < window && seconds_on(CLOCK_MONOTONIC) < start + SECONDS;
             submitted++) {
            const span file = photos->files[submitted % photos->count];
            calls[submitted % window] =
                cornerd_submit_features(engine, cornerd_from_bytes(file.data, file.size),
                                        settings[submitted % variants], &found[submitted % window]);
        }
        if (done == submitted) break;
        cornerd_error error;
        must(cornerd_wait(calls[done % window], &error), &error);
        cornerd_free(found[done % window]);
    }
    const double wall = seconds_on(CLOCK_MONOTONIC) - start;
    if (name)
        printf("  %-24s %8.0f a second, %4.1f cores busy\n", name, submitted / wall,
               (seconds_on(CLOCK_PROCESS_CPUTIME_ID) - busy_start) / wall);
}

static void print_camera_rates(cornerd_engine *engine, const album *photos, const image *size)
{
    static char texts[CAMERAS][256];
    cornerd_options *cameras[CAMERAS];
    for (int i = 0; i < CAMERAS; i++) {
        const int length =
            snprintf(texts[i], sizeof texts[i],
                     "camera_matrix: [%d, 0, %d, 0, %d, %d, 0, 0, 1]\n"
                     "distortion_coefficients: [%g, 0.02, 0, 0, 0]\n",
                     size->width, size->width / 2, size->width, size->height / 2, 0.1 + 0.001 * i);
        cameras[i] = cornerd_options_create();
        cornerd_error error;
        must(cornerd_options_attach(cameras[i], "camera",
                                    cornerd_from_bytes(texts[i], (size_t)length), &error),
             &error);
    }
    print_rate(NULL, engine, photos, cameras, CAMERAS);
    print_rate("one camera", engine, photos, cameras, 1);
    print_rate("sixteen cameras in turn", engine, photos, cameras, CAMERAS);
    for (int i = 0; i < CAMERAS; i++)
        cornerd_options_destroy(cameras[i]);
}

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void print_frame_time(cornerd_engine *engine, const image *frame)
{
    static double times[FRAME_RUNS];
    cornerd_error error;
    cornerd_options *settings = cornerd_options_create();
    must(cornerd_options_set(settings, "max_corners", "200", &error), &error);
    const cornerd_input pixels =
        cornerd_from_pixels(frame->pixels, CORNERD_GREY, frame->width, frame->height, 0);
    for (int run = 0; run < FRAME_RUNS; run++) {
        cornerd_features *found;
        const double start = seconds_on(CLOCK_MONOTONIC);
        must(cornerd_find_features(engine, pixels, settings, &found, &error), &error);
        cornerd_free(found);
        times[run] = 1e3 * (seconds_on(CLOCK_MONOTONIC) - start);
    }
    qsort(times, FRAME_RUNS, sizeof *times, compare_doubles);
    printf("  one %dx%d frame, 200 corners: median %.3f ms, p99 %.3f ms\n", frame->width,
           frame->height, times[FRAME_RUNS / 2], times[FRAME_RUNS * 99 / 100]);
    cornerd_options_destroy(settings);
}

int main(int argc, char **argv)
{
    if (argc < 2) errx(EXIT_FAILURE, "usage: library_bench PHOTO.jpg...");
    static album photos;
    photos = copy_photos(argv + 1, argc - 1);
    setup first = {0};
    const image grey = decode_photo(&first, argv[1], 1);
    const image frame = cut_image(&first, &grey, 752, 480, 0);
    cornerd_engine *engine;
    cornerd_error error;
    must(cornerd_engine_open(NULL, &engine, &error), &error);
    printf("The library on the %s back end, %d photos\n", cornerd_engine_backend(engine), argc - 1);
    cornerd_options *const defaults[] = {NULL};
    for (int run = 0; run < 3; run++)
        print_rate("standard features", engine, &photos, defaults, 1);
    print_camera_rates(engine, &photos, &grey);
    print_frame_time(engine, &frame);
    cornerd_engine_close(engine);
    release(&first);
    return EXIT_SUCCESS;
}
