/* A back end that runs tasks in batches, on lanes. The CPU back end needs none: see cpu/cpu.h.
 * Only run() may change which device the calling thread works with. */
#pragma once

#include "core/status.h"
#include "core/task.h"

enum {
    MAX_BATCH_TASKS = 64
};

typedef struct backend backend;

struct backend {
    const char *name;
    char device[256];
    int lane_count;
    size_t device_bytes; /* all allocated at start-up */
    size_t host_bytes;   /* likewise; the caller counts them against the host budget */

    /* Runs as many of the first `count` (1 to MAX_BATCH_TASKS) tasks as fit in one batch, sets
     * their outcomes, and returns how many that was: at least 1. It sleeps until they end.
     * One thread at a time may use a lane. Returns 0 and fills `why` after a fault of the device,
     * which only a new process cures. */
    int (*run)(backend *self, int lane, struct task *const *tasks, int count, problem *why);

    /* As run(), for one task that the calling thread wants soonest: it spins rather than sleeps. */
    int (*run_urgently)(backend *self, int lane, struct task *task, problem *why);

    /* Checks that the caller's pixels lie on this device, and waits for what `stream` does to them.
     * Fails with STATUS_BAD_REQUEST. */
    status (*admit_pixels)(backend *self, const image *pixels, void *stream, problem *why);

    /* Copies admitted pixels to the host. It fails only after a fault of the device. */
    status (*download)(backend *self, const image *to, const image *from, problem *why);

    /* Page-locks host memory until destroy(), so that copies from and to it overlap other work.
     * Call it at most once. A task's buffer may lie inside or outside, but not across its end. */
    status (*pin)(backend *self, void *memory, size_t bytes, problem *why);

    void (*destroy)(backend *self);
};
