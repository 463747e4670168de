/* The timeouts and checks that libmicrohttpd lacks. Its own timeout counts only silence, and it
 * does not watch a suspended connection at all. */
#include "server/respond.h"

#include <linux/tcp.h>
#include <netinet/in.h>
#include <sys/ioctl.h>

#define CHECK_INTERVAL (50 * MILLISECOND)
/* When stopping, an idle client gets this long to finish a request that it may be sending. */
#define PARTING_GRACE (250 * MILLISECOND)

/* libmicrohttpd then sees a hang-up, and closes the connection. */
static void cut(const connection *self)
{
    (void)shutdown(self->fd, SHUT_RDWR);
}

static int hang_up_events(const connection *self, nanoseconds now)
{
    struct pollfd watched = {.fd = self->fd, .events = POLLRDHUP};
    return now - self->since >= CHECK_INTERVAL && poll(&watched, 1, 0) > 0 ? watched.revents : 0;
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
        cut(self);
}

static void check_waiting(connection *self, nanoseconds now)
{
    static const problem gone = {STATUS_UNAVAILABLE, "the client has left"};
    request *current = &self->current;
    const int events = hang_up_events(self, now);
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
static bool input_has_ended(const connection *self, nanoseconds now)
{
    int unread = 0;
    return hang_up_events(self, now) && !ioctl(self->fd, FIONREAD, &unread) && !unread;
}

static void check_receiving(connection *self, nanoseconds now)
{
    if (input_has_ended(self, now)) {
        cut(self);
    } else if (now >= self->deadline) {
        if (self->current.failure.code == STATUS_OK)
            problem_set(&self->current.failure, STATUS_UPLOAD_TIMEOUT,
                        "the request stalled or came too slowly; send it again, or raise "
                        "--client-timeout or lower --min-transfer-rate");
        respond_failure_and_hang_up(self);
    }
}

static void check_replying(connection *self, nanoseconds now)
{
    struct tcp_info about = {0};
    socklen_t size = sizeof about;
    if (now - self->since >= CHECK_INTERVAL &&
        !getsockopt(self->fd, IPPROTO_TCP, TCP_INFO, &about, &size)) {
        connection_credit(self, about.tcpi_bytes_acked - self->delivered, now);
        self->delivered = about.tcpi_bytes_acked;
    }
    if (now >= self->deadline) cut(self);
}

/* The process is about to exit, so a reply that has begun goes on for as long as it can. */
static void give_up(connection *self)
{
    static const problem late = {STATUS_UNAVAILABLE,
                                 "the server is shutting down, and its --drain-timeout has passed; "
                                 "send the request to another"};
    if (self->state == CONNECTION_WAITING) {
        job_abort(self->current.job, &late);
    } else if (self->state == CONNECTION_HEADERS || self->state == CONNECTION_UPLOADING) {
        if (self->current.failure.code == STATUS_OK) self->current.failure = late;
        respond_failure_and_hang_up(self);
    }
}

static void check(connection *self, nanoseconds now, bool stopping)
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
        if (now >= self->deadline) cut(self);
        break;
    case CONNECTION_COLLECTED:
        break;
    }
}

void enforce_timeouts(connection_group *group, bool stopping)
{
    const nanoseconds now = clock_now();
    group->next_check = now + CHECK_INTERVAL;
    for (connection *entry = group->first; entry; entry = entry->next) {
        if (atomic_load(&group->owner->out_of_time)) give_up(entry);
        check(entry, now, stopping);
        if (entry->deadline > now)
            group->next_check = clock_earlier(group->next_check, entry->deadline);
    }
}
