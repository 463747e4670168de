/* The plan of one batch: where its buffers lie, what is copied, and which tiles each stage runs.
 * Planning makes no CUDA call. Nothing here fails: what does not fit sets `used.overflow`, and the
 * caller then rolls back to an earlier copy of `used`.
 *
 * A part of the lane's device memory has a pinned twin on the host:
 *
 *     results, growing down | reports | table: records, growing up, then the tile lists
 *
 * so one copy takes the reports and the table up, and one brings reports and results down. */
#pragma once

#include "core/backend.h"
#include "gpu/cache.h"
#include "gpu/stages.h"

enum {
    MAX_BATCH_GRIDS = 8192,
    MAX_BATCH_COPIES = 1024,
    MAX_BATCH_LEASES = 512,
    MAX_PASSES = 4,
    MAX_LAUNCHES = MAX_PASSES * STAGE_COUNT /* numbered by pass, and within it by stage */
};

typedef struct tile_grid {
    int launch;
    uint32_t record;
    int columns, rows;
} tile_grid;

typedef struct transfer {
    bool follows_kernels;
    enum cudaMemcpyKind direction;
    void *to;
    const void *from;
    size_t to_stride, from_stride, row_bytes, rows;
} transfer;

typedef struct batch_lease {
    cache_key key;
    cache_lease held;
    const void *address; /* in scratch, if no block is held */
    int maker;           /* the task that fills or frees the block, or -1 for an upload */
} batch_lease;

typedef enum overflow_kind {
    OVERFLOW_NONE,
    OVERFLOW_SCRATCH,
    OVERFLOW_OTHER
} overflow_kind;

typedef struct batch_usage {
    size_t scratch, results, table, tiles;
    int grid_count, transfer_count, lease_count, launch_count;
    overflow_kind overflow; /* the first */
} batch_usage;

struct batch {
    uint8_t *scratch;
    uint8_t *device_table, *host_table;
    size_t scratch_bytes, result_bytes, table_bytes;
    device_cache *cache;
    int resident_warps; /* how many the device runs at once */
    int offered_tasks;

    /* Of the operation that is being planned: the pass that it is in, and its last launch. */
    int pass, last_launch;

    batch_usage used;
    tile_grid grids[MAX_BATCH_GRIDS];
    transfer transfers[MAX_BATCH_COPIES];
    batch_lease leases[MAX_BATCH_LEASES];
    tile_list launches[MAX_LAUNCHES]; /* batch_seal() sets the first used.launch_count */
};

void batch_begin(struct batch *batch, int offered_tasks);

/* Forgets all that was planned since `earlier` was copied. */
void batch_roll_back(struct batch *batch, batch_usage earlier);

/* Writes the tile lists. The first `used.table` bytes of the table are then ready to go up. */
void batch_seal(struct batch *batch, cudaStream_t stream);

/* Returns the leases of a batch that has run. With NULL for its tasks, it failed. */
void batch_end(struct batch *batch, struct task *const *tasks);

/* All of these return device addresses. Scratch and results hold leftovers until written. */
void *batch_scratch(struct batch *batch, size_t bytes);
void *batch_result(struct batch *batch, size_t bytes);
task_report *batch_report(const struct batch *batch, int task_index);
/* Copies `contents` into the table, or zeros if it is NULL. */
void *batch_record(struct batch *batch, const void *contents, size_t bytes);
/* A pitched plane whose rows may be written in whole groups of 8 pixels, and read a little past. */
image batch_plane(struct batch *batch, int width, int height, int channels);

/* The host's twin of a result or report. */
const void *batch_on_host(const struct batch *batch, const void *on_device);

/* Adds tiles to a stage's launch in the current pass. */
void batch_queue(struct batch *batch, stage runs_in, const void *record, int columns, int rows);

/* Uploads go to new scratch. */
void *batch_upload(struct batch *batch, const void *from, size_t bytes);
void batch_download(struct batch *batch, void *to, const void *from, size_t bytes);
image batch_copy_plane_in(struct batch *batch, const image *from, enum cudaMemcpyKind direction);
void batch_download_plane(struct batch *batch, const image *to, const image *from);

/* Uploads only what the device's cache does not hold yet, or anything with an id of 0. */
const void *batch_upload_once(struct batch *batch, cache_key key, const void *from, size_t bytes);

/* Leaves a result of that task in the device's cache, if there is room and the task succeeds. */
void batch_keep(struct batch *batch, int task_index, cache_key key, const void *result,
                size_t bytes);

typedef struct kept_buffer {
    uint8_t *address;
    bool must_fill;
} kept_buffer;

/* A buffer that kernels fill in place, and that stays in the device's cache on the same terms.
 * Its last use frees it instead, and pushes nothing out if it is gone already. */
kept_buffer batch_kept_buffer(struct batch *batch, int task_index, cache_key key, size_t bytes,
                              bool is_last_use);
