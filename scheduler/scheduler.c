/* Starts and stops the scheduler, and watches its health. */
#include "core/threads.h"
#include "scheduler/state.h"

#include <stdlib.h>

enum {
    EFFICIENT_BATCH_TASKS = 32 /* more save little for each */
};

static scheduler_config with_defaults(scheduler_config config)
{
    config.workers = max_int(config.workers, 1);
    if (!config.max_batch) config.max_batch = MAX_BATCH_TASKS;
    if (!config.max_jobs.most) config.max_jobs.most = INT_MAX;
    if (!config.max_queue_wait.most) config.max_queue_wait.most = NEVER;
    if (!config.lane_timeout.most) config.lane_timeout.most = NEVER;
    return config;
}

static bool start_threads(scheduler *self)
{
    const int lanes = self->config.device ? self->config.device->lane_count : 0;
    self->workers = calloc((size_t)self->config.workers, sizeof *self->workers);
    self->lanes = calloc((size_t)lanes + 1, sizeof *self->lanes);
    if (!self->workers || !self->lanes) return false;
    for (; self->worker_count < self->config.workers; self->worker_count++)
        if (!thread_start(&self->workers[self->worker_count], "worker", worker_main, self))
            return false;
    for (; self->lane_count < lanes; self->lane_count++) {
        lane_feeder *own = &self->lanes[self->lane_count];
        *own = (lane_feeder){
            .owner = self, .index = self->lane_count, .in_use = PTHREAD_MUTEX_INITIALIZER};
        if (!thread_start(&own->thread, "lane", lane_main, own)) return false;
    }
    return true;
}

static portion_rule lane_portion(const scheduler_config *config)
{
    return (portion_rule){config->device ? config->device->lane_count : 0,
                          min_int(EFFICIENT_BATCH_TASKS, config->max_batch), config->max_batch};
}

status scheduler_create(const scheduler_config *config, scheduler **out, problem *why)
{
    scheduler *self = aligned_alloc(CACHE_LINE, sizeof *self);
    if (self) {
        *self = (scheduler){.config = with_defaults(*config),
                            .workspaces = {.lock = PTHREAD_MUTEX_INITIALIZER},
                            .lock = PTHREAD_MUTEX_INITIALIZER};
        round_robin_init(&self->workspaces.waiting, QUEUE_FOR_MEMORY);
        queue_init(&self->for_lanes, QUEUE_FOR_LANES, lane_portion(&self->config));
        queue_init(&self->for_workers, QUEUE_FOR_WORKERS,
                   (portion_rule){self->config.workers, 1, 1});
    }
    *out = self && start_threads(self) ? self : NULL;
    if (*out) return STATUS_OK;
    scheduler_destroy(self);
    return problem_set(why, STATUS_INTERNAL, "cannot start %d workers", config->workers);
}

static mailbox_entry *add_mailbox(scheduler *self)
{
    mailbox_entry *entry = malloc(sizeof *entry);
    mailbox *box = entry ? mailbox_create() : NULL;
    if (!box) {
        free(entry);
        return NULL;
    }
    *entry = (mailbox_entry){.next = self->mailboxes, .box = box};
    self->mailboxes = entry;
    return entry;
}

/* A lane may ring a mailbox after its job was collected, so they are reused and never
 * freed early. */
mailbox_entry *scheduler_borrow_mailbox(scheduler *self)
{
    pthread_mutex_lock(&self->lock);
    mailbox_entry *entry = self->idle_mailboxes;
    if (entry)
        self->idle_mailboxes = entry->next_idle;
    else
        entry = add_mailbox(self);
    pthread_mutex_unlock(&self->lock);
    return entry;
}

void scheduler_return_mailbox(scheduler *self, mailbox_entry *entry)
{
    pthread_mutex_lock(&self->lock);
    entry->next_idle = self->idle_mailboxes;
    self->idle_mailboxes = entry;
    pthread_mutex_unlock(&self->lock);
}

mailbox *scheduler_open_mailbox(scheduler *self)
{
    const mailbox_entry *entry = scheduler_borrow_mailbox(self);
    return entry ? entry->box : NULL;
}

void scheduler_report_fault(scheduler *self, const char *cause)
{
    pthread_mutex_lock(&self->lock);
    if (!atomic_load(&self->fault)) {
        problem_set(&self->first_fault, STATUS_UNAVAILABLE,
                    "the GPU has failed (%s); retry once the server has restarted", cause);
        atomic_store(&self->fault, &self->first_fault);
    }
    pthread_mutex_unlock(&self->lock);
}

bool scheduler_hangs(scheduler *self)
{
    const nanoseconds now = clock_now();
    for (int i = 0; i < self->lane_count; i++) {
        const nanoseconds since = atomic_load(&self->lanes[i].busy_since);
        if (since && now - since > (nanoseconds)self->config.lane_timeout.most) return true;
    }
    return false;
}

const problem *scheduler_fault(scheduler *self)
{
    if (scheduler_hangs(self)) {
        problem cause;
        problem_set(&cause, STATUS_UNAVAILABLE, "a batch has run for longer than %s",
                    self->config.lane_timeout.name);
        scheduler_report_fault(self, cause.detail);
    }
    return atomic_load(&self->fault);
}

void scheduler_reset_counters(scheduler *self)
{
    self->counters = (scheduler_counters){0};
}

const scheduler_counters *scheduler_count(const scheduler *self)
{
    return &self->counters;
}

bool scheduler_has_lone_job(scheduler *self)
{
    return self->config.device && atomic_load(&self->jobs) == 1;
}

scheduler_load scheduler_measure(scheduler *self)
{
    return (scheduler_load){min_int(atomic_load(&self->jobs), (int)self->config.max_jobs.most),
                            queue_depth(&self->for_lanes), queue_depth(&self->for_workers)};
}

bool scheduler_settle(scheduler *self)
{
    while (atomic_load(&self->jobs)) {
        if (scheduler_hangs(self)) return false;
        (void)poll(NULL, 0, 1);
    }
    return true;
}

void scheduler_destroy(scheduler *self)
{
    if (!self) return;
    while (!scheduler_settle(self))
        (void)poll(NULL, 0, 1);
    queue_close(&self->for_lanes);
    queue_close(&self->for_workers);
    for (int i = 0; i < self->lane_count; i++)
        pthread_join(self->lanes[i].thread, NULL);
    for (int i = 0; i < self->worker_count; i++)
        pthread_join(self->workers[i], NULL);
    while (self->mailboxes) {
        mailbox_entry *entry = self->mailboxes;
        self->mailboxes = entry->next;
        mailbox_destroy(entry->box);
        free(entry);
    }
    queue_destroy(&self->for_lanes);
    queue_destroy(&self->for_workers);
    free(self->lanes);
    free(self->workers);
    free(self);
}
