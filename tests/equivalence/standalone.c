/* The harness without Check, for builds that have only a C library. It compares the best SIMD
 * level with the plain C, and prints digests that must be the same on every architecture. */
#include "tests/support/scenarios.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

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
    fprintf(stderr, "SIMD %s: %d scenarios passed, %d failed\n", simd_level_name(level),
            scenario_count - failed, failed);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
