/* Runs jobs: decodes their images on workers, and batches their tasks onto a back end's lanes or,
 * without one, runs them on the workers. It knows nothing of HTTP. Safe from any thread. */
#pragma once

#include "scheduler/histogram.h"
#include "scheduler/mailbox.h"

typedef struct scheduler scheduler;

/* Where a number is 0, there is no limit or the default holds. Times are in nanoseconds. */
typedef struct scheduler_config {
    backend *device; /* NULL for the CPU back end; it must outlive the scheduler */
    int workers;
    int max_batch;              /* tasks, at most MAX_BATCH_TASKS */
    named_limit max_jobs;       /* accepted and still being worked on */
    named_limit max_queue_wait; /* a job that is expected to wait longer is refused */
    named_limit lane_timeout;   /* a batch that takes longer has hung */
} scheduler_config;

/* Who learns of a job's end, in one of two ways. */
typedef struct job_recipient {
    /* The job is posted here as soon as its outcome is known, even if work on it goes on. */
    mailbox *inbox;
    /* Or this is called, on any thread, once nothing reads the job's inputs any more. */
    void (*retired)(struct job *job);
    void *tag;
} job_recipient;

typedef enum first_thread {
    START_HERE,      /* plan on this thread, if that is quick */
    START_ON_WORKER, /* do nothing on this thread, so that `retired` is never called from it */
    START_AND_RUN    /* this thread will only wait, so it may run a lone task on an idle lane */
} first_thread;

typedef enum decode_path {
    DECODED_ON_GPU,
    DECODED_ON_HOST,
    DECODED_AFTER_HANDBACK, /* on the host, after a lane had tried */
    DECODE_PATH_COUNT
} decode_path;

typedef struct scheduler_counters {
    _Atomic uint64_t images[DECODE_PATH_COUNT];
    _Atomic uint64_t cpu_fallbacks; /* tasks that a lane left to the CPU back end */
    _Atomic uint64_t dropped_tasks; /* not run, because their job had ended */
    histogram batch_sizes;          /* in units of 1 */
} scheduler_counters;

typedef struct scheduler_load {
    int jobs, tasks_for_lanes, items_for_workers;
} scheduler_load;

/* Where a job's time went. Of several tasks, the slowest counts at each stage. */
typedef struct job_times {
    nanoseconds plan, queue, decode, compute, finish;
} job_times;

/* Fails only if the threads cannot be started. */
status scheduler_create(const scheduler_config *config, scheduler **out, problem *why);

/* A mailbox that lasts as long as the scheduler, or NULL without memory. */
mailbox *scheduler_open_mailbox(scheduler *self);

/* Whether a job would be accepted now: else STATUS_OVERLOADED or STATUS_UNAVAILABLE. */
status scheduler_has_room(scheduler *self, problem *why);

/* Starts a job whose steps are set. It never waits for room.
 * STATUS_OK: the recipient is told exactly once; keep a reference until then. Otherwise never. */
status scheduler_submit(scheduler *self, struct job *job, job_recipient recipient,
                        first_thread start, problem *why);

/* The recipient's. */
void *job_tag(const struct job *job);

nanoseconds job_deadline(const struct job *job);

/* Ends a submitted job with `why`, unless it has ended. What waits in a queue is dropped at once,
 * and what is running stops at its next cancelled(). With a mailbox, only its thread may call it.
 */
void job_abort(struct job *job, const problem *why);

/* Aborts a job that is past its deadline, or that a fault has stranded. Submitters watch their own
 * jobs, so deadlines hold however stuck the lanes and workers are. */
void job_enforce_deadline(struct job *job, nanoseconds now);

status refuse_late(int timeout_ms, problem *why);

/* For the recipient: runs the finishing step if no worker has, and says how the job went. */
status job_conclude(struct job *job, job_times *times, problem *why);

/* Submits a job, waits for its outcome and concludes it. */
status scheduler_run(scheduler *self, struct job *job, problem *why);

/* The fault of a device that has failed or hung, which is final; or NULL. */
const problem *scheduler_fault(scheduler *self);

/* Whether a lane has been in one batch for longer than its timeout. */
bool scheduler_hangs(scheduler *self);

/* Waits until no job is being worked on. Returns false if a lane hangs, so that it never
 * will be. */
bool scheduler_settle(scheduler *self);

const scheduler_counters *scheduler_count(const scheduler *self);

/* Call it only while there is no job. */
void scheduler_reset_counters(scheduler *self);

/* Whether there is a device and just one job, so that a thread may as well spin as sleep. */
bool scheduler_has_lone_job(scheduler *self);

scheduler_load scheduler_measure(scheduler *self);

/* Waits for the work that is left. Accepts NULL. */
void scheduler_destroy(scheduler *self);
