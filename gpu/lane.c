#include "gpu/lane.h"

enum {
    TABLE_SHARE = 4 /* of the pinned memory; results get the rest */
};

static void note(lane *self, cudaError_t error)
{
    if (self->error == cudaSuccess) self->error = error;
}

cudaError_t lane_open(lane *self, const lane_config *config)
{
    note(self, cudaStreamCreateWithFlags(&self->stream, cudaStreamNonBlocking));
    note(self, cudaEventCreateWithFlags(&self->sleeping_end,
                                        cudaEventBlockingSync | cudaEventDisableTiming));
    note(self, cudaEventCreateWithFlags(&self->spinning_end, cudaEventDisableTiming));
    note(self, cudaMallocHost((void **)&self->host_memory, config->host_bytes));
    if (self->error != cudaSuccess) return self->error;

    self->joins_copies = config->joins_copies;
    struct batch *batch = &self->batch;
    batch->resident_warps = config->resident_warps;
    batch->cache = config->cache;
    batch->table_bytes = config->host_bytes / TABLE_SHARE;
    batch->result_bytes = config->host_bytes - batch->table_bytes;
    batch->host_table = self->host_memory + batch->result_bytes;
    batch->device_table = config->mirrored + batch->result_bytes;
    batch->scratch = config->scratch;
    batch->scratch_bytes = config->scratch_bytes;
    return cudaSuccess;
}

void lane_close(lane *self)
{
    if (self->host_memory) cudaFreeHost(self->host_memory);
    if (self->sleeping_end) cudaEventDestroy(self->sleeping_end);
    if (self->spinning_end) cudaEventDestroy(self->spinning_end);
    if (self->stream) cudaStreamDestroy(self->stream);
}

int lane_plan(lane *self, struct task *const *tasks, int count)
{
    struct batch *batch = &self->batch;
    batch_begin(batch, count);
    self->lacking_scratch = 0;
    bool is_empty = true;
    int taken = 0;
    for (; taken < count; taken++) {
        struct task *task = tasks[taken];
        task->outcome = task_needs_host_decoding(task) ? TASK_NEEDS_PIXELS : TASK_DONE;
        if (task->outcome != TASK_DONE) continue;
        const batch_usage before = batch->used;
        plan_task(batch, task, taken, &self->placements[taken]);
        const overflow_kind overflow = batch->used.overflow;
        if (!overflow) {
            is_empty = false;
            continue;
        }
        batch_roll_back(batch, before);
        if (!is_empty) break;
        task->outcome = TASK_NEEDS_CPU;
        if (overflow == OVERFLOW_SCRATCH) self->lacking_scratch |= 1ULL << taken;
    }
    batch_seal(batch, self->stream);
    self->tasks = tasks;
    self->task_count = taken;
    return taken;
}

typedef struct copy_list {
    void *to[MAX_BATCH_COPIES];
    const void *from[MAX_BATCH_COPIES];
    size_t bytes[MAX_BATCH_COPIES];
    size_t count;
} copy_list;

/* Between separate copies the link idles for about as long as a small photo takes. */
static void start_copies(lane *self, const copy_list *list, enum cudaMemcpyKind direction)
{
#if CUDART_VERSION >= 13000
    if (self->joins_copies && list->count > 1) {
        struct cudaMemcpyAttributes order = {.srcAccessOrder = cudaMemcpySrcAccessOrderStream,
                                             .flags = cudaMemcpyFlagPreferOverlapWithCompute};
        note(self, cudaMemcpyBatchAsync(list->to, list->from, list->bytes, list->count, &order,
                                        &(size_t){0}, 1, self->stream));
        return;
    }
#endif
    for (size_t i = 0; i < list->count; i++)
        note(self,
             cudaMemcpyAsync(list->to[i], list->from[i], list->bytes[i], direction, self->stream));
}

static void start_transfers(lane *self, bool after_kernels)
{
    const enum cudaMemcpyKind usual =
        after_kernels ? cudaMemcpyDeviceToHost : cudaMemcpyHostToDevice;
    copy_list joined;
    joined.count = 0;
    const transfer *end = self->batch.transfers + self->batch.used.transfer_count;
    for (const transfer *copy = self->batch.transfers; copy < end; copy++) {
        if (copy->follows_kernels != after_kernels) continue;
        const size_t bytes = copy->row_bytes * copy->rows;
        if (copy->to_stride != copy->row_bytes || copy->from_stride != copy->row_bytes) {
            note(self,
                 cudaMemcpy2DAsync(copy->to, copy->to_stride, copy->from, copy->from_stride,
                                   copy->row_bytes, copy->rows, copy->direction, self->stream));
        } else if (copy->direction != usual) {
            note(self, cudaMemcpyAsync(copy->to, copy->from, bytes, copy->direction, self->stream));
        } else {
            joined.to[joined.count] = copy->to;
            joined.from[joined.count] = copy->from;
            joined.bytes[joined.count++] = bytes;
        }
    }
    start_copies(self, &joined, usual);
}

void lane_upload(lane *self)
{
    const struct batch *batch = &self->batch;
    start_transfers(self, false);
    note(self, cudaMemcpyAsync(batch->device_table, batch->host_table, batch->used.table,
                               cudaMemcpyHostToDevice, self->stream));
}

void lane_launch(lane *self, int first, int end)
{
    /* A kernel must not follow a table that failed to go up, or a stage that failed to start. */
    for (int launch = first; launch < end && self->error == cudaSuccess; launch++) {
        if (!self->batch.launches[launch].count) continue;
        stage_launch(launch % STAGE_COUNT, self->batch.launches[launch]);
        note(self, cudaGetLastError());
    }
}

void lane_download(lane *self)
{
    const struct batch *batch = &self->batch;
    const size_t results = batch->used.results;
    note(self, cudaMemcpyAsync(batch->host_table - results, batch->device_table - results,
                               results + (size_t)self->task_count * sizeof(task_report),
                               cudaMemcpyDeviceToHost, self->stream));
    start_transfers(self, true);
}

cudaError_t lane_finish(lane *self, bool spins)
{
    cudaEvent_t end = spins ? self->spinning_end : self->sleeping_end;
    note(self, cudaEventRecord(end, self->stream));
    note(self, cudaEventSynchronize(end));
    for (int i = 0; i < self->task_count && self->error == cudaSuccess; i++) {
        struct task *task = self->tasks[i];
        if (task->outcome == TASK_DONE)
            task->outcome = collect_task(&self->batch, &self->placements[i], task);
    }
    batch_end(&self->batch, self->error == cudaSuccess ? self->tasks : NULL);
    return self->error;
}
