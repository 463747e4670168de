#include "server/listener.h"

#include "server/log.h"
#include "server/loop.h"
#include "server/sockets.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    BACKLOG = 65535, /* the kernel lowers it to net.core.somaxconn */
    ACCEPTS_AT_ONCE = 256,
    URL_BYTES = 320,
    LEAST_CONNECTIONS = 8
};

/* Short, because a probe may wait behind thousands, for which room comes a few at a time. */
#define PAUSE_FOR_CLOSING (MILLISECOND / 10)
#define PAUSE_FOR_IDLENESS (2 * MILLISECOND)

listener listener_begin(service *owner)
{
    return (listener){.owner = owner, .sockets = {-1, -1}, .full_since = NEVER};
}

status listener_bind(listener *self, problem *why)
{
    const settings *given = &self->owner->settings;
    if (given->uses_tcp) {
        self->sockets[LISTENER_TCP] = socket_bind(given->host, given->port, why);
        if (self->sockets[LISTENER_TCP] < 0) return why->code;
    }
    if (!given->socket) return STATUS_OK;
    self->sockets[LISTENER_UNIX] = socket_bind_path(given->socket, why);
    return self->sockets[LISTENER_UNIX] < 0 ? why->code : STATUS_OK;
}

static status fit_file_limit(listener *self, problem *why)
{
    settings *chosen = &self->owner->settings;
    /* Each thread may be reading a calibration, and the main one the tokens. */
    const int unused = count_unused_files();
    const int files =
        unused - min_int(chosen->engine.threads + chosen->http_threads + 1, unused / 8);
    if (files < LEAST_CONNECTIONS)
        return problem_set(why, STATUS_UNAVAILABLE,
                           "the limit on open files leaves only %d for connections; raise it with "
                           "ulimit -n, or lower --http-threads",
                           files);
    const int spare = min_int(SPARE_CONNECTIONS, files / 2);
    if (chosen->max_connections > files - spare) {
        chosen->max_connections = files - spare;
        LOG(LEVEL_WARN, "the limit on open files lowers --max-connections",
            LOG_NUMBER("max_connections", chosen->max_connections));
    }
    self->most_open = chosen->max_connections + spare;
    return STATUS_OK;
}

static void announce(const struct engine *engine, const char *url, log_field place)
{
    char sentence[URL_BYTES + 64];
    (void)snprintf(sentence, sizeof sentence, "cornerd " CORNERD_VERSION " is listening on %s",
                   url);
    const log_field kind = LOG_TEXT("backend", engine_backend_name(engine));
    const log_field device = LOG_TEXT("device", engine_device_name(engine));
    if (log_is_text())
        LOG(LEVEL_INFO, sentence, kind, device);
    else
        LOG(LEVEL_INFO, "listening", LOG_TEXT("url", url), place,
            LOG_TEXT("version", CORNERD_VERSION), kind, device);
}

status listener_open(listener *self, problem *why)
{
    const settings *given = &self->owner->settings;
    if (fit_file_limit(self, why) != STATUS_OK) return why->code;
    if (given->socket && listen(self->sockets[LISTENER_UNIX], BACKLOG))
        return problem_set(why, STATUS_UNAVAILABLE, "cannot listen on %s: %m", given->socket);
    if (given->uses_tcp && listen(self->sockets[LISTENER_TCP], BACKLOG))
        return problem_set(why, STATUS_UNAVAILABLE, "cannot listen on port %d: %m", given->port);
    char url[URL_BYTES];
    if (given->uses_tcp) {
        const int port = socket_port(self->sockets[LISTENER_TCP]);
        (void)snprintf(url, sizeof url,
                       strchr(given->host, ':') ? "http://[%s]:%d/" : "http://%s:%d/", given->host,
                       port);
        announce(&self->owner->engine, url, LOG_NUMBER("port", port));
    }
    if (given->socket) {
        (void)snprintf(url, sizeof url, "unix:%s", given->socket);
        announce(&self->owner->engine, url, LOG_TEXT("socket", given->socket));
    }
    log_flush(); /* whoever gets an answer can then find the address in the log */
    return STATUS_OK;
}

static void hand_over(const service *owner, int client)
{
    loop *best = owner->loops[0];
    for (int i = 1; i < owner->settings.http_threads; i++)
        if (loop_load(owner->loops[i]) < loop_load(best)) best = owner->loops[i];
    loop_adopt(best, client);
}

/* Returns 0 if it took a connection, and otherwise an errno value. */
static int accept_one(const listener *self, int fd)
{
    if (fd < 0) return EAGAIN;
    if (loops_load(self->owner) >= self->most_open) return EBUSY;
    const int client = accept4(fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (client < 0) return errno == ECONNABORTED ? 0 : errno;
    hand_over(self->owner, client);
    return 0;
}

/* The sockets take turns. Returns EAGAIN if nothing waits on either, or what else stopped it. */
static int accept_waiting(const listener *self)
{
    int outcome = 0;
    bool is_empty[LISTENER_SOCKETS] = {false};
    for (int turn = 0; turn < ACCEPTS_AT_ONCE && !outcome; turn++) {
        const int which = turn % LISTENER_SOCKETS;
        if (!is_empty[which]) outcome = accept_one(self, self->sockets[which]);
        is_empty[which] |= outcome == EAGAIN;
        if (outcome == EAGAIN && !is_empty[!which]) outcome = 0;
    }
    return outcome;
}

static void evict_down_to(service *owner, int most)
{
    int excess = loops_load(owner) - owner->idle.closing - most;
    while (excess > 0 && evict_idlest(&owner->idle, RESOURCE_SOCKET))
        excess--;
}

nanoseconds listener_accept(listener *self)
{
    service *owner = self->owner;
    const int outcome = accept_waiting(self);
    const bool is_full = outcome && outcome != EAGAIN;
    const nanoseconds now = clock_now();
    if (outcome) self->full_since = is_full ? clock_earlier(self->full_since, now) : NEVER;
    const bool backlogged = self->full_since < now - IDLE_GRACE;
    if (backlogged != owner->backlogged) owner->backlogged = backlogged;

    /* Half of the spare sockets are kept free, so that a newcomer need not wait for a close. If the
     * system has refused one, what is open now is all that there can be. */
    const int headroom = (self->most_open - owner->settings.max_connections) / 2;
    const int open = loops_load(owner);
    evict_down_to(owner, is_full && outcome != EBUSY ? max_int(open - headroom, open / 2)
                                                     : self->most_open - headroom);
    if (!is_full) return 0;
    return backlogged || owner->idle.closing ? PAUSE_FOR_CLOSING : PAUSE_FOR_IDLENESS;
}

void listener_close(listener *self)
{
    for (int i = 0; i < LISTENER_SOCKETS; i++) {
        if (self->sockets[i] < 0) continue;
        close(self->sockets[i]);
        self->sockets[i] = -1;
        if (i == LISTENER_UNIX) socket_remove_stale(self->owner->settings.socket);
    }
}
