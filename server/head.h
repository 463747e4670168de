/* What we use of a request's headers and query. It points into libmicrohttpd's buffer. */
#pragma once

#include "api/api.h"

#include <microhttpd.h>

enum {
    MAX_PARAMETERS = 64
};

typedef struct request_head {
    const char *content_type, *authorization, *request_id, *origin; /* each may be NULL */
    const char *compression; /* a Content-Encoding that is one, or NULL */
    const char *bad_name;    /* of a header, or NULL */
    size_t content_length;
    int length_count, encoding_count; /* of Content-Length and Transfer-Encoding headers */
    bool chunked, expects_continue, asks_permission; /* the last is of a browser's preflight */
} request_head;

request_head head_read(struct MHD_Connection *handle);

/* Refuses a body whose end a proxy might see elsewhere, as only newer libmicrohttpds do. */
status head_check_framing(const request_head *head, problem *why);

/* The path of a target, which a client that expects a proxy sends as a whole URL. */
const char *head_path_of(const char *target);

status head_read_query(struct MHD_Connection *handle, option_text out[MAX_PARAMETERS], int *count,
                       problem *why);
