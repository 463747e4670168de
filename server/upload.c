/* A request's body: each piece goes into its job, or is discarded once it has been refused. */
#include "codec/decode.h"
#include "server/respond.h"

enum {
    /* A refused body up to this size is read to its end, which keeps the connection usable. */
    MAX_DISCARDED_BYTES = 8 << 20,
    /* An image that is too large is refused after this much, without waiting for the rest. */
    EARLY_PROBE_BYTES = 1 << 20,
    /* An upload may take another's slot only after this much, or at its end. Otherwise a crowd that
     * stalls and reconnects would keep every slot fresh. */
    EARNEST_BYTES = 64 << 10,
    /* One read may hold thousands of tiny chunks, and each is a callback. */
    SMALL_PIECE_BYTES = 256,
    SMALL_PIECES_A_TURN = 64,
    /* A client cannot be evicted while it waits for a turn, so a trickle must not have to. */
    LARGE_PIECE_BYTES = 8 << 10
};

/* Once bodies have taken this long to store, large pieces need turns. It is time that counts, not
 * bytes, because the first touch of the pool's memory costs far more than the copy. */
#define STORING_A_ROUND MILLISECOND
#define LONG_ROUND (50 * MILLISECOND)

void upload_refuse(connection *self, const problem *why)
{
    request *current = &self->current;
    current->failure = *why;
    drop_job(current);
    if (!self->has_slot || why->code == STATUS_TOO_LARGE || current->declared > MAX_DISCARDED_BYTES)
        respond_failure_and_hang_up(self);
}

/* Any other complaint may only mean that the header is not all there, or the body is multipart. */
static status probe_early(const connection *self, problem *why)
{
    const decode_settings wanted = engine_decode_settings(&self->group->owner->engine);
    image_header header;
    const status result = image_probe(self->current.job->body, &wanted, &header, NULL, why);
    return result == STATUS_TOO_LARGE ? result : STATUS_OK;
}

/* The first touch of each reservation makes the kernel clear a huge page. A crowd that announces
 * much and sends little could fill whole seconds with that, so a loop that lags believes less. */
static size_t believed_size(const connection *self, nanoseconds now)
{
    connection_group *group = self->group;
    const request *current = &self->current;
    if (now - group->round_started > LONG_ROUND) group->lagging_until = now + SECOND;
    if (now >= group->lagging_until) return current->declared;
    const size_t likely = 2 * current->received;
    return current->declared ? min_size(current->declared, likely) : likely;
}

static status store(connection *self, span piece, nanoseconds now, problem *why)
{
    const request *current = &self->current;
    if (current->received >= EARNEST_BYTES && connection_take_slot(self, why)) return why->code;
    /* If slow uploads could evict each other, none might ever end. */
    const bool is_late = now - self->idle_from > IDLE_LEAD;
    if (engine_check_body_size(&self->group->owner->engine, current->received, why) != STATUS_OK ||
        (is_late ? job_append_late_body : job_append_body)(
            current->job, piece, believed_size(self, now), why) != STATUS_OK)
        return why->code;
    const bool crossed = current->received >= EARLY_PROBE_BYTES &&
                         current->received - piece.size < EARLY_PROBE_BYTES;
    return crossed ? probe_early(self, why) : STATUS_OK;
}

static bool needs_turn(connection *self, span piece)
{
    if (piece.size < SMALL_PIECE_BYTES) return ++self->current.small_pieces >= SMALL_PIECES_A_TURN;
    return piece.size >= LARGE_PIECE_BYTES && self->group->storing_time > STORING_A_ROUND;
}

void upload_take_piece(connection *self, span piece)
{
    request *current = &self->current;
    if (needs_turn(self, piece)) {
        if (!turn_take(self)) return;
        current->small_pieces = 0;
    }
    current->received += piece.size;
    const nanoseconds now = clock_now();
    connection_credit(self, piece.size, now);
    problem why;
    if (current->job) {
        if (store(self, piece, now, &why) != STATUS_OK) upload_refuse(self, &why);
        self->group->storing_time += clock_now() - now;
    } else if (current->received > MAX_DISCARDED_BYTES) {
        if (current->failure.code == STATUS_OK)
            problem_set(&current->failure, STATUS_BAD_REQUEST, "%s takes no body", current->path);
        respond_failure_and_hang_up(self);
    }
}
