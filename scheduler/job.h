/* What the scheduler runs for one call: its memory, and the tasks that are made in it.
 *
 * Its life: job_create, steps->plan, the tasks run, steps->finish, and the last job_release.
 * Only one thread at a time runs a step, and never beside a task or its follow-up. */
#pragma once

#include "core/clock.h"
#include "scheduler/budget.h"

struct job;

/* A task, and how it fared. The scheduler decodes its files where a lane does not. */
typedef struct job_task {
    struct task task;
    /* STATUS_OK, or why this task has no result. The scheduler skips a task that its plan has
     * left empty or marked as failed. Whether that fails the job is for finish to decide. */
    problem failure;
    const operation *failed;  /* the load whose file would not decode, or NULL */
    struct task_state *state; /* the scheduler's */

    /* Work on the host that follows the operations, if there are any, unless the task has failed.
     * It runs on a worker, beside the job's other tasks, and may set `failure`. If it returns true,
     * the task runs again with whatever operations it then has. May be NULL. */
    bool (*follow_up)(struct job_task *entry);
    void *context;          /* of the follow-up */
    size_t follow_up_bytes; /* that a library allocates in it, and for which it waits its turn */
} job_task;

typedef enum step_result {
    STEP_DONE,
    STEP_FAILED,      /* `why` is filled, and ends the job */
    STEP_NEEDS_WORKER /* only if not `on_worker`: start the step again where it may take long */
} step_result;

typedef struct job_steps {
    /* Makes the tasks. It is first tried on the submitter's thread, which has other jobs to see to:
     * more than some tens of microseconds belong on a worker. */
    step_result (*plan)(struct job *job, bool on_worker, problem *why);
    /* Runs once every task has ended. Not called after a deadline or a failure. */
    status (*finish)(struct job *job, problem *why);
    /* Drops what the context holds outside the job's memory. Runs once, on any thread, however
     * far the job got. May be NULL. */
    void (*release)(struct job *job);
} job_steps;

struct job {
    const job_steps *steps;
    void *context;          /* of the steps */
    int timeout_ms;         /* or 0 for none */
    nanoseconds timed_from; /* or 0 for its submission */

    /* The plan sets these: if finish takes over about 200 microseconds, and if it wants to plan
     * more tasks from the results of these, which it then does on a worker. */
    bool finish_on_worker, plans_again;
    job_task *tasks;
    int task_count;

    span body; /* what job_append_body() has gathered */
    budget *memory;
    struct job_state *state; /* the scheduler's */
};

/* Returns a job with one reference, or NULL with `why` filled. */
struct job *job_create(budget *memory, problem *why);

/* Both are safe from any thread. Releasing accepts NULL. */
void job_retain(struct job *job);
void job_release(struct job *job);

/* Uninitialised memory, aligned to 64 bytes, that counts against the budget and lasts as long as
 * the job. Never NULL for 0 bytes. It fails as budget_take() does. Follow-ups may call it, and
 * job_reserve(), at the same time. */
void *job_alloc(struct job *job, size_t bytes, problem *why);

/* Counts `bytes` that the job holds by other means, in judging whether more could ever fit. */
void job_charge(struct job *job, size_t bytes);

/* STATUS_TOO_LARGE if `bytes` more could never fit. */
status job_check_size(const struct job *job, size_t bytes, problem *why);

/* Room in the budget, for a part of one step, that stands for what a library allocates. */
typedef struct reservation {
    void *block;
    size_t bytes;
} reservation;

status job_reserve(struct job *job, size_t bytes, reservation *out, problem *why);
void job_unreserve(struct job *job, reservation taken);

/* Gathers an input that comes in pieces. `expected` is its whole size, or 0 if that is not known;
 * it is only a hint, and the room that is taken follows what has come. */
status job_append_body(struct job *job, span piece, size_t expected, problem *why);

/* Likewise for an input that has fallen behind: it gets only room that is free, a little at a
 * time. */
status job_append_late_body(struct job *job, span piece, size_t expected, problem *why);

/* Gives back most of the room that the body has not yet filled. */
void job_trim_body(struct job *job);

/* For a job that has concluded: runs its release step now, so that it holds only its memory. */
void job_drop_steps(struct job *job);

/* Sets `tasks` to `count` empty ones. Earlier ones stay in the job's memory. */
status job_add_tasks(struct job *job, int count, problem *why);
