#include "scheduler/mailbox.h"

#include "scheduler/job_state.h"

#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

struct mailbox {
    _Atomic(struct job *) posted; /* newest first */
    atomic_bool asleep;
    struct job *sorted; /* the collector's, oldest first */
    int bell;
};

mailbox *mailbox_create(void)
{
    mailbox *self = calloc(1, sizeof *self);
    if (!self) return NULL;
    self->bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (self->bell >= 0) return self;
    free(self);
    return NULL;
}

void mailbox_post(mailbox *self, struct job *ended)
{
    struct job *newest = atomic_load(&self->posted);
    do
        ended->state->next_posted = newest;
    while (!atomic_compare_exchange_weak(&self->posted, &newest, ended));
}

void mailbox_ring(mailbox *self)
{
    if (atomic_load(&self->asleep) && atomic_exchange(&self->asleep, false))
        (void)eventfd_write(self->bell, 1);
}

void mailbox_wait(mailbox *self, struct pollfd *others, int count, nanoseconds until)
{
    struct pollfd all[1 + MAILBOX_MAX_OTHERS] = {{.fd = self->bell, .events = POLLIN}};
    for (int i = 0; i < count; i++)
        all[1 + i] = (struct pollfd){others[i].fd, others[i].events, 0};

    /* Either a poster sees `asleep`, or we see its job. */
    atomic_store(&self->asleep, true);
    if (!self->sorted && !atomic_load(&self->posted))
        (void)poll(all, (nfds_t)count + 1, clock_milliseconds_until(until));
    atomic_store(&self->asleep, false);

    eventfd_t rings;
    if (all[0].revents) (void)eventfd_read(self->bell, &rings);
    for (int i = 0; i < count; i++)
        others[i].revents = all[1 + i].revents;
}

struct job *mailbox_collect(mailbox *self)
{
    if (!self->sorted && atomic_load(&self->posted)) {
        for (struct job *entry = atomic_exchange(&self->posted, NULL); entry;) {
            struct job *older = entry->state->next_posted;
            entry->state->next_posted = self->sorted;
            self->sorted = entry;
            entry = older;
        }
    }
    struct job *oldest = self->sorted;
    if (oldest) self->sorted = oldest->state->next_posted;
    return oldest;
}

void mailbox_destroy(mailbox *self)
{
    if (!self) return;
    close(self->bell);
    free(self);
}
