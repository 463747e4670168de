/* How fast a queue that stays backed up is moving, from which follows a newcomer's wait. */
#pragma once

#include "core/clock.h"

/* A shorter backlog is a burst, and says little. */
#define RATE_LEAST_SPAN (2 * SECOND)
#define RATE_MOST_SPAN (8 * SECOND)

/* All zero while the queue is empty. */
typedef struct service_rate {
    nanoseconds since;
    int64_t taken;
} service_rate;

/* Call it after each change to the queue. Returns the time an item, or 0 if that is not known. */
static inline nanoseconds service_rate_update(service_rate *self, int taken, int depth,
                                              nanoseconds now)
{
    if (!depth || !self->since) {
        *self = (service_rate){.since = depth ? now : 0};
        return 0;
    }
    self->taken += taken;
    const nanoseconds elapsed = now - self->since;
    const nanoseconds each = elapsed / (self->taken + 1);
    if (elapsed > RATE_MOST_SPAN) /* the older half is forgotten */
        *self = (service_rate){now - elapsed / 2, self->taken / 2};
    return elapsed < RATE_LEAST_SPAN ? 0 : each;
}
