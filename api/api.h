/* Translates a request's query and parts to an engine's call, and its result to a reply.
 * It knows no sockets. Safe from any thread. */
#pragma once

#include "engine/call.h"
#include "formats/document.h"

/* What is known of a request before its body. Each kind of call is the route POST call_path(). */
typedef struct api_request {
    call_kind route;
    const option_text *parameters; /* percent-decoded; one with no `=` has an empty value */
    int parameter_count;
    const char *content_type; /* or NULL */
} api_request;

typedef struct api_reply {
    const char *content_type; /* static */
    span body;
} api_reply;

/* Checks the request, and makes `job` answer it once that has the body and is submitted.
 * It is quick, and keeps no pointer into `source`. */
status api_begin(struct engine *engine, const api_request *source, struct job *job, problem *why);

/* Of a job that has concluded well. It lies in the job's memory. */
api_reply api_reply_of(const struct job *job);

/* Likewise. Those of one image among many are only in the body. */
const warning *api_warnings_of(const struct job *job);

/* replies.c */

/* Adds members of the caller's own ahead of those of a reply in JSON or npz. */
typedef struct api_preface {
    void (*write)(document *doc, const void *context); /* or NULL */
    const void *context;
} api_preface;

status api_write_reply(struct call *call, api_preface preface, api_reply *out, problem *why);

/* problems.c */

enum {
    API_PROBLEM_BYTES = 4096,
    API_WARNING_BYTES = MAX_WARNING_DETAIL_BYTES + 32
};

int api_http_status(status code);

/* Adds the members of an RFC 9457 problem to the open object. */
void problem_write(document *doc, const problem *why);

/* Writes an application/problem+json body and returns its size. It cannot fail. */
size_t api_write_problem(const problem *why, char out[API_PROBLEM_BYTES]);

/* Writes "type: detail" in printable ASCII, for a header or a terminal, and returns `out`. */
const char *api_warning_line(const warning *one, char out[API_WARNING_BYTES]);

/* option_listing.c. The JSON of /v1/options, for free(); NULL without memory. */
char *api_list_options(void);
