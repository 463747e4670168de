/* A connection and its current request. Only the thread of its loop ever touches one, but for what
 * it has handed to the eviction list. */
#pragma once

#include "server/service.h"

#include <microhttpd.h>

enum {
    REQUEST_ID_BYTES = 129,
    LOGGED_PATH_BYTES = 128,
    LOGGED_METHOD_BYTES = 16
};

typedef enum connection_state {
    CONNECTION_IDLE,
    CONNECTION_HEADERS,   /* the request line has come */
    CONNECTION_UPLOADING, /* or discarding the body of a refused request */
    CONNECTION_DEFERRED,  /* suspended in the last, until its turn comes */
    CONNECTION_WAITING,   /* suspended, until its job is collected */
    CONNECTION_COLLECTED,
    CONNECTION_REPLYING,
    CONNECTION_CLOSING /* answered behind libmicrohttpd's back; all input is discarded */
} connection_state;

/* Lets so many log lines a second through, and counts the rest. */
typedef struct log_quota {
    nanoseconds renewed;
    int left, skipped;
} log_quota;

/* What the connections of one loop share. */
typedef struct connection_group {
    service *owner;
    request_counts *counts;
    mailbox *inbox;
    struct connection *first;
    nanoseconds last_check, next_check;
    uint64_t round;
    nanoseconds round_started, lagging_until;
    nanoseconds awake_until;  /* while a lone job is on the device, or 0 */
    int turns_left;           /* in this round */
    nanoseconds storing_time; /* that bodies have taken in this round */
    STAILQ_HEAD(, connection) deferred;
    uint64_t id_prefix, id_count;
    log_quota successes, failures;
} connection_group;

typedef struct request {
    int route;
    const char *allowed_origin; /* or NULL */
    struct job *job;
    problem failure;
    size_t declared, received; /* bytes of the body; `declared` is 0 if unknown */
    int small_pieces;          /* of the body, since it last had a turn */
    span reply;
    nanoseconds started;
    nanoseconds phases[PHASE_COUNT];
    bool timed; /* all of `phases` is known */
    bool takes_interim_replies, probed, abandoned, evicted, recorded;
    char id[REQUEST_ID_BYTES], method[LOGGED_METHOD_BYTES], path[LOGGED_PATH_BYTES];
} request;

typedef struct connection {
    struct connection *next, **link; /* `link` points to the pointer to this one */
    connection_group *group;
    struct MHD_Connection *handle;
    int fd;
    bool is_tcp, has_slot, lost_socket;
    connection_state state;
    nanoseconds since, deadline; /* of the state */
    nanoseconds idle_from;       /* unless its client moves more bytes */
    nanoseconds polled;          /* when the kernel was last asked about it */
    uint64_t delivered;          /* bytes that the client had then acknowledged */
    bool is_listed;              /* its job and its slot are then in `listing` */
    idle_client listing;
    STAILQ_ENTRY(connection) in_line; /* while it is deferred */
    uint64_t turn_round;              /* the last in which it had a turn */
    request current;
} connection;

/* connection.c. Returns NULL without memory. */
connection *connection_open(connection_group *group, struct MHD_Connection *handle);
void connection_close(connection *self);
void connection_enter(connection *self, connection_state state, nanoseconds now);

/* Each does nothing if it has a slot. The second takes an idle client's if none is free. */
void connection_take_free_slot(connection *self);
status connection_take_slot(connection *self, problem *why);

bool connection_finds_slots_taken(const connection *self);
void connection_give_slot(connection *self);

/* Moving bytes earns a client more time, though never more than --client-timeout at once. */
void connection_credit(connection *self, size_t bytes, nanoseconds now);

/* Whether it waits for its client, who has fallen behind. */
bool connection_is_idle(const connection *self, nanoseconds now);

/* If so, it is listed for eviction. Wake it before anything else is done with it. */
void connection_list_if_idle(connection *self, nanoseconds now);

/* Takes back what no eviction has taken, and returns whether it was listed. */
bool connection_wake(connection *self);

/* turns.c. Call the second in the first callback after a suspension. */
void connection_suspend(connection *self);
void connection_note_resumed(connection *self);

/* Whether it may take a costly step now. If not, it is deferred, and its callback is repeated in a
 * later round, which must first call turn_end_waiting(). */
bool turn_take(connection *self);
void turn_end_waiting(connection *self);
void turns_begin_round(connection_group *group);

/* exchange.c: a request's way through libmicrohttpd's callbacks. */
void exchange_start(connection *self);
enum MHD_Result exchange_advance(connection *self, const char *path, const char *method,
                                 const char *version, span piece);
void exchange_end(connection *self);

/* upload.c. A piece is left untaken if the connection is then deferred. */
void upload_take_piece(connection *self, span piece);

/* Frees a refused request's memory at once, and answers now unless its body is worth
 * waiting out. */
void upload_refuse(connection *self, const problem *why);

/* timeouts.c. Enforces every timeout, notices clients that are idle or have left, and sets
 * `next_check`. */
void enforce_timeouts(connection_group *group, bool stopping);

/* record.c. Counts and logs the request, once. `outcome` is a status or OUTCOME_ABANDONED. */
void record_request(connection *self, int outcome);

static inline const settings *connection_settings(const connection *self)
{
    return &self->group->owner->settings;
}

static inline void drop_job(request *current)
{
    job_release(current->job);
    current->job = NULL;
}
