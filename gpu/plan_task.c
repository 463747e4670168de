#include "gpu/planning.h"

typedef void collector(const struct batch *batch, const placement *placed, operation *self);

static void copy_result(const struct batch *batch, void *to, const void *on_device, int count,
                        size_t size)
{
    if (count && size) memcpy(to, batch_on_host(batch, on_device), (size_t)count * size);
}

static void collect_features(const struct batch *batch, const placement *placed, operation *self)
{
    feature_buffer *out = &self->result.features;
    const device_features *from = &placed->found;
    const int count = *(const int *)batch_on_host(batch, from->count);
    out->found.count = count;
    if (out->text) {
        out->text->size = *(const int *)batch_on_host(batch, placed->text_size);
        if (out->text->size) return;
    }
    copy_result(batch, out->found.corners, from->corners, count, sizeof(keypoint));
    copy_result(batch, out->found.descriptors, from->descriptors, count,
                (size_t)out->descriptor_bytes);
}

static void collect_matches(const struct batch *batch, const placement *placed, operation *self)
{
    copy_result(batch, self->result.matches, placed->matches,
                self->inputs[0]->result.features.found.count, sizeof(match));
}

static void collect_match_counts(const struct batch *batch, const placement *placed,
                                 operation *self)
{
    copy_result(batch, self->result.match_counts, placed->match_counts,
                preview_count(self->inputs[0]) * preview_count(self->inputs[1]), sizeof(uint16_t));
}

static void collect_tracks(const struct batch *batch, const placement *placed, operation *self)
{
    track_buffer *out = &self->result.tracks;
    out->count = track_start_count(self->kind == OPERATION_THIN ? self->inputs[0] : self);
    copy_result(batch, out->points, placed->tracks.points, out->count, sizeof(tracked_point));
}

/* Large results come straight down, and have nothing to collect. */
static const struct {
    stage first; /* the earliest stage that may read its inputs */
    gpu_method *plan;
    collector *collect;
} METHODS[OPERATION_KIND_COUNT] = {
    [OPERATION_LOAD] = {STAGE_JPEG_TABLES, plan_load, NULL},
    [OPERATION_CROP] = {STAGE_CROP, plan_crop, NULL},
    [OPERATION_RANGE] = {STAGE_EXTENT, plan_range, collect_range},
    [OPERATION_UNPACK] = {STAGE_UNPACK, plan_unpack, NULL},
    [OPERATION_FILTER] = {STAGE_COLOUR, plan_filter, NULL},
    [OPERATION_EQUALIZE] = {STAGE_HISTOGRAM, plan_equalize, NULL},
    [OPERATION_RELIGHT] = {STAGE_RELIGHT, plan_relight, NULL},
    [OPERATION_REMAP] = {STAGE_REMAP, plan_remap, NULL},
    [OPERATION_PYRAMID] = {STAGE_FLOW_PYRAMID, plan_flow_pyramid, NULL},
    [OPERATION_UPSAMPLE] = {STAGE_UPSAMPLE, plan_upsample, NULL},
    [OPERATION_DETECT] = {STAGE_MASK, plan_detect, collect_features},
    [OPERATION_DESCRIBE] = {STAGE_SIFT_FIRST_OCTAVE, plan_describe, collect_features},
    [OPERATION_RECALL] = {STAGE_MATCH_CLEAR, plan_recall, NULL},
    [OPERATION_DENSE] = {STAGE_BOX_SUMS, plan_dense, NULL},
    [OPERATION_MATCH] = {STAGE_MATCH_CLEAR, plan_match, collect_matches},
    [OPERATION_COUNT_MATCHES] = {STAGE_MATCH_CLEAR, plan_count_matches, collect_match_counts},
    [OPERATION_TRACK] = {STAGE_TRACK_SMALL, plan_track, collect_tracks},
    [OPERATION_THIN] = {STAGE_THIN, plan_thin, collect_tracks},
    [OPERATION_DISPARITY] = {STAGE_CENSUS, plan_disparity, NULL},
};

static placement plan_operation(struct batch *batch, const gpu_operands *on)
{
    const operation *self = on->self;
    batch->last_launch = -1;
    for (int i = 0; i < MAX_OPERATION_INPUTS; i++)
        if (on->inputs[i])
            batch->last_launch = max_int(batch->last_launch, on->inputs[i]->last_launch);
    /* It goes in the first pass in which all of its stages follow its inputs. */
    batch->pass = (batch->last_launch + STAGE_COUNT - (int)METHODS[self->kind].first) / STAGE_COUNT;

    placement placed = METHODS[self->kind].plan(batch, on);
    placed.last_launch = batch->last_launch;
    const image *wanted = &self->result.picture;
    const bool is_there =
        self->kind == OPERATION_LOAD && wanted->pixels == self->load.on_host.pixels;
    if (makes_picture(self) && wanted->pixels && !is_there)
        batch_download_plane(batch, wanted, &placed.picture);
    return placed;
}

void plan_task(struct batch *batch, const struct task *task, int task_index, task_placement *out)
{
    task_report *report = batch_report(batch, task_index);
    out->report = report;
    for (int i = 0; i < task->count && !batch->used.overflow; i++) {
        const operation *self = &task->operations[i];
        gpu_operands operands = {self, task, .report = report, .task_index = task_index,
                                 .index = i};
        for (int k = 0; k < MAX_OPERATION_INPUTS; k++)
            if (self->inputs[k])
                operands.inputs[k] = &out->results[task_index_of(task, self->inputs[k])];
        out->results[i] = plan_operation(batch, &operands);
    }
}

bool task_needs_host_decoding(const struct task *task)
{
    for (const operation *self = task->operations; self < task->operations + task->count; self++)
        if (self->kind == OPERATION_LOAD && self->load.jpeg && !self->load.on_host.pixels &&
            !plan_can_decode(self->load.jpeg))
            return true;
    return false;
}

task_outcome collect_task(const struct batch *batch, const task_placement *placed,
                          struct task *task)
{
    const task_report *report = batch_on_host(batch, placed->report);
    if (report->irregular) return TASK_NEEDS_PIXELS;
    if (report->crowded) return TASK_NEEDS_CPU;
    for (int i = 0; i < task->count; i++) {
        collector *collect = METHODS[task->operations[i].kind].collect;
        if (collect) collect(batch, &placed->results[i], &task->operations[i]);
    }
    return TASK_DONE;
}
