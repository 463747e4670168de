/* Why something failed, in the terms that a client sees. */
#pragma once

#include <stddef.h>

typedef enum status {
    STATUS_OK,
    STATUS_BAD_REQUEST,
    STATUS_UNAUTHORIZED,
    STATUS_NOT_FOUND,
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
