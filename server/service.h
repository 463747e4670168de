/* What the threads of a running server share. */
#pragma once

#include "server/access.h"
#include "server/overflow.h"
#include "server/request_counts.h"
#include "server/settings.h"

typedef struct service {
    settings settings; /* with nothing left to choose */
    struct engine engine;
    _Atomic(access_list *) access;
    overflow_sockets *overflow;
    struct loop **loops;     /* settings.http_threads of them */
    request_counts *counts;  /* likewise */
    atomic_bool draining;    /* still serving, but not ready, and keeping no connection alive */
    atomic_bool out_of_time; /* past --drain-timeout */
    atomic_int connections;  /* surplus ones aside */
} service;

/* Accepts what waits on `fd`, up to a bound, and serves the overflow. Returns false if there was no
 * room for a connection, which then waits where it is: try again after a pause. */
bool listener_accept(service *owner, int fd);

/* The body of /metrics: a string to free, or NULL without memory. */
char *metrics_write(const service *owner);
