/* How a kernel learns what to do: block i reads tiles[i], which names a record and a part of it.
 * One launch thus serves a whole batch, whatever its sizes and options. */
#pragma once

#include <cuda_runtime_api.h>

#include "core/task.h"

enum {
    WARP = 32,
    /* Kernels pack a position into 16 bits an axis. */
    MAX_DEVICE_SIDE = 65535
};

typedef struct tile_ref {
    uint32_t record; /* its offset in the table */
    uint16_t column, row;
} tile_ref;

typedef struct tile_list {
    const uint8_t *table;
    const tile_ref *tiles;
    int count;
    cudaStream_t stream;
} tile_list;

/* What the device found out about a task. It starts as zeros. */
typedef struct task_report {
    int irregular; /* a JPEG that only libjpeg can judge */
    int crowded;   /* more candidates than there is room or time for */
    int corner_counts[MAX_TASK_OPERATIONS];
} task_report;

#ifdef __cplusplus
#define LAUNCHER extern "C" void
#else
#define LAUNCHER void
#endif
