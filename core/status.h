/* Why something failed, in the terms that a client sees. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum status {
    STATUS_OK,
    STATUS_BAD_REQUEST,
    STATUS_UNAUTHORIZED,
    STATUS_NOT_FOUND,
    STATUS_UNREADABLE, /* a path */
    STATUS_METHOD,
    STATUS_UPLOAD_TIMEOUT,
    STATUS_TOO_LARGE,
    STATUS_UNSUPPORTED_IMAGE,
    STATUS_DAMAGED_IMAGE,
    STATUS_SIZE_MISMATCH,
    STATUS_INTERNAL,
    STATUS_OVERLOADED,
    STATUS_UNAVAILABLE,
    STATUS_DEADLINE,
    STATUS_CANCELLED,
    STATUS_COUNT
} status;

typedef struct problem {
    status code;
    char detail[512]; /* cause and remedy; may hold any bytes a client sent, so escape it */
} problem;

/* A bound that the user chose, and what a refusal calls it. */
typedef struct named_limit {
    size_t most;
    const char *name;
} named_limit;

/* Fills `out` and returns `code`, so that a failure is one `return` statement. */
__attribute__((format(printf, 3, 4))) status problem_set(problem *out, status code,
                                                         const char *format, ...);

/* Adds to the detail, as far as it has room, and returns the code. */
__attribute__((format(printf, 2, 3))) status problem_append(problem *out, const char *format, ...);

/* Says which of a call's inputs `why` is about, unless it is transient, and returns its code. */
status blame_part(problem *why, const char *part);

/* Whether the same call may fare otherwise another time. */
bool is_transient(status code);

/* As in "damaged-image". */
const char *status_name(status code);
