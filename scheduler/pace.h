/* How fast a queue that stays backed up is moving, and so how long a newcomer would wait. */
#pragma once

#include "core/clock.h"

/* A shorter backlog is a burst, and says little. */
#define PACE_LEAST_SPAN (2 * SECOND)
#define PACE_MOST_SPAN (8 * SECOND)

/* All zero while the queue is empty. */
typedef struct pace {
    nanoseconds since;
    int64_t taken;
} pace;

/* Call it after each change to the queue. Returns the expected wait, or 0 if that is not known. */
static inline nanoseconds pace_update(pace *self, int taken, int depth, nanoseconds now)
{
    if (!depth || !self->since) {
        *self = (pace){.since = depth ? now : 0};
        return 0;
    }
    self->taken += taken;
    const nanoseconds elapsed = now - self->since;
    const nanoseconds each = elapsed / (self->taken + 1);
    if (elapsed > PACE_MOST_SPAN) *self = (pace){now - elapsed / 2, self->taken / 2}; /* forgets */
    return elapsed < PACE_LEAST_SPAN ? 0 : each * depth;
}
