/* Runs a task's operations one after the other, in the same scratch. */
#include "cpu/cpu.h"

#include "core/cancel.h"
#include "cpu/operations.h"

#include <pthread.h>

static cpu_method *const METHODS[OPERATION_KIND_COUNT] = {
    [OPERATION_LOAD] = cpu_load,
    [OPERATION_CROP] = cpu_crop,
    [OPERATION_RANGE] = cpu_range,
    [OPERATION_UNPACK] = cpu_unpack,
    [OPERATION_FILTER] = cpu_filter,
    [OPERATION_EQUALIZE] = cpu_equalize,
    [OPERATION_RELIGHT] = cpu_relight,
    [OPERATION_REMAP] = cpu_remap,
    [OPERATION_PYRAMID] = cpu_flow_pyramid,
    [OPERATION_UPSAMPLE] = cpu_upsample,
    [OPERATION_DETECT] = cpu_detect,
    [OPERATION_DESCRIBE] = cpu_describe,
    [OPERATION_RECALL] = NULL, /* its features are where they belong */
    [OPERATION_DENSE] = cpu_describe_densely,
    [OPERATION_MATCH] = cpu_match,
    [OPERATION_COUNT_MATCHES] = cpu_count_matches,
    [OPERATION_TRACK] = cpu_track,
    [OPERATION_THIN] = cpu_thin,
    [OPERATION_DISPARITY] = cpu_disparity,
};

static bool lies_in_scratch(const operation *maker)
{
    return makes_picture(maker) && maker->kind != OPERATION_LOAD && !maker->result.picture.pixels;
}

/* Whether `first`, or an operation after it, reads a picture that an earlier one left there. */
static bool scratch_is_read(const struct task *task, const operation *first)
{
    for (const operation *reader = first; reader < task->operations + task->count; reader++)
        for (int i = 0; i < MAX_OPERATION_INPUTS; i++)
            if (reader->inputs[i] && reader->inputs[i] < first &&
                lies_in_scratch(reader->inputs[i]))
                return true;
    return false;
}

static image place_picture(const operation *maker, arena *scratch)
{
    const image *picture = &maker->result.picture;
    if (lies_in_scratch(maker))
        return arena_take_image(scratch, picture->width, picture->height, picture->channels);
    return picture->pixels || !scratch->memory ? *picture : maker->load.on_host;
}

static bool takes_scratch(const operation *self)
{
    return !makes_picture(self) || self->kind == OPERATION_EQUALIZE;
}

/* Returns the most scratch in use at once. With an arena that only counts, nothing runs. */
static size_t walk(const cpu_kernels *kernels, struct task *task, arena pictures)
{
    image places[MAX_TASK_OPERATIONS];
    size_t most = ARENA_ALIGNMENT;
    for (int i = 0; i < task->count && !(pictures.memory && cancelled()); i++) {
        operation *self = &task->operations[i];
        if (!scratch_is_read(task, self)) pictures.used = 0;
        places[i] = makes_picture(self) ? place_picture(self, &pictures) : (image){0};
        cpu_operands operands = {kernels, self, .output = places[i]};
        for (int k = 0; k < MAX_OPERATION_INPUTS; k++)
            if (self->inputs[k]) operands.inputs[k] = places[task_index_of(task, self->inputs[k])];
        arena working = pictures;
        if (METHODS[self->kind] && (working.memory || takes_scratch(self)))
            METHODS[self->kind](&operands, &working);
        most = max_size(most, working.used);
    }
    return most;
}

size_t cpu_scratch_bytes(const struct task *task)
{
    return walk(NULL, (struct task *)task, (arena){0});
}

void cpu_run_at(simd_level level, struct task *task, void *scratch)
{
    walk(kernels_at(level), task, (arena){scratch, 0});
}

static simd_level default_level;

static void choose_default_level(void)
{
    problem reported_at_start_up;
    (void)simd_level_chosen(&default_level, &reported_at_start_up);
}

void cpu_run(struct task *task, void *scratch)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, choose_default_level);
    cpu_run_at(default_level, task, scratch);
}
