/* Round-robin queues: jobs take turns, an item each, however many items they have waiting. */
#pragma once

#include "scheduler/service_rate.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/queue.h>

typedef enum queue_kind {
    QUEUE_FOR_LANES,
    QUEUE_FOR_WORKERS,
    QUEUE_FOR_MEMORY,
    QUEUE_KIND_COUNT
} queue_kind;

typedef enum item_kind {
    ITEM_PLAN,      /* a job */
    ITEM_LOAD,      /* a task's images, for a lane */
    ITEM_COMPUTE,   /* a task, on the CPU back end */
    ITEM_FOLLOW_UP, /* a task */
    ITEM_FINISH     /* a job */
} item_kind;

typedef struct queue_item {
    struct queue_item *next;
    item_kind kind; /* what a worker is to do; lanes ignore it */
    struct job *job;
    struct job_task *task;      /* NULL in a job's own item */
    struct queue_share *shares; /* the job's, one for each queue_kind */
} queue_item;

typedef struct item_list {
    queue_item *first, *last;
    int count;
} item_list;

void item_list_add(item_list *list, queue_item *item);

/* NULL if the list is empty. */
queue_item *item_list_take(item_list *list);

/* One job's items in one queue. It starts as zeros. */
typedef struct queue_share {
    item_list items;
    TAILQ_ENTRY(queue_share) turn;
} queue_share;

/* A queue without a lock. It points into itself, so it must not be copied. */
typedef struct round_robin {
    queue_kind kind;
    TAILQ_HEAD(turn_order, queue_share) turns;
    int jobs, items;
} round_robin;

void round_robin_init(round_robin *self, queue_kind kind);
void round_robin_add(round_robin *self, queue_item *item);

/* The next item, or NULL. Taking it sends its job to the back. */
queue_item *round_robin_peek(const round_robin *self);
queue_item *round_robin_take(round_robin *self);

/* Moves all of one job's items to `out`. */
void round_robin_withdraw(round_robin *self, queue_share *shares, item_list *out);

/* How many items a thread takes at once: an equal part of what waits, within these bounds. One that
 * took all of a burst would keep it waiting, while the others ran a few items each. */
typedef struct portion_rule {
    int threads;
    int least; /* if as many wait */
    int most;
} portion_rule;

/* One that threads sleep on. */
typedef struct queue {
    pthread_mutex_t lock;
    /* A condition variable would not do: before glibc 2.41, a signal may wait until threads that
     * were woken earlier have run, which on a busy machine stalls the HTTP threads. */
    sem_t bell;
    round_robin waiting;
    int sleepers, waking; /* the second have been rung for, and will soon take items */
    portion_rule portion;
    bool closed;
    service_rate rate;
    /* These may be read without the lock: how long a turn of all jobs takes, and all items. */
    _Atomic nanoseconds round_time, backlog_time;
} queue;

void queue_init(queue *self, queue_kind kind, portion_rule portion);

void queue_put(queue *self, item_list items);
void queue_put_one(queue *self, queue_item *item);

/* For items that have had their turn but could not use it: they come next, in this order. */
void queue_put_back(queue *self, item_list items);

/* Sleeps until something waits, and takes a portion. Returns 0 once closed and empty. */
int queue_take(queue *self, queue_item **out);

void queue_withdraw(queue *self, queue_share *shares, item_list *out);

/* How long the last of a new job's `items` would wait, or 0 if that is not known. */
nanoseconds queue_expected_wait(queue *self, int items);

int queue_depth(queue *self);

void queue_close(queue *self);

void queue_destroy(queue *self);
