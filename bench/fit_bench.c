/* The processor time of fitting each model to ORB matches: fit_bench PHOTO.jpg...
 * Each photo is paired with the next, so give a sequence of one scene, or unrelated photos. The
 * camera is a guess: centred, with the photo's longer side as its focal length. */
#include "bench/seconds.h"
#include "bench/setup.h"
#include "core/option_table.h"
#include "fitting/model_fit.h"
#include "include/cornerd.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    RUNS = 5,
    KINDS = MODEL_ESSENTIAL + 1
};

typedef struct tally {
    double seconds, slowest;
    int pairs;
} tally;

static features corners_of(setup *memory, const cornerd_features *found)
{
    const features copy = {.corners =
                               allocate(memory, (size_t)(found->count + 1) * sizeof(keypoint)),
                           .count = found->count};
    for (int i = 0; i < found->count; i++)
        copy.corners[i] = (keypoint){.x = found->corners[2 * i], .y = found->corners[2 * i + 1]};
    return copy;
}

static mat3 guessed_camera(const cornerd_features *found)
{
    const double focal = max_int(found->width, found->height);
    return (mat3){{{focal, 0, found->width / 2.0}, {0, focal, found->height / 2.0}, {0, 0, 1}}};
}

/* `tallies` has one for pairs with no model, and one for those with. */
static void time_fit(const matched_views *views, model_kind kind, bool *inliers, tally tallies[2])
{
    fitted_model model;
    double least = INFINITY;
    for (int run = 0; run < RUNS; run++) {
        problem why;
        const double start = seconds_on(CLOCK_THREAD_CPUTIME_ID);
        if (model_fit(views, kind, 3, &model, inliers, &why)) errx(EXIT_FAILURE, "%s", why.detail);
        least = fmin(least, seconds_on(CLOCK_THREAD_CPUTIME_ID) - start);
    }
    tally *sum = &tallies[model.kind != MODEL_NONE];
    *sum = (tally){sum->seconds + least, fmax(sum->slowest, least), sum->pairs + 1};
}

static void time_pair(cornerd_engine *engine, char **paths, tally tallies[KINDS][2])
{
    setup memory = {0};
    const span first = read_photo(&memory, paths[0]), second = read_photo(&memory, paths[1]);
    cornerd_matches *found;
    cornerd_error error;
    if (cornerd_match(engine, cornerd_from_bytes(first.data, first.size),
                      cornerd_from_bytes(second.data, second.size), NULL, &found, &error))
        errx(EXIT_FAILURE, "%s", error.message);

    const features a = corners_of(&memory, found->a), b = corners_of(&memory, found->b);
    match *matches = allocate(&memory, (size_t)(a.count + 1) * sizeof(match));
    for (int i = 0; i < a.count; i++)
        matches[i].partner = -1;
    for (int i = 0; i < found->count; i++)
        matches[found->matches[2 * i]].partner = found->matches[2 * i + 1];
    const matched_views views = {.a = &a,
                                 .b = &b,
                                 .matches = matches,
                                 .camera_a = guessed_camera(found->a),
                                 .camera_b = guessed_camera(found->b)};
    bool *inliers = allocate(&memory, (size_t)found->count + 1);
    for (model_kind kind = MODEL_HOMOGRAPHY; kind <= MODEL_ESSENTIAL; kind++)
        time_fit(&views, kind, inliers, tallies[kind]);
    cornerd_free(found);
    release(&memory);
}

int main(int argc, char **argv)
{
    if (argc < 2) errx(EXIT_FAILURE, "usage: fit_bench PHOTO.jpg...");
    cornerd_engine *engine;
    cornerd_error error;
    if (cornerd_engine_open(NULL, &engine, &error)) errx(EXIT_FAILURE, "%s", error.message);
    tally tallies[KINDS][2] = {0};
    for (int i = 1; i + 1 < argc; i++)
        time_pair(engine, &argv[i], tallies);
    cornerd_engine_close(engine);

    printf("Fitting on one core, without patch alignment, %d pairs\n", argc - 2);
    for (model_kind kind = MODEL_HOMOGRAPHY; kind <= MODEL_ESSENTIAL; kind++) {
        for (int has_model = 1; has_model >= 0; has_model--) {
            const tally *sum = &tallies[kind][has_model];
            if (sum->pairs)
                printf("  %-12s %-6s %4d pairs: mean %.2f ms, slowest %.2f ms\n", MODEL_NAMES[kind],
                       has_model ? "found" : "null", sum->pairs, 1e3 * sum->seconds / sum->pairs,
                       1e3 * sum->slowest);
        }
    }
    return EXIT_SUCCESS;
}
