/* Finds the features of many photos at once, and matches the first two.
 * Usage: photos FILE... */
#include <cornerd.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct photo {
    cornerd_call *call;
    cornerd_features *found;
} photo;

static void check(cornerd_status status, const cornerd_error *error)
{
    if (status == CORNERD_OK) return;
    fprintf(stderr, "%s\n", error->message);
    exit(EXIT_FAILURE);
}

static void find_all(cornerd_engine *engine, char **paths, photo *photos, int count)
{
    cornerd_error error;
    cornerd_options *options = cornerd_options_create();
    check(cornerd_options_set(options, "detector", "orb", &error), &error);

    /* Calls that are submitted together share the GPU's batches, or the CPU's cores. */
    for (int i = 0; i < count; i++) {
        const cornerd_input file = cornerd_from_path(paths[i]);
        photos[i].call = cornerd_submit_features(engine, file, options, &photos[i].found);
    }
    for (int i = 0; i < count; i++) {
        if (cornerd_wait(photos[i].call, &error) == CORNERD_OK)
            printf("%s: %d corners\n", paths[i], photos[i].found->count);
        else
            printf("%s: %s\n", paths[i], error.message);
    }
    cornerd_options_destroy(options);
}

static void match(cornerd_engine *engine, const cornerd_features *a, const cornerd_features *b)
{
    cornerd_error error;
    cornerd_options *options = cornerd_options_create();
    check(cornerd_options_set(options, "model", "homography", &error), &error);

    cornerd_matches *pair;
    check(cornerd_match(engine, cornerd_from_features(a), cornerd_from_features(b), options, &pair,
                        &error),
          &error);
    int inliers = 0;
    for (int i = 0; pair->model && i < pair->count; i++)
        inliers += pair->inliers[i];
    printf("%d matches, of which %d fit a homography\n", pair->count, inliers);
    cornerd_free(pair);
    cornerd_options_destroy(options);
}

int main(int argc, char **argv)
{
    cornerd_error error;
    cornerd_engine *engine;
    check(cornerd_engine_open(NULL, &engine, &error), &error);

    const int count = argc - 1;
    photo *photos = calloc((size_t)argc, sizeof *photos);
    if (!photos) return EXIT_FAILURE;
    find_all(engine, argv + 1, photos, count);
    if (count >= 2 && photos[0].found && photos[1].found)
        match(engine, photos[0].found, photos[1].found);

    for (int i = 0; i < count; i++)
        cornerd_free(photos[i].found);
    free(photos);
    cornerd_engine_close(engine);
    return EXIT_SUCCESS;
}
