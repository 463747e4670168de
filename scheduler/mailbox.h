/* Where ended jobs go back to the thread that submitted them. Any thread may post, without a
 * lock; one thread collects. */
#pragma once

#include "core/clock.h"
#include "scheduler/job.h"

#include <poll.h>

typedef struct mailbox mailbox;

enum {
    MAILBOX_MAX_OTHERS = 3
};

/* Returns NULL without memory or a file descriptor. */
mailbox *mailbox_create(void);

/* Wakes nobody: ring once after posting many. */
void mailbox_post(mailbox *self, struct job *ended);

/* Costs a system call only if the collector sleeps. */
void mailbox_ring(mailbox *self);

/* Sleeps until there is mail, one of `others` is ready, or `until`. It may return early. */
void mailbox_wait(mailbox *self, struct pollfd *others, int count, nanoseconds until);

/* The oldest job not yet collected, or NULL. */
struct job *mailbox_collect(mailbox *self);

/* Accepts NULL. */
void mailbox_destroy(mailbox *self);
