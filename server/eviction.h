/* The one rule for all that is scarce: when the server is full, the idlest client goes first.
 *
 * A connection whose client falls behind lists itself here, with all that it holds, and withdraws
 * when the client moves again. Meanwhile any thread that runs short may take from it. A client that
 * keeps up is never listed, and so never meets this lock. */
#pragma once

#include "scheduler/job.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/queue.h>

/* How long a client that has earned nothing may be silent before it counts as idle. */
#define IDLE_GRACE (100 * MILLISECOND)
/* The most that it can earn in advance. */
#define IDLE_LEAD SECOND

typedef enum resource {
    RESOURCE_SOCKET, /* a file descriptor and a buffer */
    RESOURCE_SLOT,   /* one of --max-connections, which a request needs to make a job */
    RESOURCE_MEMORY,
    RESOURCE_COUNT
} resource;

typedef struct idle_client {
    LIST_ENTRY(idle_client) link;
    nanoseconds behind_since; /* by --min-transfer-rate; the earliest is the idlest */
    int fd;
    bool is_uploading, is_replying;

    /* An eviction takes both of these, whatever it was for. */
    struct job *job; /* or NULL */
    bool has_slot;
    bool lost_socket;
    atomic_bool is_evicted; /* the only field that its owner may read while it is listed */
} idle_client;

typedef struct eviction_list {
    pthread_mutex_t lock;
    LIST_HEAD(, idle_client) clients;
    atomic_int holders[RESOURCE_COUNT]; /* among them */
    atomic_int slots_taken;             /* by all connections, idle or not */
    atomic_int closing;                 /* sockets that are lost; their owners count them down */
    _Atomic uint64_t evictions[RESOURCE_COUNT];
} eviction_list;

void eviction_enlist(eviction_list *self, idle_client *client);

/* Afterwards `client` shows what it has left. */
void eviction_withdraw(eviction_list *self, idle_client *client);

/* Evicts the idlest client that holds `wanted`, and returns false if there is none. Memory is free
 * when it returns, a slot is then the caller's, and a socket closes soon. */
bool evict_idlest(eviction_list *self, resource wanted);

/* Makes a budget that runs short evict clients. */
void eviction_serve_budget(eviction_list *self, budget *memory);

const char *resource_name(resource which);
