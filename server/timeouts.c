/* The timeouts and checks that libmicrohttpd lacks. Its own timeout counts only silence, and it
 * does not watch a suspended connection at all. */
#include "server/respond.h"
#include "server/sockets.h"

#include <linux/tcp.h>
#include <netinet/in.h>
#include <sys/ioctl.h>

#define CHECK_INTERVAL (50 * MILLISECOND)
/* Between requests a connection holds little, and there may be thousands. */
#define QUIET_POLL_INTERVAL (500 * MILLISECOND)
/* When stopping, an idle client gets this long to finish a request that it may be sending. */
#define PARTING_GRACE (250 * MILLISECOND)

/* A request that passes quickly costs no system call here. */
static bool is_poll_due(connection *self, nanoseconds now, nanoseconds interval)
{
    if (now - self->polled < interval) return false;
    self->polled = now;
    return true;
}

static int hang_up_events(const connection *self)
{
    struct pollfd watched = {.fd = self->fd, .events = POLLRDHUP};
    return poll(&watched, 1, 0) > 0 ? watched.revents : 0;
}

static bool has_unread_input(const connection *self)
{
    int unread = 0;
    return !ioctl(self->fd, FIONREAD, &unread) && unread;
}

/* Over TCP, a client that has left looks like one that has only finished sending, until something
 * is sent to it: a closed socket answers with a reset. HTTP/1.1 clients must skip an interim reply.
 * HTTP/1.0 has none, so there it is an urgent byte, which lies outside the stream. */
static void provoke_reset(const connection *self)
{
    static const char interim[] = "HTTP/1.1 100 Continue\r\n\r\n";
    const int flags = MSG_NOSIGNAL | MSG_DONTWAIT;
    const ssize_t sent = self->current.takes_interim_replies
                             ? send(self->fd, interim, strlen(interim), flags)
                             : send(self->fd, "\n", 1, flags | MSG_OOB);
    if (self->current.takes_interim_replies && sent > 0 && (size_t)sent < strlen(interim))
        socket_cut(self->fd);
}

static void check_waiting(connection *self, nanoseconds now)
{
    static const problem gone = {STATUS_UNAVAILABLE, "the client has left"};
    request *current = &self->current;
    const int events = is_poll_due(self, now, CHECK_INTERVAL) ? hang_up_events(self) : 0;
    if (events & (POLLERR | POLLHUP)) {
        current->abandoned = true;
        job_abort(current->job, &gone);
    } else if (events && self->is_tcp && !current->probed) {
        current->probed = true;
        provoke_reset(self);
    }
    job_enforce_deadline(current->job, now);
}

/* libmicrohttpd misses the end of a stream if it comes together with the last bytes. */
static bool input_has_ended(connection *self, nanoseconds now, nanoseconds interval)
{
    return is_poll_due(self, now, interval) && hang_up_events(self) && !has_unread_input(self);
}

static void end_early(connection *self, const problem *why)
{
    if (self->current.failure.code == STATUS_OK) self->current.failure = *why;
    respond_failure_and_hang_up(self);
}

static void check_receiving(connection *self, nanoseconds now)
{
    static const problem stalled = {STATUS_UPLOAD_TIMEOUT,
                                    "the request stalled or came too slowly; send it again, or "
                                    "raise --client-timeout or lower --min-transfer-rate"};
    if (self->current.evicted)
        respond_failure_and_hang_up(self);
    else if (input_has_ended(self, now, CHECK_INTERVAL))
        socket_cut(self->fd);
    else if (now >= self->deadline)
        end_early(self, &stalled);
}

static void check_replying(connection *self, nanoseconds now)
{
    struct tcp_info about = {0};
    socklen_t size = sizeof about;
    if (self->is_tcp && is_poll_due(self, now, CHECK_INTERVAL) &&
        !getsockopt(self->fd, IPPROTO_TCP, TCP_INFO, &about, &size) &&
        about.tcpi_bytes_acked != self->delivered) {
        connection_wake(self);
        connection_credit(self, about.tcpi_bytes_acked - self->delivered, now);
        self->delivered = about.tcpi_bytes_acked;
    }
    if (now >= self->deadline) socket_reset(self->fd);
}

/* The process is about to exit, so a reply that has begun goes on for as long as it can. */
static void give_up(connection *self)
{
    static const problem late = {STATUS_UNAVAILABLE,
                                 "the server is shutting down, and its --drain-timeout has passed; "
                                 "send the request to another"};
    if (self->state == CONNECTION_WAITING)
        job_abort(self->current.job, &late);
    else if (self->state == CONNECTION_HEADERS || self->state == CONNECTION_UPLOADING)
        end_early(self, &late);
}

static void check_state(connection *self, nanoseconds now, bool stopping)
{
    switch (self->state) {
    case CONNECTION_WAITING:
        check_waiting(self, now);
        break;
    case CONNECTION_HEADERS:
    case CONNECTION_UPLOADING:
        check_receiving(self, now);
        break;
    case CONNECTION_REPLYING:
        check_replying(self, now);
        break;
    case CONNECTION_IDLE:
    case CONNECTION_CLOSING:
        if (stopping) self->deadline = clock_earlier(self->deadline, now + PARTING_GRACE);
        if (now >= self->deadline || input_has_ended(self, now, QUIET_POLL_INTERVAL))
            socket_cut(self->fd);
        break;
    case CONNECTION_DEFERRED:
    case CONNECTION_COLLECTED:
        break;
    }
}

/* A client is not to blame for a delay while the next move is the server's. */
static bool awaits_its_turn(const connection *self)
{
    if (self->state == CONNECTION_REPLYING) return self->since >= self->group->last_check;
    if (self->state == CONNECTION_CLOSING) return false;
    return (self->has_slot || self->state != CONNECTION_UPLOADING) && has_unread_input(self);
}

static void check(connection *self, nanoseconds now, bool stopping)
{
    if (self->is_listed && self->listing.is_evicted) connection_wake(self);
    if (self->group->owner->out_of_time) give_up(self);
    check_state(self, now, stopping);
    if (self->lost_socket)
        socket_cut(self->fd);
    else if (!self->is_listed && connection_is_idle(self, now) && !awaits_its_turn(self))
        connection_list_if_idle(self, now);
}

void enforce_timeouts(connection_group *group, bool stopping)
{
    const nanoseconds now = clock_now();
    group->next_check = now + (group->owner->backlogged ? MILLISECOND : CHECK_INTERVAL);
    for (connection *entry = group->first; entry; entry = entry->next) {
        check(entry, now, stopping);
        if (entry->deadline > now)
            group->next_check = clock_earlier(group->next_check, entry->deadline);
    }
    group->last_check = now;
}
