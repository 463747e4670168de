/* Stopping work that nobody will read. A thread says whose work it does, and every loop that can
 * take long asks cancelled(), at least every few milliseconds.
 *
 * A cancelled function returns early and frees what it holds. Its outputs may then be incomplete,
 * though counts and indices stay in bounds. Once true, cancelled() stays true, so whoever uses the
 * outputs asks again first. */
#pragma once

#include "core/clock.h"
#include "core/status.h"

#include <stdatomic.h>
#include <stdbool.h>

typedef struct cancellation {
    _Atomic nanoseconds deadline; /* NEVER for none; it only ever moves earlier */
} cancellation;

/* Safe from any thread. */
static inline void cancellation_trigger(cancellation *self)
{
    atomic_store(&self->deadline, 0);
}

bool cancellation_is_due(const cancellation *self);

/* From now on this thread works for `watched`, or with NULL for nobody who can cancel.
 * Returns what it watched before. */
const cancellation *cancellation_watch(const cancellation *watched);

/* Whether this thread's work is no longer wanted. It takes a few nanoseconds. */
bool cancelled(void);

/* For a function that returns a status: STATUS_CANCELLED if cancelled(), else STATUS_OK. */
status check_cancelled(problem *why);
