#include "server/overflow.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/queue.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    EVENTS_AT_ONCE = 256,
    DISCARDED_AT_ONCE = 1 << 16
};

typedef struct guest {
    TAILQ_ENTRY(guest) order;
    nanoseconds deadline;
    int fd;
    bool answered;
} guest;

struct overflow_sockets {
    pthread_mutex_t lock;
    TAILQ_HEAD(, guest) guests; /* oldest first */
    atomic_int count;
    int capacity, epoll;
    nanoseconds timeout;
};

overflow_sockets *overflow_create(int capacity, nanoseconds timeout)
{
    overflow_sockets *self = malloc(sizeof *self);
    if (!self) return NULL;
    *self = (overflow_sockets){.lock = PTHREAD_MUTEX_INITIALIZER,
                               .capacity = capacity,
                               .epoll = epoll_create1(EPOLL_CLOEXEC),
                               .timeout = timeout};
    TAILQ_INIT(&self->guests);
    if (self->epoll >= 0) return self;
    free(self);
    return NULL;
}

int overflow_descriptor(const overflow_sockets *self)
{
    return self->epoll;
}

bool overflow_has_room(const overflow_sockets *self)
{
    return atomic_load(&self->count) < self->capacity;
}

/* Closes `fd` if it fails. */
static bool add(overflow_sockets *self, int fd, bool answered)
{
    guest *entry = malloc(sizeof *entry);
    struct epoll_event wanted = {.events = EPOLLIN, .data.ptr = entry};
    pthread_mutex_lock(&self->lock);
    const bool added = entry && !epoll_ctl(self->epoll, EPOLL_CTL_ADD, fd, &wanted);
    if (added) {
        *entry = (guest){.deadline = clock_now() + self->timeout, .fd = fd, .answered = answered};
        TAILQ_INSERT_TAIL(&self->guests, entry, order);
        atomic_fetch_add(&self->count, 1);
    }
    pthread_mutex_unlock(&self->lock);
    if (added) return true;
    free(entry);
    close(fd);
    return false;
}

void overflow_add(overflow_sockets *self, int fd)
{
    add(self, fd, false);
}

bool overflow_linger(overflow_sockets *self, int fd)
{
    const int copy = overflow_has_room(self) ? fcntl(fd, F_DUPFD_CLOEXEC, 0) : -1;
    return copy >= 0 && add(self, copy, true);
}

/* Returns the guest's socket. Call it with the lock held. */
static int let_out(overflow_sockets *self, guest *entry)
{
    const int fd = entry->fd;
    (void)epoll_ctl(self->epoll, EPOLL_CTL_DEL, fd, NULL);
    TAILQ_REMOVE(&self->guests, entry, order);
    atomic_fetch_sub(&self->count, 1);
    free(entry);
    return fd;
}

/* With MSG_TRUNC, TCP drops the bytes without copying them. */
static bool input_goes_on(int fd)
{
    static char unused[DISCARDED_AT_ONCE];
    const ssize_t bytes = recv(fd, unused, sizeof unused, MSG_TRUNC | MSG_DONTWAIT);
    return bytes > 0 || (bytes < 0 && errno == EAGAIN);
}

static void close_until(overflow_sockets *self, nanoseconds time)
{
    guest *entry = TAILQ_FIRST(&self->guests);
    while (entry && entry->deadline <= time) {
        guest *later = TAILQ_NEXT(entry, order);
        close(let_out(self, entry));
        entry = later;
    }
}

int overflow_serve(overflow_sockets *self, int *arrived, int most)
{
    struct epoll_event events[EVENTS_AT_ONCE];
    const int ready = epoll_wait(self->epoll, events, EVENTS_AT_ONCE, 0);
    int count = 0;
    pthread_mutex_lock(&self->lock);
    for (int i = 0; i < ready; i++) {
        guest *entry = events[i].data.ptr;
        if (!entry->answered && count < most)
            arrived[count++] = let_out(self, entry);
        else if (entry->answered && !input_goes_on(entry->fd))
            close(let_out(self, entry));
    }
    close_until(self, clock_now());
    pthread_mutex_unlock(&self->lock);
    return count;
}

void overflow_destroy(overflow_sockets *self)
{
    if (!self) return;
    close_until(self, NEVER);
    close(self->epoll);
    pthread_mutex_destroy(&self->lock);
    free(self);
}
