/* The trace that each request leaves in the metrics and the log. */
#include "server/connection.h"
#include "server/log.h"

enum {
    LINES_A_SECOND = 10 /* for each HTTP thread: of successes, and again of refusals */
};

static log_level level_of(const request *current, int outcome)
{
    if (outcome == STATUS_INTERNAL) return LEVEL_ERROR;
    if (outcome_http_status(outcome) >= 500) return LEVEL_WARN;
    return outcome != STATUS_OK || route_makes_jobs(current->route) ? LEVEL_INFO : LEVEL_DEBUG;
}

static bool within_quota(log_quota *quota, nanoseconds now)
{
    if (now - quota->renewed >= SECOND) *quota = (log_quota){now, LINES_A_SECOND, quota->skipped};
    if (quota->left) return quota->left--;
    if (quota->skipped < INT_MAX) quota->skipped++;
    return false;
}

static void log_request(connection *self, int outcome, nanoseconds now)
{
    const request *current = &self->current;
    const log_level level = level_of(current, outcome);
    log_quota *quota = outcome == STATUS_OK ? &self->group->successes : &self->group->failures;
    if (!log_enabled(level)) return;
    if (level != LEVEL_ERROR && !log_enabled(LEVEL_DEBUG) && !within_quota(quota, now)) return;

    log_field fields[9] = {
        LOG_TEXT("request_id", current->id),
        LOG_TEXT("method", current->method),
        LOG_TEXT("path", current->path),
        LOG_NUMBER("status", outcome_http_status(outcome)),
        LOG_NUMBER("duration_ms", (double)(now - current->started) / (double)MILLISECOND),
        LOG_NUMBER("body_bytes", current->received),
    };
    log_field *next = &fields[6];
    if (current->failure.code != STATUS_OK) *next++ = LOG_TEXT("detail", current->failure.detail);
    if (quota->skipped) *next = LOG_NUMBER("skipped", quota->skipped);
    quota->skipped = 0;
    log_write(level, "request", fields);
}

void record_request(connection *self, int outcome)
{
    request *current = &self->current;
    if (current->recorded) return;
    current->recorded = true;
    const nanoseconds now = clock_now();
    request_counts *counts = self->group->counts;
    counter_add(&counts->requests[current->route][outcome], 1);
    if (route_makes_jobs(current->route) && (outcome == STATUS_OK || outcome == STATUS_DEADLINE))
        histogram_observe(&counts->durations[current->route], (uint64_t)(now - current->started),
                          TIME_UNIT_NANOSECONDS);
    for (int i = 0; current->timed && i < PHASE_COUNT; i++)
        histogram_observe(&counts->phases[i], (uint64_t)current->phases[i], TIME_UNIT_NANOSECONDS);
    log_request(self, outcome, now);
}
