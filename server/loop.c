/* The loop is ours and never lets libmicrohttpd sleep, because its own epoll loop stalls when
 * exactly 128 sockets become ready together. */
#include "server/loop.h"

#include "server/connection.h"
#include "server/sockets.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

enum {
    ARRIVALS_AT_ONCE = 64
};

struct loop {
    connection_group group;
    struct MHD_Daemon *daemon;
    int arrivals[2];       /* a pipe of accepted sockets; its end means that no more come */
    atomic_int on_the_way; /* in that pipe */
    atomic_int open;
    atomic_bool ended;
    pthread_t thread;
    bool started, finishing;
};

static void on_connection(void *context, struct MHD_Connection *handle, void **own,
                          enum MHD_ConnectionNotificationCode event)
{
    loop *self = context;
    if (event == MHD_CONNECTION_NOTIFY_STARTED) {
        atomic_fetch_add(&self->open, 1);
        *own = connection_open(&self->group, handle);
        if (!*own) /* nothing would time it out */
            socket_cut(
                MHD_get_connection_info(handle, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd);
    } else {
        if (*own) connection_close(*own);
        atomic_fetch_sub(&self->open, 1);
    }
}

static void *on_request_line(void *context, const char *target, struct MHD_Connection *handle)
{
    (void)context;
    (void)target;
    connection *own =
        MHD_get_connection_info(handle, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    if (own) exchange_start(own);
    return own;
}

static enum MHD_Result on_request(void *context, struct MHD_Connection *handle, const char *path,
                                  const char *method, const char *version, const char *data,
                                  size_t *size, void **own)
{
    (void)context;
    (void)handle;
    const span piece = {(const uint8_t *)data, *size};
    connection *caller = *own;
    if (!caller) return MHD_NO;
    const enum MHD_Result result = exchange_advance(caller, path, method, version, piece);
    if (caller->state != CONNECTION_DEFERRED) *size = 0;
    return result;
}

static void on_request_end(void *context, struct MHD_Connection *handle, void **own,
                           enum MHD_RequestTerminationCode how)
{
    (void)context;
    (void)handle;
    (void)how;
    if (*own) exchange_end(*own);
}

static void add_connection(loop *self, int fd)
{
    struct sockaddr_storage peer = {0};
    socklen_t size = sizeof peer;
    if (getpeername(fd, (struct sockaddr *)&peer, &size))
        close(fd);
    else /* closes it on failure */
        (void)MHD_add_connection(self->daemon, fd, (struct sockaddr *)&peer, size);
    atomic_fetch_sub(&self->on_the_way, 1);
}

static void take_arrivals(loop *self)
{
    int sockets[ARRIVALS_AT_ONCE];
    const ssize_t bytes = read(self->arrivals[0], sockets, sizeof sockets);
    if (!bytes) self->finishing = true;
    for (ssize_t i = 0; i < bytes / (ssize_t)sizeof(int); i++)
        add_connection(self, sockets[i]);
}

static void resume_answered(loop *self)
{
    for (struct job *ended; (ended = mailbox_collect(self->group.inbox));) {
        connection *waiting = job_tag(ended);
        self->group.awake_until = 0;
        waiting->state = CONNECTION_COLLECTED;
        MHD_resume_connection(waiting->handle);
    }
}

/* A busy loop spends no system call on waiting, but looks for new sockets all the same. */
static void wait_for_events(loop *self, int epoll)
{
    MHD_UNSIGNED_LONG_LONG timeout = 0;
    const bool busy = !STAILQ_EMPTY(&self->group.deferred) ||
                      (MHD_get_timeout(self->daemon, &timeout) == MHD_YES && !timeout);
    struct pollfd watched[] = {{.fd = epoll, .events = POLLIN},
                               {.fd = self->finishing ? -1 : self->arrivals[0], .events = POLLIN}};
    if (!busy && clock_now() < self->group.awake_until)
        sched_yield(); /* the lane may need this core */
    else if (!busy)
        mailbox_wait(self->group.inbox, watched, ARRAY_LEN(watched),
                     self->group.first ? self->group.next_check : NEVER);
    if (watched[1].revents || atomic_load(&self->on_the_way)) take_arrivals(self);
}

static void *run(void *context)
{
    loop *self = context;
    pthread_setname_np(pthread_self(), "http");
    const int epoll = MHD_get_daemon_info(self->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
    while (!self->finishing || atomic_load(&self->open)) {
        wait_for_events(self, epoll);
        resume_answered(self);
        turns_begin_round(&self->group);
        (void)MHD_run(self->daemon);
        if (clock_now() >= self->group.next_check || self->group.owner->backlogged)
            enforce_timeouts(&self->group, self->finishing);
    }
    atomic_store(&self->ended, true);
    return NULL;
}

static struct MHD_Daemon *start_daemon(loop *self, const settings *chosen)
{
    const unsigned flags = MHD_USE_EPOLL | MHD_USE_NO_LISTEN_SOCKET | MHD_ALLOW_SUSPEND_RESUME;
    const unsigned no_limit = INT_MAX; /* the listener keeps ours */
    /* clang-format off */
    return MHD_start_daemon(flags, 0, NULL, NULL, on_request, self,
        MHD_OPTION_NOTIFY_CONNECTION, on_connection, self,
        MHD_OPTION_URI_LOG_CALLBACK, on_request_line, self,
        MHD_OPTION_NOTIFY_COMPLETED, on_request_end, self,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, chosen->connection_memory,
        MHD_OPTION_CONNECTION_LIMIT, no_limit,
        MHD_OPTION_END);
    /* clang-format on */
}

static bool set_up(loop *self)
{
    connection_group *group = &self->group;
    STAILQ_INIT(&group->deferred);
    group->inbox = scheduler_open_mailbox(group->owner->engine.scheduler);
    if (!group->inbox || getrandom(&group->id_prefix, sizeof group->id_prefix, 0) < 0 ||
        pipe2(self->arrivals, O_CLOEXEC | O_NONBLOCK))
        return false;
    self->daemon = start_daemon(self, &group->owner->settings);
    self->started = self->daemon && !pthread_create(&self->thread, NULL, run, self);
    return self->started;
}

status loop_start(service *owner, request_counts *counts, loop **out, problem *why)
{
    loop *self = malloc(sizeof *self);
    if (self) *self = (loop){.group = {.owner = owner, .counts = counts}, .arrivals = {-1, -1}};
    *out = self && set_up(self) ? self : NULL;
    if (*out) return STATUS_OK;
    problem_set(why, STATUS_INTERNAL, "cannot start an HTTP thread: %m%s",
                errno == EMFILE ? "; raise ulimit -n, or lower --http-threads" : "");
    loop_destroy(self);
    return why->code;
}

int loop_load(const loop *self)
{
    return atomic_load(&self->on_the_way) + atomic_load(&self->open);
}

int loops_load(const service *owner)
{
    int total = 0;
    for (int i = 0; i < owner->settings.http_threads; i++)
        total += loop_load(owner->loops[i]);
    return total;
}

void loop_adopt(loop *self, int fd)
{
    atomic_fetch_add(&self->on_the_way, 1);
    if (write(self->arrivals[1], &fd, sizeof fd) > 0) return;
    atomic_fetch_sub(&self->on_the_way, 1);
    close(fd);
}

void loop_finish(loop *self)
{
    if (!self || self->arrivals[1] < 0) return;
    close(self->arrivals[1]);
    self->arrivals[1] = -1;
}

bool loop_try_join(loop *self)
{
    if (!atomic_load(&self->ended)) return false;
    if (self->started) pthread_join(self->thread, NULL);
    self->started = false;
    return true;
}

/* Stopping a daemon with a suspended connection would abort, but by now it has none at all. */
void loop_destroy(loop *self)
{
    if (!self) return;
    loop_finish(self);
    if (self->started) pthread_join(self->thread, NULL);
    if (self->daemon) MHD_stop_daemon(self->daemon);
    if (self->arrivals[0] >= 0) close(self->arrivals[0]);
    free(self);
}
