#include "gpu/lane.h"

enum {
    SHARE_ALIGNMENT = 4096,
    TABLE_SHARE = 4, /* of the pinned memory; results get the rest */
    MAP_SHARE = 8    /* of the device memory */
};

static void note(lane *self, cudaError_t error)
{
    if (self->error == cudaSuccess) self->error = error;
}

static size_t share_of(size_t bytes, size_t parts)
{
    return bytes / parts / SHARE_ALIGNMENT * SHARE_ALIGNMENT;
}

cudaError_t lane_open(lane *self, size_t device_bytes, size_t host_bytes, int resident_warps)
{
    note(self, cudaStreamCreateWithFlags(&self->stream, cudaStreamNonBlocking));
    note(self,
         cudaEventCreateWithFlags(&self->finished, cudaEventBlockingSync | cudaEventDisableTiming));
    note(self, cudaMalloc((void **)&self->device_memory, device_bytes));
    note(self, cudaMallocHost((void **)&self->host_memory, host_bytes));
    if (self->error != cudaSuccess) return self->error;

    batch *work = &self->work;
    work->resident_warps = resident_warps;
    work->table_bytes = share_of(host_bytes, TABLE_SHARE);
    work->result_bytes = (TABLE_SHARE - 1) * work->table_bytes;
    work->map_store_bytes = share_of(device_bytes, MAP_SHARE);
    work->host_table = self->host_memory + work->result_bytes;
    work->device_table = self->device_memory + work->result_bytes;
    work->map_store = work->device_table + work->table_bytes;
    work->scratch = work->map_store + work->map_store_bytes;
    work->scratch_bytes = device_bytes - (size_t)(work->scratch - self->device_memory);
    return cudaSuccess;
}

void lane_close(lane *self)
{
    if (self->host_memory) cudaFreeHost(self->host_memory);
    if (self->device_memory) cudaFree(self->device_memory);
    if (self->finished) cudaEventDestroy(self->finished);
    if (self->stream) cudaStreamDestroy(self->stream);
}

static bool decodes_on_host(const task *job)
{
    for (const task_input *input = job->inputs; input < job->inputs + job->input_count; input++)
        if (input->jpeg && !input->source.pixels && !plan_can_decode(input->jpeg)) return true;
    return false;
}

int lane_plan(lane *self, task *const *tasks, int count)
{
    batch *work = &self->work;
    batch_begin(work, count);
    bool is_empty = true;
    int taken = 0;
    for (; taken < count; taken++) {
        task *job = tasks[taken];
        job->outcome = decodes_on_host(job) ? TASK_NEEDS_PIXELS : TASK_DONE;
        if (job->outcome != TASK_DONE) continue;
        const batch_usage before = work->used;
        self->results[taken] = plan_task(work, job, taken);
        if (!work->used.overflowed) {
            is_empty = false;
            continue;
        }
        work->used = before;
        if (!is_empty) break;
        job->outcome = TASK_NEEDS_CPU;
    }
    batch_seal(work, self->stream);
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
    if (direction == cudaMemcpyHostToDevice && list->count > 1) {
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

static void start_transfers(lane *self, enum cudaMemcpyKind direction)
{
    copy_list packed;
    packed.count = 0;
    const transfer *end = self->work.transfers + self->work.used.transfer_count;
    for (const transfer *copy = self->work.transfers; copy < end; copy++) {
        if (copy->direction != direction) continue;
        if (copy->to_stride != copy->row_bytes || copy->from_stride != copy->row_bytes) {
            note(self, cudaMemcpy2DAsync(copy->to, copy->to_stride, copy->from, copy->from_stride,
                                         copy->row_bytes, copy->rows, direction, self->stream));
            continue;
        }
        packed.to[packed.count] = copy->to;
        packed.from[packed.count] = copy->from;
        packed.bytes[packed.count++] = copy->row_bytes * copy->rows;
    }
    start_copies(self, &packed, direction);
}

void lane_upload(lane *self)
{
    const batch *work = &self->work;
    start_transfers(self, cudaMemcpyHostToDevice);
    note(self, cudaMemcpyAsync(work->device_table, work->host_table, work->used.table,
                               cudaMemcpyHostToDevice, self->stream));
}

void lane_launch(lane *self, stage first, stage end)
{
    /* A kernel must not follow a table that failed to go up, or a stage that failed to start. */
    for (stage which = first; which < end && self->error == cudaSuccess; which++) {
        stage_launch(which, self->work.work[which]);
        if (self->work.work[which].count) note(self, cudaGetLastError());
    }
}

void lane_download(lane *self)
{
    const batch *work = &self->work;
    const size_t results = work->used.results;
    note(self, cudaMemcpyAsync(work->host_table - results, work->device_table - results,
                               results + (size_t)self->task_count * sizeof(task_report),
                               cudaMemcpyDeviceToHost, self->stream));
    start_transfers(self, cudaMemcpyDeviceToHost);
    note(self, cudaEventRecord(self->finished, self->stream));
}

static void copy_result(const batch *work, void *to, const void *on_device, int count, size_t size)
{
    if (count && size) memcpy(to, batch_on_host(work, on_device), (size_t)count * size);
}

static task_outcome hand_out(const batch *work, const task_results *results, task *job)
{
    const task_report *outcome = batch_on_host(work, results->report);
    if (outcome->irregular) return TASK_NEEDS_PIXELS;
    if (outcome->crowded) return TASK_NEEDS_CPU;
    for (int i = 0; i < job->input_count; i++) {
        task_input *input = &job->inputs[i];
        if (input->wanted != FEATURES_DETECTED && input->wanted != FEATURES_AT_POINTS) continue;
        features *found = &input->found;
        found->count = outcome->corner_counts[i];
        copy_result(work, found->corners, results->found[i].corners, found->count,
                    sizeof(keypoint));
        copy_result(work, found->descriptors, results->found[i].descriptors, found->count,
                    (size_t)job->settings.descriptor_bytes);
    }
    for (int i = 0; i < job->matching_count; i++)
        copy_result(work, job->matchings[i].matches, results->matches[i],
                    job->inputs[0].found.count, sizeof(match));
    return TASK_DONE;
}

cudaError_t lane_finish(lane *self)
{
    note(self, cudaEventSynchronize(self->finished));
    for (int i = 0; i < self->task_count && self->error == cudaSuccess; i++) {
        task *job = self->tasks[i];
        if (job->outcome == TASK_DONE) job->outcome = hand_out(&self->work, &self->results[i], job);
    }
    return self->error;
}
