#include "server/connection.h"

#include <stdlib.h>

/* Surplus connections must turn over quickly, or they would lock out the probes. */
#define SURPLUS_TIMEOUT (2 * SECOND)
/* Closing on unread input resets the connection, and the client would lose its answer. */
#define LINGER (5 * SECOND)

connection *connection_open(connection_group *group, struct MHD_Connection *handle)
{
    connection *self = calloc(1, sizeof *self);
    if (!self) return NULL;
    self->group = group;
    self->handle = handle;
    self->fd = MHD_get_connection_info(handle, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    const union MHD_ConnectionInfo *peer =
        MHD_get_connection_info(handle, MHD_CONNECTION_INFO_CLIENT_ADDRESS);
    self->is_tcp = peer->client_addr->sa_family != AF_UNIX;
    self->surplus = atomic_fetch_add(&group->owner->connections, 1) >=
                    connection_settings(self)->max_connections;
    if (self->surplus) atomic_fetch_sub(&group->owner->connections, 1);
    self->next = group->first;
    self->link = &group->first;
    if (self->next) self->next->link = &self->next;
    group->first = self;
    connection_enter(self, CONNECTION_IDLE, clock_now());
    return self;
}

void connection_close(connection *self)
{
    *self->link = self->next;
    if (self->next) self->next->link = self->link;
    if (!self->surplus) atomic_fetch_sub(&self->group->owner->connections, 1);
    free(self);
}

static nanoseconds timeout_of(const connection *self)
{
    const settings *chosen = connection_settings(self);
    nanoseconds most = chosen->client_timeout;
    if (self->state == CONNECTION_IDLE) most = chosen->idle_timeout;
    if (self->state == CONNECTION_CLOSING) most = clock_earlier(most, LINGER);
    return self->surplus ? clock_earlier(most, SURPLUS_TIMEOUT) : most;
}

void connection_enter(connection *self, connection_state state, nanoseconds now)
{
    self->state = state;
    self->since = now;
    self->deadline =
        state == CONNECTION_WAITING ? job_deadline(self->current.job) : now + timeout_of(self);
    self->group->next_check = clock_earlier(self->group->next_check, self->deadline);
}

void connection_credit(connection *self, size_t bytes, nanoseconds now)
{
    if (self->surplus) return;
    const double seconds = (double)bytes / (double)connection_settings(self)->min_transfer_rate;
    const double earned = fmin(seconds * (double)SECOND, (double)timeout_of(self));
    self->deadline = clock_earlier(self->deadline + (nanoseconds)earned, now + timeout_of(self));
}
