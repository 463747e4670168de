/* The routes that make no job: probes, /v1/info, /v1/options, /metrics and embedded files. */
#include "engine/info.h"
#include "server/respond.h"
#include "server/yaml_to_json.h"

#include <pthread.h>
#include <stdlib.h>

/* Overload fails neither probe: a restart would not cure it, and leaving would overload
 * the rest. */
static enum MHD_Result respond_to_probe(connection *self)
{
    static const char fine[] = "ok\n";
    const service *owner = self->group->owner;
    const problem *fault = scheduler_fault(owner->engine.scheduler);
    if (fault)
        self->current.failure = *fault;
    else if (self->current.route == ROUTE_READY && atomic_load(&owner->draining))
        problem_set(&self->current.failure, STATUS_UNAVAILABLE,
                    "the server is shutting down; send new requests to another");
    else
        return respond_ok(self, "text/plain; charset=utf-8",
                          (span){(const uint8_t *)fine, strlen(fine)}, MHD_RESPMEM_PERSISTENT);
    return respond_failure(self);
}

static enum MHD_Result respond_out_of_memory(connection *self)
{
    problem_set(&self->current.failure, STATUS_OVERLOADED, "out of memory; retry shortly");
    return respond_failure(self);
}

/* Frees `text`, which is NULL if there was no memory for it. */
static enum MHD_Result respond_with_text(connection *self, const char *content_type, char *text)
{
    if (!text) return respond_out_of_memory(self);
    const span body = {(const uint8_t *)text, strlen(text)};
    const enum MHD_Result result = respond_ok(self, content_type, body, MHD_RESPMEM_MUST_COPY);
    free(text);
    return result;
}

static char *write_info(const service *owner)
{
    json_t *info = engine_info(&owner->engine);
    info_add(&info, "http_threads", json_integer(owner->settings.http_threads));
    info_add_limits(&info, SERVER_LIMITS, &owner->settings);
    return info_to_text(info);
}

/* The conversion is kept, as it holds up an HTTP thread. */
static const char *specification_as_json(span yaml)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static char *kept;
    pthread_mutex_lock(&lock);
    if (!kept) kept = info_to_text(yaml_to_json(yaml));
    const char *text = kept;
    pthread_mutex_unlock(&lock);
    return text;
}

static enum MHD_Result respond_with_file(connection *self, embedded_file file)
{
    if (file.is_converted) {
        const char *text = specification_as_json(file.body);
        if (!text) return respond_out_of_memory(self);
        file.body = (span){(const uint8_t *)text, strlen(text)};
    }
    return respond_ok(self, file.content_type, file.body, MHD_RESPMEM_PERSISTENT);
}

enum MHD_Result pages_respond(connection *self)
{
    const service *owner = self->group->owner;
    const int route = self->current.route;
    if (route == ROUTE_INFO) return respond_with_text(self, "application/json", write_info(owner));
    if (route == ROUTE_OPTIONS)
        return respond_with_text(self, "application/json", api_list_options());
    if (route == ROUTE_METRICS)
        return respond_with_text(self, "text/plain; version=0.0.4; charset=utf-8",
                                 metrics_write(owner));
    embedded_file page;
    if (route == ROUTE_PAGE && embedded_file_find(self->current.path, &page))
        return respond_with_file(self, page);
    return respond_to_probe(self);
}
