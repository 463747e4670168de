/* Brings a task's images to where its back end can read them. */
#include "codec/decode.h"
#include "scheduler/state.h"
#include "scheduler/streaming_copy.h"

enum {
    IMAGE_ALIGNMENT = 64,
    /* The driver copies less than this as fast by itself, and more does not fit pinned memory. */
    LEAST_STAGED_BYTES = 16 << 10,
    MOST_STAGED_BYTES = 30 << 20
};

typedef enum load_action {
    LOAD_NOTHING,
    LOAD_DECODE,
    LOAD_FETCH,
    LOAD_STAGE_SCAN,
    LOAD_STAGE_PIXELS
} load_action;

/* Lanes would otherwise take turns at the driver's one slow copy from ordinary memory. */
static bool is_worth_staging(const budget *memory, const void *start, size_t bytes)
{
    return !budget_holds(memory, start) && bytes >= LEAST_STAGED_BYTES &&
           bytes <= min_size(MOST_STAGED_BYTES, budget_pinned_bytes(memory) / 4);
}

static load_action action_for(const operation *self, loading_goal goal, const budget *memory)
{
    if (self->kind != OPERATION_LOAD) return LOAD_NOTHING;
    const load_arguments *load = &self->load;
    if (load->is_on_device) return goal == LOAD_FOR_CPU_BACK_END ? LOAD_FETCH : LOAD_NOTHING;
    if (load->file && (!load->jpeg || goal >= LOAD_DECODING_ALL)) return LOAD_DECODE;
    if (goal != LOAD_AND_STAGE) return LOAD_NOTHING;
    if (load->jpeg)
        return is_worth_staging(memory, load->jpeg->scan.data, load->jpeg->scan.size)
                   ? LOAD_STAGE_SCAN
                   : LOAD_NOTHING;
    return is_worth_staging(memory, load->given.pixels, image_bytes(&load->given))
               ? LOAD_STAGE_PIXELS
               : LOAD_NOTHING;
}

/* An image that the task wants as a result is decoded straight into that. */
static size_t room_for(const operation *self, load_action action)
{
    const image *picture = &self->result.picture;
    if (action == LOAD_NOTHING || (action == LOAD_DECODE && picture->pixels)) return 0;
    const size_t bytes =
        action == LOAD_STAGE_SCAN ? self->load.jpeg->scan.size : image_bytes(picture);
    return round_up(bytes, IMAGE_ALIGNMENT);
}

int task_jpeg_count(const struct task *task)
{
    int count = 0;
    for (const operation *self = task->operations; self < task->operations + task->count; self++)
        count += self->kind == OPERATION_LOAD && self->load.jpeg;
    return count;
}

void task_count_raw_files(scheduler *self, const struct task *task)
{
    for (const operation *one = task->operations; one < task->operations + task->count; one++)
        if (one->kind == OPERATION_LOAD && one->load.is_raw_file)
            counter_add(&self->counters.images[DECODED_ON_HOST], 1);
}

bool task_is_ready(const job_task *entry, loading_goal goal)
{
    const struct task *task = &entry->task;
    for (const operation *self = task->operations; self < task->operations + task->count; self++)
        if (action_for(self, goal, entry->state->item.job->memory) != LOAD_NOTHING) return false;
    return true;
}

workspace_size task_loading_needs(const job_task *entry, loading_goal goal)
{
    const struct task *task = &entry->task;
    workspace_size needs = {0};
    for (const operation *self = task->operations; self < task->operations + task->count; self++) {
        const load_action action = action_for(self, goal, entry->state->item.job->memory);
        needs.images += room_for(self, action);
        if (action >= LOAD_STAGE_SCAN) needs.staged += room_for(self, action);
        if (action == LOAD_DECODE)
            needs.decoder = max_size(needs.decoder, self->load.file->working_bytes);
    }
    return needs;
}

/* `room` has the image's shape. */
static status load_one(scheduler *self, job_task *entry, operation *loading, load_action action,
                       image room)
{
    load_arguments *load = &loading->load;
    if (action == LOAD_STAGE_SCAN) {
        streaming_copy(room.pixels, load->jpeg->scan.data, load->jpeg->scan.size);
        load->jpeg->scan.data = room.pixels;
        return STATUS_OK;
    }
    load->on_host = room;
    if (action == LOAD_STAGE_PIXELS) {
        image_copy(&room, &load->given);
        return STATUS_OK;
    }
    backend *device = self->config.device;
    if (action == LOAD_FETCH) return device->download(device, &room, &load->given, &entry->failure);

    if (!load->file->settings.as_mask && (load->jpeg || !entry->state->is_counted))
        counter_add(&self->counters.images[load->jpeg ? DECODED_AFTER_HANDBACK : DECODED_ON_HOST],
                    1);
    load->jpeg = NULL;
    if (loading->result.picture.pixels) load->on_host = loading->result.picture;
    return image_decode(load->file, &load->on_host, &entry->failure);
}

status task_load(scheduler *self, job_task *entry, loading_goal goal)
{
    struct task *task = &entry->task;
    uint8_t *next = entry->state->images.data;
    for (operation *one = task->operations; one < task->operations + task->count; one++) {
        const load_action action = action_for(one, goal, entry->state->item.job->memory);
        if (action == LOAD_NOTHING) continue;
        image room = one->result.picture;
        room.pixels = next;
        room.stride = (ptrdiff_t)image_row_bytes(&room);
        const size_t bytes = room_for(one, action);
        if (bytes) next += bytes;
        if (load_one(self, entry, one, action, room) == STATUS_OK) continue;
        entry->failed = one;
        break;
    }
    entry->state->is_counted = true;
    return entry->failure.code;
}

void task_forget_loaded(struct task *task)
{
    for (operation *one = task->operations; one < task->operations + task->count; one++)
        if (one->kind == OPERATION_LOAD)
            one->load.on_host = one->load.is_on_device ? (image){0} : one->load.given;
}
