/* The threads that each feed one lane of a back end with whatever waits. */
#include "core/threads.h"
#include "scheduler/state.h"

/* The items that are offered to a lane for one batch. */
typedef struct offer {
    queue_item *items[MAX_BATCH_TASKS];
    int count;
    mailbox *inboxes[MAX_BATCH_TASKS]; /* to ring, with repeats */
    int inbox_count;
} offer;

static void end_task(offer *offered, job_task *entry)
{
    mailbox *inbox = flow_end_task(entry, false);
    if (inbox) offered->inboxes[offered->inbox_count++] = inbox;
}

static void ring_inboxes(offer *offered)
{
    for (int i = 0; i < offered->inbox_count; i++) {
        int first = 0;
        while (offered->inboxes[first] != offered->inboxes[i])
            first++;
        if (first == i) mailbox_ring(offered->inboxes[i]);
    }
    offered->inbox_count = 0;
}

static void drop_unwanted(scheduler *self, offer *offered)
{
    int kept = 0;
    for (int i = 0; i < offered->count; i++)
        if (flow_drops(self, offered->items[i]->task))
            end_task(offered, offered->items[i]->task);
        else
            offered->items[kept++] = offered->items[i];
    offered->count = kept;
}

/* A task that wants pixels although it has them all could go round for ever. */
static void hand_back(scheduler *self, queue_item *item, item_list *for_workers)
{
    const struct task *task = &item->task->task;
    const bool decode = task->outcome == TASK_NEEDS_PIXELS && task_jpeg_count(task) > 0;
    if (!decode) counter_add(&self->counters.cpu_fallbacks, 1);
    item->kind = decode ? ITEM_LOAD : ITEM_COMPUTE;
    item_list_add(for_workers, item);
}

static void settle(scheduler *self, offer *offered, int ran, nanoseconds start)
{
    const nanoseconds spent = clock_now() - start;
    item_list for_workers = {0};
    uint64_t decoded = 0;
    for (int i = 0; i < ran; i++) {
        job_task *entry = offered->items[i]->task;
        if (!entry->state->started) entry->state->started = start;
        entry->state->computing += spent;
        if (entry->task.outcome == TASK_DONE)
            decoded += (uint64_t)task_jpeg_count(&entry->task);
        else
            hand_back(self, offered->items[i], &for_workers);
    }
    /* Counted first, so that whoever has a reply finds it in the counters. */
    counter_add(&self->counters.images[DECODED_ON_GPU], decoded);
    histogram_observe(&self->counters.batch_sizes, (uint64_t)ran, 1);
    for (int i = 0; i < ran; i++) {
        job_task *entry = offered->items[i]->task;
        if (entry->task.outcome != TASK_DONE) continue;
        if (entry->follow_up) {
            workspace_return(self, entry);
            offered->items[i]->kind = ITEM_FOLLOW_UP;
            item_list_add(&for_workers, offered->items[i]);
        } else {
            end_task(offered, entry);
        }
    }
    queue_put(&self->for_workers, for_workers);
}

/* The caller has locked `in_use`. */
static void run_batch_and_unlock(lane_feeder *own, offer *offered, bool is_urgent)
{
    scheduler *self = own->owner;
    backend *device = self->config.device;
    struct task *tasks[MAX_BATCH_TASKS] = {0};
    for (int i = 0; i < offered->count; i++)
        tasks[i] = &offered->items[i]->task->task;
    problem why;
    const nanoseconds start = clock_now();
    atomic_store(&own->busy_since, start);
    const int ran = is_urgent ? device->run_urgently(device, own->index, tasks[0], &why)
                              : device->run(device, own->index, tasks, offered->count, &why);
    atomic_store(&own->busy_since, 0);
    pthread_mutex_unlock(&own->in_use);
    if (!ran) scheduler_report_fault(self, why.detail);

    /* After a fault these are dropped when they are next taken. */
    item_list left = {0};
    for (int i = ran; i < offered->count; i++)
        item_list_add(&left, offered->items[i]);
    queue_put_back(&self->for_lanes, left);
    if (ran) settle(self, offered, ran, start);
    ring_inboxes(offered);
}

/* Waking a lane, and being woken by it, takes longer than a small frame's kernels do. */
bool lane_try_urgently(scheduler *self, job_task *entry)
{
    if (!scheduler_has_lone_job(self) || !task_is_ready(entry, LOAD_FOR_LANE) ||
        pthread_mutex_trylock(&self->lanes[0].in_use))
        return false;
    offer offered = {.items = {&entry->state->item}, .count = 1};
    run_batch_and_unlock(&self->lanes[0], &offered, true);
    return true;
}

void *lane_main(void *own_feeder)
{
    lane_feeder *own = own_feeder;
    scheduler *self = own->owner;
    use_c_locale();
    set_time_slice(PROMPT_TIME_SLICE);
    offer offered = {0};
    while ((offered.count = queue_take(&self->for_lanes, offered.items))) {
        drop_unwanted(self, &offered);
        ring_inboxes(&offered);
        if (!offered.count) continue;
        pthread_mutex_lock(&own->in_use);
        run_batch_and_unlock(own, &offered, offered.count == 1 && scheduler_has_lone_job(self));
    }
    return NULL;
}
