/* One CUDA stream with its memory. It runs a batch in five steps, and only the last waits. */
#pragma once

#include "gpu/planning.h"

typedef struct lane {
    cudaStream_t stream;
    cudaEvent_t sleeping_end, spinning_end; /* a thread waits on these in the two ways */
    uint8_t *host_memory;
    bool joins_copies;
    cudaError_t error; /* the first; it stays */

    struct task *const *tasks;
    int task_count;
    uint64_t lacking_scratch; /* a bit for each task that was left to the CPU for that alone */
    task_placement placements[MAX_BATCH_TASKS];
    struct batch batch;
} lane;

_Static_assert(MAX_BATCH_TASKS <= 64, "a word has a bit for each task");

typedef struct lane_config {
    uint8_t *mirrored; /* device memory of host_bytes, which gets a pinned twin */
    size_t host_bytes;
    uint8_t *scratch;
    size_t scratch_bytes;
    device_cache *cache;
    int resident_warps;
    bool joins_copies; /* into one call */
} lane_config;

/* On failure, `self` can still be closed. It must start as zeros. */
cudaError_t lane_open(lane *self, const lane_config *config);
void lane_close(lane *self);

/* Takes as many of `tasks` as fit, and returns how many: at least 1. */
int lane_plan(lane *self, struct task *const *tasks, int count);
void lane_upload(lane *self);
/* Starts the batch's launches from `first` up to `end`. */
void lane_launch(lane *self, int first, int end);
void lane_download(lane *self);
/* Waits until the batch ends, then hands out results and outcomes. */
cudaError_t lane_finish(lane *self, bool spins);
