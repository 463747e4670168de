/* One request: admit it, take its body, suspend the connection while its job runs, and answer. */
#include "core/text.h"
#include "server/head.h"
#include "server/respond.h"

#include <inttypes.h>

/* Waking takes a tenth of a lone request's time. Most end within this, so a loop spins first. */
#define LONE_JOB_SPIN MILLISECOND

static void copy_text(char *out, size_t room, const char *text)
{
    *(char *)mempcpy(out, text, strnlen(text, room - 1)) = '\0';
}

/* A client's id goes into a header and the log, so only visible ASCII is taken. */
static bool is_usable_id(const char *text)
{
    size_t size = 0;
    while (text[size] > ' ' && text[size] <= '~')
        size++;
    return size && size < REQUEST_ID_BYTES && !text[size];
}

void exchange_start(connection *self)
{
    connection_group *group = self->group;
    connection_wake(self);
    self->current = (request){.route = ROUTE_UNKNOWN, .started = clock_now()};
    (void)snprintf(self->current.id, sizeof self->current.id, "%016" PRIx64 "%016" PRIx64,
                   group->id_prefix, group->id_count++);
    connection_enter(self, CONNECTION_HEADERS, self->current.started);
}

static status check_route(const request *current, const char *method, problem *why)
{
    if (current->route == ROUTE_UNKNOWN)
        return problem_set(why, STATUS_NOT_FOUND, "there is no route %s; /openapi.yaml lists them",
                           current->path);
    const bool posts = route_makes_jobs(current->route);
    if (posts ? !strcmp(method, MHD_HTTP_METHOD_POST)
              : !strcmp(method, MHD_HTTP_METHOD_GET) || !strcmp(method, MHD_HTTP_METHOD_HEAD))
        return STATUS_OK;
    const bool is_from_page = !strcmp(method, MHD_HTTP_METHOD_OPTIONS) && !current->allowed_origin;
    return problem_set(why, STATUS_METHOD, "%s takes %s, not %s%s", current->path,
                       posts ? "POST" : "GET", current->method,
                       is_from_page ? "; a page from another origin needs --cors-origin" : "");
}

static status begin_job(connection *self, const request_head *head, problem *why)
{
    struct engine *engine = &self->group->owner->engine;
    request *current = &self->current;
    /* With an idle client's slot in sight, it is taken once the body is well under way. */
    if (!self->has_slot && !self->group->owner->idle.holders[RESOURCE_SLOT] &&
        connection_take_slot(self, why))
        return why->code;
    if (head->compression)
        return problem_set(why, STATUS_UNSUPPORTED_IMAGE,
                           "Content-Encoding: %.*s is not supported; send the body uncompressed",
                           QUOTED(span_of(head->compression)));
    option_text parameters[MAX_PARAMETERS];
    api_request asked = {(call_kind)current->route, parameters, 0, head->content_type};
    if (head_read_query(self->handle, parameters, &asked.parameter_count, why) != STATUS_OK ||
        scheduler_has_room(engine->scheduler, why) != STATUS_OK)
        return why->code;
    current->job = job_create(engine->memory, why);
    return current->job ? api_begin(engine, &asked, current->job, why) : why->code;
}

static status admit(connection *self, const request_head *head, const char *method, problem *why)
{
    const request *current = &self->current;
    if (current->route == ROUTE_PREFLIGHT) return STATUS_OK;
    /* The options are as public as openapi.yaml, and the playground needs them to ask for a key. */
    const bool guarded =
        !strncmp(current->path, "/v1/", strlen("/v1/")) && current->route != ROUTE_OPTIONS;
    if (guarded && access_check(atomic_load(&self->group->owner->access), head->authorization,
                                why) != STATUS_OK)
        return why->code;
    if (check_route(current, method, why) != STATUS_OK ||
        engine_check_body_size(&self->group->owner->engine, current->declared, why) != STATUS_OK)
        return why->code;
    return route_makes_jobs(current->route) ? begin_job(self, head, why) : STATUS_OK;
}

static enum MHD_Result take_head(connection *self, const char *path, const char *method,
                                 const char *version)
{
    request *current = &self->current;
    const request_head head = head_read(self->handle);
    if (head.request_id && is_usable_id(head.request_id))
        copy_text(current->id, sizeof current->id, head.request_id);
    copy_text(current->method, sizeof current->method, method);
    copy_text(current->path, sizeof current->path, path);
    const bool is_preflight =
        head.asks_permission && head.origin && !strcmp(method, MHD_HTTP_METHOD_OPTIONS);
    current->allowed_origin = origins_match(&connection_settings(self)->origins, head.origin);
    current->route = is_preflight && current->allowed_origin ? ROUTE_PREFLIGHT : route_find(path);
    current->declared = head.content_length;
    current->takes_interim_replies = strcmp(version, MHD_HTTP_VERSION_1_0) != 0;
    connection_take_free_slot(self);
    connection_enter(self, CONNECTION_UPLOADING, current->started);

    /* An answer to this first call closes the connection, and spares the client its upload. */
    if (head_check_framing(&head, &current->failure) != STATUS_OK) return respond_failure(self);
    problem why;
    if (admit(self, &head, method, &why) == STATUS_OK) return MHD_YES;
    if (head.expects_continue) {
        current->failure = why;
        return respond_failure(self);
    }
    upload_refuse(self, &why);
    return MHD_YES;
}

/* The job may end before the connection is suspended, but only this thread will resume it. */
static enum MHD_Result submit(connection *self)
{
    request *current = &self->current;
    const nanoseconds now = clock_now();
    current->phases[PHASE_UPLOAD] = now - current->started;
    scheduler *jobs = self->group->owner->engine.scheduler;
    const job_recipient recipient = {.inbox = self->group->inbox, .tag = self};
    if (connection_take_slot(self, &current->failure) ||
        scheduler_submit(jobs, current->job, recipient, START_HERE, &current->failure) != STATUS_OK)
        return respond_failure(self);
    self->group->awake_until = scheduler_has_lone_job(jobs) ? now + LONE_JOB_SPIN : 0;
    connection_enter(self, CONNECTION_WAITING, now);
    connection_suspend(self);
    return MHD_YES;
}

static enum MHD_Result answer(connection *self)
{
    request *current = &self->current;
    connection_note_resumed(self);
    if (current->abandoned) return MHD_NO;
    job_times times;
    if (job_conclude(current->job, &times, &current->failure) != STATUS_OK)
        return respond_failure(self);
    current->failure.code = STATUS_OK;
    current->phases[PHASE_PREPARE] = times.plan;
    current->phases[PHASE_QUEUE] = times.queue;
    current->phases[PHASE_DECODE] = times.decode;
    current->phases[PHASE_COMPUTE] = times.compute;
    current->phases[PHASE_REPLY] = times.finish;
    current->timed = true;
    const api_reply reply = api_reply_of(current->job);
    return respond_ok(self, reply.content_type, reply.body, MHD_RESPMEM_PERSISTENT);
}

static enum MHD_Result take_end_of_body(connection *self)
{
    if (self->current.failure.code != STATUS_OK) return respond_failure(self);
    const int route = self->current.route;
    if (route == ROUTE_PREFLIGHT) return respond_to_preflight(self);
    if (route_makes_jobs(route)) return submit(self);
    const bool is_probe = route == ROUTE_HEALTH || route == ROUTE_READY;
    return is_probe || turn_take(self) ? pages_respond(self) : MHD_YES;
}

static enum MHD_Result advance(connection *self, const char *path, const char *method,
                               const char *version, span piece)
{
    switch (self->state) {
    case CONNECTION_HEADERS:
        return take_head(self, head_path_of(path), method, version);
    case CONNECTION_UPLOADING:
        if (!piece.size) return take_end_of_body(self);
        upload_take_piece(self, piece);
        return MHD_YES;
    case CONNECTION_COLLECTED:
        return answer(self);
    case CONNECTION_CLOSING:
        return piece.size ? MHD_YES : MHD_NO;
    default:
        return MHD_YES;
    }
}

enum MHD_Result exchange_advance(connection *self, const char *path, const char *method,
                                 const char *version, span piece)
{
    const bool was_listed = connection_wake(self);
    if (self->state == CONNECTION_DEFERRED) turn_end_waiting(self);
    const enum MHD_Result result = advance(self, path, method, version, piece);
    /* A trickle must not keep a client off the list. */
    if (was_listed && piece.size) connection_list_if_idle(self, clock_now());
    return result;
}

void exchange_end(connection *self)
{
    connection_wake(self);
    /* What libmicrohttpd refuses by itself never gets past its headers. */
    if (self->state != CONNECTION_IDLE && self->state != CONNECTION_HEADERS)
        record_request(self, OUTCOME_ABANDONED);
    drop_job(&self->current);
    const nanoseconds now = clock_now();
    connection_enter(self, CONNECTION_IDLE, now);
    /* Clients that only poll must not keep the slots until the next check. */
    if (connection_finds_slots_taken(self)) connection_list_if_idle(self, now);
}
