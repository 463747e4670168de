/* The plan of one batch: where its buffers lie, what is copied, and which tiles each stage runs.
 * Planning makes no CUDA call. Nothing here fails: what does not fit sets `used.overflowed`, and
 * the caller then goes back to an earlier copy of `used`.
 *
 * A part of the lane's device memory has a pinned twin on the host:
 *
 *     results, growing down | reports | table: records, growing up, then the tile lists
 *
 * so one copy takes the reports and the table up, and one brings reports and results down. */
#pragma once

#include "core/backend.h"
#include "gpu/stages.h"

enum {
    MAX_BATCH_GRIDS = 8192,
    MAX_BATCH_COPIES = 1024,
    MAX_BATCH_MAPS = 256
};

typedef struct tile_grid {
    stage runs_in;
    uint32_t record;
    int columns, rows;
} tile_grid;

typedef struct transfer {
    enum cudaMemcpyKind direction;
    void *to;
    const void *from;
    size_t to_stride, from_stride, row_bytes, rows;
} transfer;

typedef struct resident_map {
    uint64_t id;
    const map_entry *entries;
    const uint16_t *clearance;
} resident_map;

/* Lens maps stay on the device from batch to batch. */
typedef struct map_usage {
    size_t bytes;
    int count;
    bool spilled; /* one lies in scratch, so the next batch starts with none */
} map_usage;

typedef struct batch_usage {
    size_t scratch, results, table, tiles;
    int grid_count, transfer_count;
    map_usage maps;
    bool overflowed;
} batch_usage;

typedef struct batch {
    uint8_t *scratch, *map_store;
    uint8_t *device_table, *host_table;
    size_t scratch_bytes, map_store_bytes, result_bytes, table_bytes;
    int resident_warps; /* how many the device runs at once */
    int offered_tasks;

    batch_usage used;
    tile_grid grids[MAX_BATCH_GRIDS];
    transfer transfers[MAX_BATCH_COPIES];
    resident_map maps[MAX_BATCH_MAPS];
    tile_list work[STAGE_COUNT]; /* set by batch_seal() */
} batch;

void batch_begin(batch *self, int offered_tasks);

/* Writes the tile lists. The first `used.table` bytes of the table are then ready to go up. */
void batch_seal(batch *self, cudaStream_t stream);

/* All of these return device addresses. Scratch and results hold leftovers until written. */
void *batch_scratch(batch *self, size_t bytes);
void *batch_result(batch *self, size_t bytes);
task_report *batch_report(const batch *self, int task_index);
/* Copies `contents` into the table, or zeros if it is NULL. */
void *batch_record(batch *self, const void *contents, size_t bytes);
/* A pitched plane whose rows may be written in whole groups of 8 pixels, and read a little past. */
image batch_plane(batch *self, int width, int height, int channels);

/* The host's twin of a result or task_report. */
const void *batch_on_host(const batch *self, const void *on_device);

void batch_queue(batch *self, stage runs_in, const void *record, int columns, int rows);

/* Uploads go to new scratch. */
void *batch_upload(batch *self, const void *from, size_t bytes);
void batch_download(batch *self, void *to, const void *from, size_t bytes);
image batch_upload_plane(batch *self, const image *from);
void batch_download_plane(batch *self, const image *to, const image *from);

/* `map` with device addresses. It goes up only if this lane does not hold it yet. */
lens_map batch_map(batch *self, const lens_map *map);
