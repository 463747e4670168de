/* The harness without Check, for builds that have only a C library. It compares the best SIMD
 * level with the plain C, and prints digests that must be the same on every architecture. */
#include "tests/support/scenarios.h"
#include "tests/support/stereo_scene.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static uint64_t disparity_digest(simd_level level)
{
    static const int counts[] = {1, 15, 16, 17, 64, 100, MAX_DISPARITIES};
    uint64_t digest = 0;
    for (size_t i = 0; i < ARRAY_LEN(counts); i++) {
        const disparity_search search = {-counts[i] / 2, counts[i], .fills_holes = i % 2};
        stereo_scene *scene = stereo_scene_create(60 + counts[i], 21, search, i);
        stereo_scene_empty(scene, (int)i % 2, (rect){20, 0, 30, 5});
        run_task_at(level, stereo_scene_task(scene));
        for (size_t at = 0; at < image_area(scene->pictures); at++)
            digest = rng_next(&(rng){digest ^ float_bits(scene->found[at])});
        stereo_scene_destroy(scene);
    }
    return digest;
}

int main(void)
{
    simd_level level;
    problem why;
    if (simd_level_chosen(&level, &why) != STATUS_OK) {
        fprintf(stderr, "%s\n", why.detail);
        return EXIT_FAILURE;
    }
    int failed = 0;
    for (int i = 0; i < scenario_count; i++) {
        const comparison result = scenario_compare(&scenarios[i], run_at_level, &level);
        printf("%s %016" PRIx64 "\n", scenarios[i].name, result.digest);
        if (result.equal) continue;
        fprintf(stderr, "%s, CORNERD_SEED=%d: %s\n", scenarios[i].name, result.seed, result.report);
        failed++;
    }
    const uint64_t digest = disparity_digest(level);
    printf("disparity %016" PRIx64 "\n", digest);
    if (digest != disparity_digest(SIMD_NONE)) {
        fputs("disparity differs from the plain C\n", stderr);
        failed++;
    }
    fprintf(stderr, "SIMD %s: %d scenarios passed, %d failed\n", simd_level_name(level),
            scenario_count + 1 - failed, failed);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
