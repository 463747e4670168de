#include "core/cancel.h"

#include <stddef.h>

static _Thread_local const cancellation *current;

/* The coarse clock is cheap and only lags, so no deadline comes early. */
bool cancellation_is_due(const cancellation *self)
{
    const nanoseconds deadline = atomic_load_explicit(&self->deadline, memory_order_relaxed);
    return deadline != NEVER && clock_read(CLOCK_MONOTONIC_COARSE) >= deadline;
}

const cancellation *cancellation_watch(const cancellation *watched)
{
    const cancellation *before = current;
    current = watched;
    return before;
}

bool cancelled(void)
{
    return current && cancellation_is_due(current);
}

status check_cancelled(problem *why)
{
    return cancelled() ? problem_set(why, STATUS_CANCELLED, "the call was cancelled") : STATUS_OK;
}
