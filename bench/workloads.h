/* What the benchmarks of both back ends time. */
#pragma once

#include "bench/setup.h"

typedef struct workload {
    const char *name;
    void (*prepare)(setup *self); /* makes the task, from `grey` and `colour` */
    const char *description;
} workload;

enum {
    WORKLOAD_COUNT = 39
};

extern const workload workloads[WORKLOAD_COUNT];

/* True unless CORNERD_BENCH_ONLY names another. */
bool workload_is_wanted(const workload *load);
