#include "server/head.h"

#include "core/text.h"

#include <stdlib.h>
#include <strings.h>

static bool has_blank(const char *name)
{
    while ((unsigned char)*name > ' ')
        name++;
    return *name;
}

/* Clients also put such things as "utf-8" and "binary" there, which change nothing. */
static bool is_compression(const char *codings)
{
    static const char *const known[] = {"gzip", "x-gzip",   "deflate",   "br",
                                        "zstd", "compress", "x-compress"};
    for (span rest = span_of(codings); rest.size;) {
        const span coding = text_take(&rest, ',');
        for (size_t i = 0; i < ARRAY_LEN(known); i++)
            if (text_is_like(coding, known[i])) return true;
    }
    return false;
}

static enum MHD_Result note_header(void *context, enum MHD_ValueKind kind, const char *name,
                                   const char *value)
{
    (void)kind;
    request_head *head = context;
    if (!value) return MHD_YES;
    if (!strcasecmp(name, MHD_HTTP_HEADER_CONTENT_LENGTH)) {
        head->content_length = strtoull(value, NULL, 10); /* libmicrohttpd has checked it */
        head->length_count++;
    } else if (!strcasecmp(name, MHD_HTTP_HEADER_CONTENT_TYPE)) {
        head->content_type = value;
    } else if (!strcasecmp(name, MHD_HTTP_HEADER_TRANSFER_ENCODING)) {
        head->chunked = !strcasecmp(value, "chunked");
        head->encoding_count++;
    } else if (!strcasecmp(name, MHD_HTTP_HEADER_EXPECT)) {
        head->expects_continue = text_is_like(text_trimmed(span_of(value)), "100-continue");
    } else if (!strcasecmp(name, MHD_HTTP_HEADER_AUTHORIZATION)) {
        head->authorization = value;
    } else if (!strcasecmp(name, "X-Request-Id")) {
        head->request_id = value;
    } else if (!strcasecmp(name, MHD_HTTP_HEADER_CONTENT_ENCODING)) {
        if (is_compression(value)) head->compression = value;
    } else if (!strcasecmp(name, MHD_HTTP_HEADER_ORIGIN)) {
        head->origin = value;
    } else if (!strcasecmp(name, "Access-Control-Request-Method")) {
        head->asks_permission = true;
    } else if (has_blank(name)) {
        head->bad_name = name;
    }
    return MHD_YES;
}

request_head head_read(struct MHD_Connection *handle)
{
    request_head head = {0};
    MHD_get_connection_values(handle, MHD_HEADER_KIND, note_header, &head);
    return head;
}

status head_check_framing(const request_head *head, problem *why)
{
    if (head->bad_name)
        return problem_set(why, STATUS_BAD_REQUEST,
                           "the header name '%.*s' has a blank; put the colon right after the name",
                           QUOTED(span_of(head->bad_name)));
    if (head->length_count + head->encoding_count <= 1 && (!head->encoding_count || head->chunked))
        return STATUS_OK;
    return problem_set(why, STATUS_BAD_REQUEST,
                       "the body's length is unclear; send either one Content-Length or "
                       "Transfer-Encoding: chunked");
}

const char *head_path_of(const char *target)
{
    if (*target == '/') return target;
    const span scheme = {(const uint8_t *)target, strcspn(target, ":")};
    if (!text_is_like(scheme, "http") && !text_is_like(scheme, "https")) return target;
    if (!text_starts_with(span_of(target + scheme.size), "://")) return target;
    const char *path = strchr(target + scheme.size + strlen("://"), '/');
    return path ? path : "/";
}

typedef struct query {
    option_text *parameters;
    int count;
} query;

static enum MHD_Result note_parameter(void *context, enum MHD_ValueKind kind, const char *name,
                                      size_t name_size, const char *value, size_t value_size)
{
    (void)kind;
    query *seen = context;
    if (!name_size && !value_size) return MHD_YES; /* a stray & */
    if (seen->count < MAX_PARAMETERS)
        seen->parameters[seen->count] =
            (option_text){{(const uint8_t *)name, name_size},
                          {(const uint8_t *)(value ? value : ""), value_size}};
    seen->count++;
    return MHD_YES;
}

status head_read_query(struct MHD_Connection *handle, option_text out[MAX_PARAMETERS], int *count,
                       problem *why)
{
    query seen = {out, 0};
    MHD_get_connection_values_n(handle, MHD_GET_ARGUMENT_KIND, note_parameter, &seen);
    *count = seen.count;
    if (seen.count <= MAX_PARAMETERS) return STATUS_OK;
    return problem_set(why, STATUS_BAD_REQUEST,
                       "the query has %d parameters; give each known one at most once", seen.count);
}
