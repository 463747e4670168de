#include "server/connection.h"

#include <stdlib.h>

/* Closing on unread input resets the connection, and the client would lose its answer. */
#define LINGER (5 * SECOND)

static eviction_list *idle_list(const connection *self)
{
    return &self->group->owner->idle;
}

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
    self->next = group->first;
    self->link = &group->first;
    if (self->next) self->next->link = &self->next;
    group->first = self;
    const nanoseconds now = clock_now();
    self->idle_from = now + IDLE_GRACE;
    connection_enter(self, CONNECTION_IDLE, now);
    return self;
}

void connection_close(connection *self)
{
    connection_wake(self);
    connection_give_slot(self);
    if (self->lost_socket) idle_list(self)->closing--;
    *self->link = self->next;
    if (self->next) self->next->link = self->link;
    free(self);
}

static nanoseconds timeout_of(const connection *self)
{
    const settings *chosen = connection_settings(self);
    if (self->state == CONNECTION_CLOSING) return clock_earlier(chosen->client_timeout, LINGER);
    return self->state == CONNECTION_IDLE ? chosen->idle_timeout : chosen->client_timeout;
}

void connection_enter(connection *self, connection_state state, nanoseconds now)
{
    self->state = state;
    self->since = self->polled = now;
    self->deadline =
        state == CONNECTION_WAITING ? job_deadline(self->current.job) : now + timeout_of(self);
    self->group->next_check = clock_earlier(self->group->next_check, self->deadline);
    /* Only a job earns time, and only with a slot. That keeps sockets for probes, and slots for
     * jobs. */
    if (!self->has_slot || !route_makes_jobs(self->current.route)) return;
    const nanoseconds earned = now + (self->current.timed ? IDLE_LEAD : IDLE_GRACE);
    if (earned > self->idle_from) self->idle_from = earned;
}

void connection_take_free_slot(connection *self)
{
    atomic_int *taken = &idle_list(self)->slots_taken;
    if (self->has_slot || self->lost_socket) return;
    for (int seen = *taken; !self->has_slot && seen < connection_settings(self)->max_connections;)
        self->has_slot = atomic_compare_exchange_weak(taken, &seen, seen + 1);
}

status connection_take_slot(connection *self, problem *why)
{
    if (self->has_slot) return STATUS_OK;
    connection_take_free_slot(self);
    if (!self->has_slot && !self->lost_socket)
        self->has_slot = evict_idlest(idle_list(self), RESOURCE_SLOT);
    if (!self->has_slot)
        return problem_set(why, STATUS_OVERLOADED,
                           "the server already has %d busy connections (--max-connections); "
                           "retry shortly",
                           connection_settings(self)->max_connections);
    connection_enter(self, self->state, clock_now());
    return STATUS_OK;
}

bool connection_finds_slots_taken(const connection *self)
{
    return idle_list(self)->slots_taken >= connection_settings(self)->max_connections;
}

void connection_give_slot(connection *self)
{
    if (self->has_slot) idle_list(self)->slots_taken--;
    self->has_slot = false;
}

static nanoseconds extended(nanoseconds moment, double time, nanoseconds latest)
{
    return (double)(latest - moment) > time ? moment + (nanoseconds)time : latest;
}

void connection_credit(connection *self, size_t bytes, nanoseconds now)
{
    const settings *chosen = connection_settings(self);
    const request *current = &self->current;
    const double earned = (double)bytes / (double)chosen->min_transfer_rate * (double)SECOND;
    self->deadline = extended(self->deadline, earned, now + timeout_of(self));
    if (!self->has_slot) return;
    /* The more a client holds, the faster it must be not to count as idle: fast enough to move the
     * whole within --client-timeout. */
    const size_t whole = self->state == CONNECTION_REPLYING
                             ? current->reply.size
                             : max_size(current->declared, current->received);
    const double share = (double)bytes / (double)max_size(whole, 1);
    self->idle_from = extended(
        self->idle_from, fmin(earned, share * (double)chosen->client_timeout), now + IDLE_LEAD);
}

bool connection_is_idle(const connection *self, nanoseconds now)
{
    if (self->state == CONNECTION_DEFERRED || self->state == CONNECTION_WAITING ||
        self->state == CONNECTION_COLLECTED)
        return false;
    return now >= self->idle_from || (!self->has_slot && self->group->owner->backlogged);
}

void connection_list_if_idle(connection *self, nanoseconds now)
{
    if (self->is_listed || self->lost_socket || !connection_is_idle(self, now)) return;
    struct job *job = self->current.job;
    if (job && self->state == CONNECTION_REPLYING) job_drop_steps(job);
    if (job && self->state == CONNECTION_UPLOADING) job_trim_body(job);
    self->listing = (idle_client){.behind_since = self->deadline - timeout_of(self),
                                  .fd = self->fd,
                                  .is_uploading = self->state == CONNECTION_UPLOADING,
                                  .is_replying = self->state == CONNECTION_REPLYING,
                                  .job = job,
                                  .has_slot = self->has_slot};
    self->current.job = NULL;
    self->has_slot = false;
    self->is_listed = true;
    eviction_enlist(idle_list(self), &self->listing);
}

bool connection_wake(connection *self)
{
    if (!self->is_listed) return false;
    eviction_withdraw(idle_list(self), &self->listing);
    request *current = &self->current;
    self->is_listed = false;
    self->has_slot = self->listing.has_slot;
    self->lost_socket = self->listing.lost_socket;
    current->job = self->listing.job;
    current->evicted |= self->listing.is_evicted && self->listing.is_uploading;
    if (current->evicted && current->failure.code == STATUS_OK)
        problem_set(&current->failure, STATUS_OVERLOADED,
                    "the server was full (--max-connections or --host-memory), and this upload had "
                    "stalled or was the slowest; retry shortly");
    return true;
}
