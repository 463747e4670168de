/* From a request's query and body to the options and inputs of a call. */
#include "api/api.h"

#include "core/text.h"
#include "formats/multipart.h"

enum {
    /* Even finding the parts, or the headers, in more than this holds up other connections. */
    MOST_QUICK_FORM_BYTES = 1 << 20,
    MOST_QUICK_BODY_BYTES = 4 << 20
};

/* The input that a body which is not multipart stands for, on the routes that take one. */
static const char *const BARE_INPUTS[CALL_KIND_COUNT] = {[CALL_FEATURES] = "image",
                                                         [CALL_IMAGE] = "image",
                                                         [CALL_DENSE] = "image",
                                                         [CALL_CAMERA] = "camera"};

typedef struct request_state {
    bool is_multipart;
    multipart_reader reader;
    api_reply reply;
} request_state;

static status gather_parts(struct call *call, multipart_reader reader, problem *why)
{
    if (multipart_open(&reader, call->job->body, why)) return why->code;
    while (!reader.finished) {
        form_part part;
        if (multipart_next(&reader, &part, why) ||
            call_add_input(call,
                           (call_input){part.name, part.filename, INPUT_FILE, .file = part.content},
                           why))
            return why->code;
    }
    return STATUS_OK;
}

static status gather(struct call *call, problem *why)
{
    const request_state *state = call->client_state;
    const span body = call->job->body;
    if (!call->on_worker &&
        body.size > (state->is_multipart ? MOST_QUICK_FORM_BYTES : MOST_QUICK_BODY_BYTES))
        return call_needs_worker(call, why);
    if (body.size == 0 && call_may_lack_inputs(call->kind)) return STATUS_OK;
    if (body.size == 0)
        return problem_set(why, STATUS_BAD_REQUEST, "the body is empty; send %s",
                           call_usage(call->kind));
    if (state->is_multipart) return gather_parts(call, state->reader, why);
    const call_input bare = {span_of(BARE_INPUTS[call->kind]), .kind = INPUT_FILE, .file = body};
    return call_add_input(call, bare, why);
}

static status deliver(struct call *call, problem *why)
{
    return api_write_reply(call, (api_preface){0}, &((request_state *)call->client_state)->reply,
                           why);
}

static status begin_body(request_state *state, const api_request *source, problem *why)
{
    *state = (request_state){.is_multipart = is_multipart(source->content_type)};
    if (state->is_multipart) return multipart_begin(&state->reader, source->content_type, why);
    if (BARE_INPUTS[source->route]) return STATUS_OK;
    const bool is_plain_form =
        source->content_type && strcasestr(source->content_type, "x-www-form-urlencoded");
    return problem_set(why, STATUS_BAD_REQUEST,
                       "%s takes multipart/form-data, as curl -F sends it%s; send %s",
                       call_path(source->route), is_plain_form ? ", not a URL-encoded form" : "",
                       call_usage(source->route));
}

status api_begin(struct engine *engine, const api_request *source, struct job *job, problem *why)
{
    static const call_client client = {gather, deliver};
    options settings;
    request_state *state = job_alloc(job, sizeof *state, why);
    if (!state ||
        options_read(&settings, source->route, call_path(source->route), source->parameters,
                     source->parameter_count, why) ||
        begin_body(state, source, why))
        return why->code;
    struct call *call = call_create(engine, job, source->route, &settings, &client, why);
    if (!call) return why->code;
    call->client_state = state;
    call->takes_text = settings.format == FORMAT_JSON;
    return STATUS_OK;
}

api_reply api_reply_of(const struct job *job)
{
    const struct call *call = job->context;
    return ((const request_state *)call->client_state)->reply;
}

const warning *api_warnings_of(const struct job *job)
{
    return ((const struct call *)job->context)->warnings;
}
