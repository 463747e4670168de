/* What one HTTP thread counts. Only that thread writes it, so counting costs no contention. */
#pragma once

#include "scheduler/histogram.h"
#include "server/routes.h"

/* The parts of a request's time, which Server-Timing and the metrics call stages. */
typedef enum phase {
    PHASE_UPLOAD,
    PHASE_PREPARE,
    PHASE_QUEUE,
    PHASE_DECODE,
    PHASE_COMPUTE,
    PHASE_REPLY,
    PHASE_COUNT
} phase;

enum {
    /* Beside the values of `status`: the client left before it had an answer. */
    OUTCOME_ABANDONED = STATUS_COUNT,
    OUTCOME_COUNT,
    TIME_UNIT_NANOSECONDS = 62500 /* the first bucket; the fifth ends at one millisecond */
};

typedef struct request_counts {
    _Atomic uint64_t requests[ROUTE_COUNT][OUTCOME_COUNT];
    histogram phases[PHASE_COUNT];
    histogram durations[CALL_KIND_COUNT];
} request_counts;

static inline const char *phase_name(int which)
{
    static const char *const names[] = {"upload", "prepare", "queue", "decode", "compute", "reply"};
    return names[which];
}

static inline int outcome_http_status(int outcome)
{
    if (outcome == STATUS_OK) return 200;
    return outcome == OUTCOME_ABANDONED ? 499 : api_http_status((status)outcome); /* as in nginx */
}
