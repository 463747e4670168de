/* What the scheduler keeps of each job and task. Private to this folder. */
#pragma once

#include "core/cancel.h"
#include "scheduler/queue.h"
#include "scheduler/scheduler.h"

typedef struct block {
    uint8_t *data;
    size_t size;
} block;

/* The memory that a task needs while it is worked on. */
typedef struct workspace_size {
    size_t images;    /* on the host: decoded, fetched, or staged for a lane */
    size_t staged;    /* the part of those that is only worth having in pinned memory */
    size_t decoder;   /* what a library allocates while it decodes them */
    size_t computing; /* the CPU back end's scratch */
} workspace_size;

typedef struct task_state {
    queue_item item;
    workspace_size needs;
    bool has_workspace; /* it holds these two: */
    block images, scratch;
    bool is_loaded;      /* `images` is filled */
    bool is_counted;     /* its images are in the counters, should they be decoded again */
    nanoseconds started; /* when a worker or lane first took it */
    nanoseconds decoding, computing, following_up;
} task_state;

typedef struct job_state {
    atomic_int references;
    atomic_int tasks_left;
    pthread_mutex_t ending; /* whoever sets `ended` under it writes `result`, and posts the job */
    bool ended;
    cancellation stop;
    scheduler *owner;
    job_recipient recipient;
    struct job *next_posted;
    queue_item item;
    queue_share shares[QUEUE_KIND_COUNT];
    nanoseconds submitted, deadline, planned, finishing;

    pthread_mutex_t allocating; /* guards the next two */
    struct chunk *chunks;       /* newest first; the oldest holds the job itself */
    block spare;                /* what job_alloc() has not yet carved */
    block body_room;
    bool body_has_block; /* of its own, rather than a place in a chunk */
    atomic_size_t held;
    budget_use use;

    problem result;
} job_state;
