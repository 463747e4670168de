/* The scheduler's state, and what its parts ask of each other. Private to this folder. */
#pragma once

#include "scheduler/job_state.h"

/* The thread that feeds one of the back end's lanes. */
typedef struct lane_feeder {
    scheduler *owner;
    int index;
    pthread_t thread;
    pthread_mutex_t in_use;         /* by this thread, or by a submitter that runs its own task */
    _Atomic nanoseconds busy_since; /* 0 between batches */
} lane_feeder;

/* The memory that tasks hold only while they are worked on. Waiting for it cannot deadlock, because
 * a task that holds some never waits for more. */
typedef struct workspace_pool {
    pthread_mutex_t lock;
    int holders;
    size_t staged;
    round_robin waiting; /* until a holder gives its memory back */
} workspace_pool;

typedef struct mailbox_entry {
    struct mailbox_entry *next, *next_idle;
    mailbox *box;
} mailbox_entry;

struct scheduler {
    scheduler_config config;
    _Atomic(const problem *) fault; /* NULL, or points to `first_fault` */
    lane_feeder *lanes;
    pthread_t *workers;
    int lane_count, worker_count; /* threads started */

    _Alignas(CACHE_LINE) atomic_int jobs;
    _Alignas(CACHE_LINE) queue for_lanes;
    _Alignas(CACHE_LINE) queue for_workers;
    _Alignas(CACHE_LINE) scheduler_counters counters;
    workspace_pool workspaces;

    pthread_mutex_t lock; /* guards the rest */
    mailbox_entry *mailboxes, *idle_mailboxes;
    problem first_fault;
};

/* scheduler.c */
void scheduler_report_fault(scheduler *self, const char *cause);
mailbox_entry *scheduler_borrow_mailbox(scheduler *self); /* NULL without memory */
void scheduler_return_mailbox(scheduler *self, mailbox_entry *entry);

/* flow.c. Those that return a mailbox have posted to it, unless it is NULL: ring it. */
mailbox *flow_plan(struct job *job, bool on_worker);
mailbox *flow_end_task(job_task *entry, bool on_worker);
void flow_repeat_task(job_task *entry);
mailbox *flow_finish(struct job *job);
/* Whether nobody will read this task's result, which is then counted as dropped. */
bool flow_drops(scheduler *self, const job_task *entry);

/* loading.c */
typedef enum loading_goal {
    LOAD_FOR_LANE,        /* decode what a lane cannot */
    LOAD_AND_STAGE,       /* and copy what is not in the budget's memory to its pinned part */
    LOAD_DECODING_ALL,    /* leave no JPEG to a lane */
    LOAD_FOR_CPU_BACK_END /* and no pixels on the device */
} loading_goal;

/* The images that are left to a lane to decode. */
int task_jpeg_count(const struct task *task);
/* Adds the files that are read where they lie to the images of the host. */
void task_count_raw_files(scheduler *self, const struct task *task);
bool task_is_ready(const job_task *entry, loading_goal goal);
workspace_size task_loading_needs(const job_task *entry, loading_goal goal);
/* Fills the workspace, or sets the task's failure. */
status task_load(scheduler *self, job_task *entry, loading_goal goal);
/* For a task that gives its workspace back. */
void task_forget_loaded(struct task *task);

/* workspace.c */
typedef enum workspace_result {
    WORKSPACE_GRANTED,
    WORKSPACE_DEFERRED, /* the task will be queued again, and then have it or ask again */
    WORKSPACE_REFUSED   /* its failure is set */
} workspace_result;

/* For a task that holds none, and whose `needs` are set. */
workspace_result workspace_take(scheduler *self, job_task *entry);
/* For one that holds its images, and so must not wait. */
bool workspace_try_scratch(job_task *entry, size_t bytes);
void workspace_return(scheduler *self, job_task *entry);
void workspace_withdraw(scheduler *self, queue_share *shares, item_list *out);

/* lanes.c. Runs the task on the calling thread, unless that would wait or hold up a batch. */
bool lane_try_urgently(scheduler *self, job_task *entry);

/* The bodies of the threads. */
void *lane_main(void *own_feeder);
void *worker_main(void *owner);
