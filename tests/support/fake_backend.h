/* A back end with lanes that computes on the CPU, and misbehaves on demand. */
#pragma once

#include "gpu/gpu.h"

#include <stdatomic.h>

enum {
    FAKE_LANES = 2
};

/* Shared with child processes, so that a test can steer a server that it forked. */
typedef struct fake_controls {
    atomic_bool hold; /* batches wait while this is set */
    atomic_bool fail; /* batches end in a fault */
    atomic_bool refuse_pinning;
    atomic_bool refuse_jpegs; /* TASK_NEEDS_PIXELS for any task that has one */
    atomic_bool refuse_tasks; /* TASK_NEEDS_CPU for the rest */
    atomic_int most_tasks;    /* that fit in a batch; 0 for any number */

    atomic_int held; /* batches waiting now */
    atomic_int tasks_run, largest_batch, urgent_runs, downloads;
    atomic_int unpinned_scans; /* JPEGs that lay outside the pinned memory */
} fake_controls;

/* Returns this process's controls, all zero. Call it before forking. */
fake_controls *fake_backend_reset(void);

/* Stands for gpu_open(). */
status fake_backend_open(const gpu_config *config, backend **out, problem *why);
