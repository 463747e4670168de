/* Seeded tasks that each exercise a part of the pipeline, and the loop that compares back ends on
 * them. CORNERD_SEED_SCALE=0.25 runs a quarter as many seeds; CORNERD_SEED=7 runs that one alone.
 */
#pragma once

#include "tests/support/fixture.h"

typedef struct scenario {
    const char *name;
    void (*fill)(fixture *self);
    int seeds;
} scenario;

extern const scenario scenarios[];
extern const int scenario_count;

/* The same arguments always make the same fixture. */
fixture *scenario_fixture(const scenario *which, int seed);

typedef struct seed_range {
    int first, end;
} seed_range;

/* The seeds to run, where `usual` are run by default. */
seed_range seeds_to_run(int usual);

typedef void fixture_runner(fixture *self, const void *context);

typedef struct comparison {
    bool equal;
    int seed; /* of the first difference */
    char report[REPORT_BYTES];
    uint64_t digest; /* of the plain C's results */
} comparison;

/* Compares `run` with the plain C on each of the scenario's seeds. */
comparison scenario_compare(const scenario *which, fixture_runner *run, const void *context);

/* A runner whose context is a simd_level. */
void run_at_level(fixture *self, const void *context);
