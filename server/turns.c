/* A loop serves each ready connection once in a round, and a probe needs a few rounds. So a round
 * takes only a few costly steps: those that cost the loop far more than they cost a client, and
 * uploads once they have had their share of its time. */
#include "server/connection.h"

enum {
    TURNS_A_ROUND = 16,
    TURNS_WHEN_BACKLOGGED = 4, /* a probe may be among the connections that wait to be accepted */
    SECONDS_A_DAY = 24 * 60 * 60
};

/* Before 1.0.10, libmicrohttpd reads most resumed connections before it asks for their answers, and
 * closes those whose clients have finished sending. It asks first if they have a timeout of their
 * own, so a suspended connection gets one that never passes. */
void connection_suspend(connection *self)
{
    (void)MHD_set_connection_option(self->handle, MHD_CONNECTION_OPTION_TIMEOUT,
                                    (unsigned)SECONDS_A_DAY);
    MHD_suspend_connection(self->handle);
}

void connection_note_resumed(connection *self)
{
    (void)MHD_set_connection_option(self->handle, MHD_CONNECTION_OPTION_TIMEOUT, 0U);
}

bool turn_take(connection *self)
{
    connection_group *group = self->group;
    /* Those with no slot are few, and their sockets must stay open to eviction. */
    if (self->turn_round == group->round || !self->has_slot) return true;
    if (group->turns_left) {
        group->turns_left--;
        self->turn_round = group->round;
        return true;
    }
    self->state = CONNECTION_DEFERRED;
    self->since = clock_now();
    STAILQ_INSERT_TAIL(&group->deferred, self, in_line);
    connection_suspend(self);
    return false;
}

/* The wait neither counts against a client nor forgives its earlier delays. */
void turn_end_waiting(connection *self)
{
    connection_note_resumed(self);
    const nanoseconds waited = clock_now() - self->since;
    self->state = CONNECTION_UPLOADING;
    self->deadline += waited;
    self->idle_from += waited;
}

void turns_begin_round(connection_group *group)
{
    group->round++;
    group->storing_time = 0;
    group->round_started = clock_now();
    group->turns_left = group->owner->backlogged ? TURNS_WHEN_BACKLOGGED : TURNS_A_ROUND;
    for (; group->turns_left && !STAILQ_EMPTY(&group->deferred); group->turns_left--) {
        connection *first = STAILQ_FIRST(&group->deferred);
        STAILQ_REMOVE_HEAD(&group->deferred, in_line);
        first->turn_round = group->round;
        MHD_resume_connection(first->handle);
    }
}
