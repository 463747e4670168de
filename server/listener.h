/* The sockets that the server listens on. It hands each connection to the HTTP thread that has the
 * fewest, and makes room by eviction. Only the main thread uses it. */
#pragma once

#include "server/service.h"

enum {
    LISTENER_TCP,
    LISTENER_UNIX,
    LISTENER_SOCKETS
};

typedef struct listener {
    service *owner;
    int sockets[LISTENER_SOCKETS]; /* each may be -1 */
    int most_open;                 /* connections */
    nanoseconds full_since;        /* or NEVER, if it has since accepted all that waited */
} listener;

listener listener_begin(service *owner);

/* Claims the addresses, so that a clash shows at once. Nobody can connect yet. */
status listener_bind(listener *self, problem *why);

/* Fits --max-connections to the files that are left, lets clients in, and logs the addresses. */
status listener_open(listener *self, problem *why);

/* Accepts what waits, up to a bound. Returns 0, or if there was no room, how long to pause. */
nanoseconds listener_accept(listener *self);

/* It may be called twice. */
void listener_close(listener *self);
