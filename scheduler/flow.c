/* A job's way from submission, through its steps and tasks, back to its recipient. */
#include "scheduler/state.h"

#define FAULT_CHECK_INTERVAL (100 * MILLISECOND)

static bool is_stopped(const struct job *job)
{
    return cancellation_is_due(&job->state->stop);
}

/* Returns whether this call was the one to end the job, and so must post it. */
static bool claim(struct job *job, const problem *failure)
{
    job_state *state = job->state;
    pthread_mutex_lock(&state->ending);
    const bool is_first = !state->ended;
    state->ended = true;
    if (is_first && failure) state->result = *failure;
    pthread_mutex_unlock(&state->ending);
    return is_first;
}

status refuse_late(int timeout_ms, problem *why)
{
    return problem_set(why, STATUS_DEADLINE,
                       "the request was not done within its %d ms; raise timeout_ms or send less "
                       "work",
                       timeout_ms);
}

/* The scheduler is done with the job. It lets go before it tells the recipient, who then frees it.
 */
static mailbox *retire(struct job *job, const problem *failure)
{
    scheduler *self = job->state->owner;
    const job_recipient recipient = job->state->recipient;
    problem late;
    if (is_stopped(job)) { /* its results may be incomplete; an abort has left its own reason */
        refuse_late(job->timeout_ms, &late);
        failure = &late;
    }
    mailbox *inbox = claim(job, failure) ? recipient.inbox : NULL;
    job_release(job);
    atomic_fetch_sub(&self->jobs, 1);
    if (inbox) mailbox_post(inbox, job);
    if (recipient.retired) recipient.retired(job);
    return inbox;
}

static mailbox *give_to_worker(struct job *job, item_kind kind)
{
    job->state->item.kind = kind;
    queue_put_one(&job->state->owner->for_workers, &job->state->item);
    return NULL;
}

static mailbox *after_last_task(struct job *job, bool on_worker)
{
    const problem *fault = atomic_load(&job->state->owner->fault);
    if (fault || is_stopped(job)) return retire(job, fault);
    if (job->plans_again) return give_to_worker(job, ITEM_PLAN);
    if (!job->finish_on_worker) return retire(job, NULL);
    /* A job that has a worker keeps it, and so frees its memory without waiting a second turn. */
    return on_worker ? flow_finish(job) : give_to_worker(job, ITEM_FINISH);
}

static status refuse_long_wait(scheduler *self, int for_lanes, int for_workers, problem *why)
{
    const named_limit *wait = &self->config.max_queue_wait;
    if (queue_expected_wait(&self->for_lanes, for_lanes) <= (nanoseconds)wait->most &&
        queue_expected_wait(&self->for_workers, for_workers) <= (nanoseconds)wait->most)
        return STATUS_OK;
    return problem_set(why, STATUS_OVERLOADED,
                       "the server's queue is longer than %s; retry shortly", wait->name);
}

/* Returns whether the task goes straight to a lane, rather than to a worker. */
static bool route_task(scheduler *self, job_task *entry)
{
    queue_item *item = &entry->state->item;
    if (!entry->task.count) {
        item->kind = ITEM_FOLLOW_UP;
        return false;
    }
    task_count_raw_files(self, &entry->task);
    item->kind = self->config.device ? ITEM_LOAD : ITEM_COMPUTE;
    return self->config.device && task_is_ready(entry, LOAD_AND_STAGE);
}

static mailbox *queue_tasks(struct job *job, bool on_worker, bool may_run_here)
{
    scheduler *self = job->state->owner;
    item_list for_lanes = {0};
    item_list for_workers = {0};
    for (job_task *entry = job->tasks; entry < job->tasks + job->task_count; entry++) {
        if (entry->failure.code != STATUS_OK || (!entry->task.count && !entry->follow_up)) continue;
        item_list_add(route_task(self, entry) ? &for_lanes : &for_workers, &entry->state->item);
    }
    const int count = for_lanes.count + for_workers.count;
    if (!count) return after_last_task(job, on_worker);
    /* Admission judged the wait for one turn. If large jobs all shared the time, none would end. */
    problem why;
    if (count > 1 && refuse_long_wait(self, for_lanes.count, for_workers.count, &why))
        return retire(job, &why);

    atomic_store(&job->state->tasks_left, count);
    if (may_run_here && job->task_count == 1 && !job->tasks->follow_up &&
        lane_try_urgently(self, job->tasks))
        return NULL;
    queue_put(&self->for_lanes, for_lanes);
    queue_put(&self->for_workers, for_workers);
    return NULL;
}

static mailbox *plan_and_queue(struct job *job, bool on_worker, bool may_run_here)
{
    if (is_stopped(job)) return retire(job, NULL);
    problem why;
    job->plans_again = false;
    const cancellation *before = cancellation_watch(&job->state->stop);
    job->state->use = BUDGET_FOR_NEW_WORK;
    const step_result result = job->steps->plan(job, on_worker, &why);
    /* What follow-ups and the last step allocate must not wait for the tasks' own scratch. */
    job->state->use = BUDGET_FOR_PROGRESS;
    cancellation_watch(before);
    if (result == STEP_FAILED || is_stopped(job)) return retire(job, &why);
    if (result == STEP_NEEDS_WORKER) return give_to_worker(job, ITEM_PLAN);
    job->state->planned = clock_now();
    return queue_tasks(job, on_worker, may_run_here);
}

mailbox *flow_plan(struct job *job, bool on_worker)
{
    return plan_and_queue(job, on_worker, false);
}

bool flow_drops(scheduler *self, const job_task *entry)
{
    if (!is_stopped(entry->state->item.job) && !atomic_load(&self->fault)) return false;
    counter_add(&self->counters.dropped_tasks, 1);
    return true;
}

mailbox *flow_end_task(job_task *entry, bool on_worker)
{
    struct job *job = entry->state->item.job;
    workspace_return(job->state->owner, entry);
    const bool was_last = atomic_fetch_sub(&job->state->tasks_left, 1) == 1;
    return was_last ? after_last_task(job, on_worker) : NULL;
}

void flow_repeat_task(job_task *entry)
{
    scheduler *self = entry->state->item.job->state->owner;
    workspace_return(self, entry);
    queue_put_one(route_task(self, entry) ? &self->for_lanes : &self->for_workers,
                  &entry->state->item);
}

static status finish(struct job *job, problem *why)
{
    const nanoseconds start = clock_now();
    const status result = job->steps->finish(job, why);
    job->state->finishing = clock_now() - start;
    return result;
}

mailbox *flow_finish(struct job *job)
{
    if (is_stopped(job)) return retire(job, NULL);
    problem why;
    const cancellation *before = cancellation_watch(&job->state->stop);
    const status result = finish(job, &why);
    cancellation_watch(before);
    return retire(job, result == STATUS_OK ? NULL : &why);
}

static status refuse_unless_room(scheduler *self, int jobs, problem *why)
{
    const problem *fault = atomic_load(&self->fault);
    if (fault) {
        *why = *fault;
        return why->code;
    }
    if (refuse_long_wait(self, 1, 1, why)) return why->code;
    const named_limit *most = &self->config.max_jobs;
    if ((size_t)jobs < most->most) return STATUS_OK;
    return problem_set(why, STATUS_OVERLOADED,
                       "the server is already working on %zu requests (%s); retry shortly",
                       most->most, most->name);
}

status scheduler_has_room(scheduler *self, problem *why)
{
    return refuse_unless_room(self, atomic_load(&self->jobs), why);
}

status scheduler_submit(scheduler *self, struct job *job, job_recipient recipient,
                        first_thread start, problem *why)
{
    if (refuse_unless_room(self, atomic_fetch_add(&self->jobs, 1), why) != STATUS_OK) {
        atomic_fetch_sub(&self->jobs, 1);
        return why->code;
    }
    job_retain(job);
    job_state *state = job->state;
    state->owner = self;
    state->recipient = recipient;
    state->submitted = clock_now();
    const nanoseconds from = job->timed_from ? job->timed_from : state->submitted;
    state->deadline = job->timeout_ms ? from + job->timeout_ms * MILLISECOND : NEVER;
    atomic_store(&state->stop.deadline, state->deadline);
    if (start == START_ON_WORKER)
        give_to_worker(job, ITEM_PLAN);
    else if (plan_and_queue(job, false, start == START_AND_RUN))
        mailbox_ring(recipient.inbox);
    return STATUS_OK;
}

void *job_tag(const struct job *job)
{
    return job->state->recipient.tag;
}

nanoseconds job_deadline(const struct job *job)
{
    return job->state->deadline;
}

static void drop_waiting_items(struct job *job)
{
    scheduler *self = job->state->owner;
    item_list waiting = {0};
    workspace_withdraw(self, job->state->shares, &waiting);
    queue_withdraw(&self->for_workers, job->state->shares, &waiting);
    queue_withdraw(&self->for_lanes, job->state->shares, &waiting);
    for (const queue_item *item; (item = item_list_take(&waiting));) {
        if (item->task) {
            counter_add(&self->counters.dropped_tasks, 1);
            flow_end_task(item->task, false);
        } else {
            retire(job, NULL);
        }
    }
}

void job_abort(struct job *job, const problem *why)
{
    job_state *state = job->state;
    if (claim(job, why)) {
        cancellation_trigger(&state->stop);
        if (state->recipient.inbox) mailbox_post(state->recipient.inbox, job);
    }
    if (is_stopped(job)) drop_waiting_items(job);
}

void job_enforce_deadline(struct job *job, nanoseconds now)
{
    const problem *fault = atomic_load(&job->state->owner->fault);
    if (fault) job_abort(job, fault);
    if (now < job_deadline(job)) return;
    problem late;
    refuse_late(job->timeout_ms, &late);
    job_abort(job, &late);
}

static nanoseconds longer(nanoseconds a, nanoseconds b)
{
    return a > b ? a : b;
}

static job_times measure(const struct job *job)
{
    const job_state *state = job->state;
    job_times times = {.plan = state->planned - state->submitted, .finish = state->finishing};
    for (const job_task *entry = job->tasks; entry < job->tasks + job->task_count; entry++) {
        times.queue = longer(times.queue, entry->state->started - state->planned);
        times.decode = longer(times.decode, entry->state->decoding);
        times.compute = longer(times.compute, entry->state->computing);
        times.finish = longer(times.finish, state->finishing + entry->state->following_up);
    }
    return times;
}

status job_conclude(struct job *job, job_times *times, problem *why)
{
    *times = (job_times){0};
    if (job->state->result.code != STATUS_OK) {
        *why = job->state->result;
        return why->code;
    }
    const status result = job->finish_on_worker ? STATUS_OK : finish(job, why);
    *times = measure(job);
    return result;
}

status scheduler_run(scheduler *self, struct job *job, problem *why)
{
    mailbox_entry *borrowed = scheduler_borrow_mailbox(self);
    if (!borrowed) return problem_set(why, STATUS_OVERLOADED, "out of memory or file descriptors");
    mailbox *inbox = borrowed->box;
    const status result =
        scheduler_submit(self, job, (job_recipient){.inbox = inbox}, START_HERE, why);
    while (result == STATUS_OK && !mailbox_collect(inbox)) {
        mailbox_wait(inbox, NULL, 0,
                     clock_earlier(job_deadline(job), clock_now() + FAULT_CHECK_INTERVAL));
        (void)scheduler_fault(self); /* notices a hung lane */
        job_enforce_deadline(job, clock_now());
    }
    scheduler_return_mailbox(self, borrowed);
    job_times times;
    return result == STATUS_OK ? job_conclude(job, &times, why) : result;
}
