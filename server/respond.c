#include "server/respond.h"

#include "core/text.h"

enum {
    MAX_WARNING_HEADERS = 8, /* so that a reply's head fits a proxy's 4 KiB */
    MAX_HEADERS = 12 + MAX_WARNING_HEADERS,
    TIMING_BYTES = 320,
    DATE_BYTES = 32,
    HEAD_BYTES = 2048,
    UNIX_BUFFER_BYTES = 192 << 10 /* about what a Unix socket holds */
};

typedef struct header_list {
    int count;
    struct {
        const char *name, *value;
    } entries[MAX_HEADERS];
} header_list;

static void add(header_list *list, const char *name, const char *value)
{
    list->entries[list->count].name = name;
    list->entries[list->count++].value = value;
}

static void add_cors_headers(header_list *list, const connection *self)
{
    const char *origin = self->current.allowed_origin;
    if (connection_settings(self)->origins.count) add(list, MHD_HTTP_HEADER_VARY, "Origin");
    if (!origin) return;
    add(list, "Access-Control-Allow-Origin", origin);
    add(list, "Access-Control-Expose-Headers",
        "Cornerd-Warning, Retry-After, Server-Timing, WWW-Authenticate, X-Request-Id");
}

static header_list common_headers(const connection *self, const char *content_type, bool last)
{
    header_list list = {0};
    add(&list, MHD_HTTP_HEADER_CONTENT_TYPE, content_type);
    add(&list, "X-Request-Id", self->current.id);
    add_cors_headers(&list, self);
    if (last || !self->has_slot || atomic_load(&self->group->owner->draining))
        add(&list, MHD_HTTP_HEADER_CONNECTION, "close");
    return list;
}

static header_list failure_headers(const connection *self, bool last)
{
    const request *current = &self->current;
    const status code = current->failure.code;
    header_list list = common_headers(self, "application/problem+json", last);
    add(&list, "X-Content-Type-Options", "nosniff");
    if (code == STATUS_UNAUTHORIZED) add(&list, MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Bearer");
    if (code == STATUS_METHOD)
        add(&list, MHD_HTTP_HEADER_ALLOW, route_makes_jobs(current->route) ? "POST" : "GET, HEAD");
    if (code == STATUS_OVERLOADED || code == STATUS_UNAVAILABLE)
        add(&list, MHD_HTTP_HEADER_RETRY_AFTER, "1");
    return list;
}

static char *write_milliseconds(char *out, nanoseconds time)
{
    char digits[24];
    int count = 0;
    for (int64_t rest = time / 1000; rest || count < 4; rest /= 10)
        digits[count++] = (char)('0' + rest % 10);
    while (count--) {
        *out++ = digits[count];
        if (count == 3) *out++ = '.';
    }
    return out;
}

static void write_timing(const request *current, char out[TIMING_BYTES])
{
    for (int i = 0; i < PHASE_COUNT; i++) {
        out = stpcpy(stpcpy(out, phase_name(i)), ";dur=");
        out = stpcpy(write_milliseconds(out, current->phases[i]), ", ");
    }
    *write_milliseconds(stpcpy(out, "total;dur="), clock_now() - current->started) = '\0';
}

static ssize_t read_reply(void *context, uint64_t position, char *out, size_t room)
{
    connection *self = context;
    const bool was_listed = connection_wake(self);
    if (self->lost_socket) return MHD_CONTENT_READER_END_WITH_ERROR;
    const span rest = span_after(self->current.reply, position);
    const size_t size = min_size(rest.size, room);
    memcpy(out, rest.data, size);
    const nanoseconds now = clock_now();
    connection_credit(self, size, now);
    if (was_listed) connection_list_if_idle(self, now);
    return (ssize_t)size;
}

/* A Unix socket does not count what its client has read, so there a large body goes in pieces. */
static struct MHD_Response *create_response(connection *self, span body,
                                            enum MHD_ResponseMemoryMode mode)
{
    self->current.reply = body;
    if (self->is_tcp || body.size <= UNIX_BUFFER_BYTES || mode != MHD_RESPMEM_PERSISTENT)
        return MHD_create_response_from_buffer(body.size, (void *)body.data, mode);
    return MHD_create_response_from_callback(body.size, UNIX_BUFFER_BYTES, read_reply, self, NULL);
}

/* Without memory for the response, the connection is dropped. */
static enum MHD_Result send_reply(connection *self, status code, const header_list *headers,
                                  span body, enum MHD_ResponseMemoryMode mode)
{
    struct MHD_Response *response = create_response(self, body, mode);
    enum MHD_Result result = response ? MHD_YES : MHD_NO;
    for (int i = 0; result == MHD_YES && i < headers->count; i++)
        result =
            MHD_add_response_header(response, headers->entries[i].name, headers->entries[i].value);
    if (result == MHD_YES)
        result =
            MHD_queue_response(self->handle, (unsigned)outcome_http_status((int)code), response);
    if (response) MHD_destroy_response(response);
    if (result != MHD_YES)
        code = problem_set(&self->current.failure, STATUS_INTERNAL, "no memory to send the reply");
    record_request(self, (int)code);
    connection_enter(self, CONNECTION_REPLYING, clock_now());
    return result;
}

enum MHD_Result respond_ok(connection *self, const char *content_type, span body,
                           enum MHD_ResponseMemoryMode mode)
{
    header_list headers = common_headers(self, content_type, false);
    char timing[TIMING_BYTES];
    char warnings[MAX_WARNING_HEADERS][API_WARNING_BYTES];
    if (self->current.timed) {
        write_timing(&self->current, timing);
        add(&headers, "Server-Timing", timing);
        const warning *next = api_warnings_of(self->current.job);
        for (int i = 0; next && i < MAX_WARNING_HEADERS; i++, next = next->next)
            add(&headers, "Cornerd-Warning", api_warning_line(next, warnings[i]));
    } else {
        add(&headers, "X-Content-Type-Options", "nosniff");
        add(&headers, MHD_HTTP_HEADER_CACHE_CONTROL, "no-cache");
    }
    return send_reply(self, STATUS_OK, &headers, body, mode);
}

enum MHD_Result respond_to_preflight(connection *self)
{
    header_list headers = common_headers(self, "text/plain", false);
    /* Pages add headers of their own, as for tracing, and none can do harm here. */
    const char *asked = MHD_lookup_connection_value(self->handle, MHD_HEADER_KIND,
                                                    "Access-Control-Request-Headers");
    if (asked && *asked && !strpbrk(asked, "\r\n"))
        add(&headers, "Access-Control-Allow-Headers", asked);
    add(&headers, "Access-Control-Allow-Methods", "GET, HEAD, POST");
    add(&headers, "Access-Control-Allow-Private-Network", "true");
    add(&headers, "Access-Control-Max-Age", "7200");
    return send_reply(self, STATUS_OK, &headers, (span){0}, MHD_RESPMEM_PERSISTENT);
}

enum MHD_Result respond_failure(connection *self)
{
    drop_job(&self->current);
    char text[API_PROBLEM_BYTES];
    const span body = {(const uint8_t *)text, api_write_problem(&self->current.failure, text)};
    const header_list headers = failure_headers(self, false);
    return send_reply(self, self->current.failure.code, &headers, body, MHD_RESPMEM_MUST_COPY);
}

void respond_failure_and_hang_up(connection *self)
{
    connection_wake(self);
    drop_job(&self->current);
    char body[API_PROBLEM_BYTES];
    const size_t body_size = api_write_problem(&self->current.failure, body);
    const unsigned code = (unsigned)api_http_status(self->current.failure.code);
    header_list headers = failure_headers(self, true);
    char date[DATE_BYTES];
    struct tm parts;
    (void)strftime(date, sizeof date, "%a, %d %b %Y %T GMT",
                   gmtime_r(&(time_t){time(NULL)}, &parts));
    add(&headers, MHD_HTTP_HEADER_DATE, date);

    char message[HEAD_BYTES + API_PROBLEM_BYTES];
    char *end = message + snprintf(message, HEAD_BYTES, "HTTP/1.1 %u %s\r\nContent-Length: %zu\r\n",
                                   code, MHD_get_reason_phrase_for(code), body_size);
    for (int i = 0; i < headers.count; i++) {
        end = stpcpy(stpcpy(end, headers.entries[i].name), ": ");
        end = stpcpy(stpcpy(end, headers.entries[i].value), "\r\n");
    }
    end = stpcpy(end, "\r\n");
    if (strcmp(self->current.method, MHD_HTTP_METHOD_HEAD) != 0)
        end = mempcpy(end, body, body_size);

    record_request(self, (int)self->current.failure.code);
    connection_give_slot(self);
    (void)send(self->fd, message, (size_t)(end - message), MSG_NOSIGNAL | MSG_DONTWAIT);
    (void)shutdown(self->fd, SHUT_WR);
    connection_enter(self, CONNECTION_CLOSING, clock_now());
}
