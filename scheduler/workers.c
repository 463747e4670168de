/* The threads that do all slow work on the host, so that lanes and submitters never wait. */
#include "core/threads.h"
#include "cpu/cpu.h"
#include "scheduler/state.h"

static loading_goal goal_of(const job_task *entry)
{
    if (entry->state->item.kind == ITEM_COMPUTE) return LOAD_FOR_CPU_BACK_END;
    return entry->task.outcome == TASK_DONE ? LOAD_AND_STAGE : LOAD_DECODING_ALL;
}

/* For a task that a lane handed back: whether the images that it holds will do for the CPU. */
static bool keeps_its_images(job_task *entry)
{
    const struct task *task = &entry->task;
    for (const operation *one = task->operations; one < task->operations + task->count; one++)
        if (one->kind == OPERATION_LOAD && !one->load.on_host.pixels) return false;
    return workspace_try_scratch(entry, cpu_scratch_bytes(task));
}

static workspace_result load(scheduler *self, job_task *entry)
{
    task_state *state = entry->state;
    const loading_goal goal = goal_of(entry);
    if (state->is_loaded) {
        if (goal == LOAD_FOR_CPU_BACK_END && keeps_its_images(entry)) return WORKSPACE_GRANTED;
        workspace_return(self, entry);
    }
    if (!state->has_workspace) {
        state->needs = task_loading_needs(entry, goal);
        if (goal == LOAD_FOR_CPU_BACK_END) state->needs.computing = cpu_scratch_bytes(&entry->task);
        const workspace_result taken = workspace_take(self, entry);
        if (taken != WORKSPACE_GRANTED) return taken;
    }

    const nanoseconds start = clock_now();
    if (!state->started) state->started = start;
    const cancellation *before = cancellation_watch(&state->item.job->state->stop);
    const status result = task_load(self, entry, goal);
    cancellation_watch(before);
    state->is_loaded = true;
    state->decoding += clock_now() - start;
    return result == STATUS_OK ? WORKSPACE_GRANTED : WORKSPACE_REFUSED;
}

static void compute(job_task *entry)
{
    task_state *state = entry->state;
    const nanoseconds start = clock_now();
    const cancellation *before = cancellation_watch(&state->item.job->state->stop);
    cpu_run(&entry->task, state->scratch.data);
    cancellation_watch(before);
    entry->task.outcome = TASK_DONE;
    state->computing += clock_now() - start;
}

static mailbox *follow_up(scheduler *self, job_task *entry)
{
    task_state *state = entry->state;
    if (entry->follow_up_bytes && !state->has_workspace) {
        state->item.kind = ITEM_FOLLOW_UP;
        state->needs = (workspace_size){.decoder = entry->follow_up_bytes};
        const workspace_result taken = workspace_take(self, entry);
        if (taken == WORKSPACE_DEFERRED) return NULL;
        if (taken == WORKSPACE_REFUSED) return flow_end_task(entry, true);
    }
    const cancellation *before = cancellation_watch(&state->item.job->state->stop);
    const nanoseconds start = clock_now();
    const bool repeats = entry->follow_up(entry);
    state->following_up += clock_now() - start;
    cancellation_watch(before);
    if (!repeats) return flow_end_task(entry, true);
    flow_repeat_task(entry);
    return NULL;
}

static mailbox *work_on_task(scheduler *self, job_task *entry)
{
    if (flow_drops(self, entry)) return flow_end_task(entry, true);
    if (entry->state->item.kind == ITEM_FOLLOW_UP) return follow_up(self, entry);
    const workspace_result loaded = load(self, entry);
    if (loaded == WORKSPACE_DEFERRED) return NULL;
    if (flow_drops(self, entry) || loaded == WORKSPACE_REFUSED) return flow_end_task(entry, true);
    if (entry->state->item.kind == ITEM_LOAD) {
        queue_put_one(&self->for_lanes, &entry->state->item);
        return NULL;
    }
    compute(entry);
    if (!entry->follow_up || flow_drops(self, entry)) return flow_end_task(entry, true);
    workspace_return(self, entry);
    return follow_up(self, entry);
}

static mailbox *work_on(scheduler *self, const queue_item *item)
{
    if (item->kind == ITEM_PLAN) return flow_plan(item->job, true);
    return item->kind == ITEM_FINISH ? flow_finish(item->job) : work_on_task(self, item->task);
}

void *worker_main(void *owner)
{
    scheduler *self = owner;
    use_c_locale();
    for (queue_item *item; queue_take(&self->for_workers, &item);) {
        mailbox *inbox = work_on(self, item);
        if (inbox) mailbox_ring(inbox);
    }
    return NULL;
}
