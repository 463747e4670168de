/* What the threads of a running server share. */
#pragma once

#include "server/access.h"
#include "server/eviction.h"
#include "server/request_counts.h"
#include "server/settings.h"

typedef struct service {
    settings settings; /* with nothing left to choose */
    struct engine engine;
    _Atomic(access_list *) access;
    struct loop **loops;     /* settings.http_threads of them */
    request_counts *counts;  /* likewise */
    atomic_bool draining;    /* still serving, but not ready, and keeping no connection alive */
    atomic_bool out_of_time; /* past --drain-timeout */
    atomic_bool backlogged;  /* new connections have spent their grace waiting to be accepted */
    eviction_list idle;
} service;

/* The body of /metrics: a string to free, or NULL without memory. */
char *metrics_write(const service *owner);
