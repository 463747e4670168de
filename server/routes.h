/* The paths that the server answers. */
#pragma once

#include "api/api.h"

/* These follow the values of call_kind. */
enum {
    ROUTE_HEALTH = CALL_KIND_COUNT,
    ROUTE_READY,
    ROUTE_INFO,
    ROUTE_OPTIONS,
    ROUTE_METRICS,
    ROUTE_PAGE,      /* any embedded file */
    ROUTE_PREFLIGHT, /* a browser's question before it calls any of them */
    ROUTE_UNKNOWN,
    ROUTE_COUNT
};

int route_find(const char *path);

/* A route's path, or a word for those that have many. */
const char *route_label(int route);

static inline bool route_makes_jobs(int route)
{
    return route < CALL_KIND_COUNT;
}

typedef struct embedded_file {
    const char *content_type;
    span body;
    bool is_converted; /* `body` is YAML, to be sent as JSON */
} embedded_file;

/* embedded.c. Finds a file by its path: /openapi.yaml, / and whatever that loads. */
bool embedded_file_find(const char *path, embedded_file *out);
