#include "api/problems.h"

#include "api/api.h"
#include "formats/document_writer.h"

static const struct {
    int http_status;
    const char *type, *title;
} kinds[STATUS_COUNT] = {
    [STATUS_OK] = {200, "about:blank", "OK"},
    [STATUS_BAD_REQUEST] = {400, "urn:cornerd:bad-request", "Bad request"},
    [STATUS_UNAUTHORIZED] = {401, "urn:cornerd:unauthorized", "Unauthorized"},
    [STATUS_NOT_FOUND] = {404, "urn:cornerd:not-found", "Not found"},
    [STATUS_METHOD] = {405, "urn:cornerd:method", "Method not allowed"},
    [STATUS_UPLOAD_TIMEOUT] = {408, "urn:cornerd:upload-timeout", "Upload timed out"},
    [STATUS_TOO_LARGE] = {413, "urn:cornerd:too-large", "Too large"},
    [STATUS_UNSUPPORTED_IMAGE] = {415, "urn:cornerd:unsupported-image", "Unsupported image"},
    [STATUS_DAMAGED_IMAGE] = {422, "urn:cornerd:damaged-image", "Damaged image"},
    [STATUS_SIZE_MISMATCH] = {422, "urn:cornerd:size-mismatch", "Size mismatch"},
    [STATUS_INTERNAL] = {500, "urn:cornerd:internal", "Internal error"},
    [STATUS_OVERLOADED] = {503, "urn:cornerd:overloaded", "Overloaded"},
    [STATUS_UNAVAILABLE] = {503, "urn:cornerd:unavailable", "Unavailable"},
    [STATUS_DEADLINE] = {504, "urn:cornerd:deadline", "Deadline passed"},
    [STATUS_CANCELLED] = {499, "urn:cornerd:cancelled", "Cancelled"}, /* as in nginx */
};

int api_http_status(status code)
{
    return kinds[code].http_status;
}

bool is_transient(status code)
{
    return kinds[code].http_status >= 500;
}

void describe_problem(document *doc, const problem *why)
{
    document_text(doc, "type", kinds[why->code].type);
    document_text(doc, "title", kinds[why->code].title);
    document_integer(doc, "status", kinds[why->code].http_status);
    document_text(doc, "detail", why->detail);
}

_Static_assert(sizeof((problem *)0)->detail *TEXT_BYTE_BOUND + 256 <= API_PROBLEM_BYTES,
               "any detail fits, with every byte escaped");

size_t api_write_problem(const problem *why, char out[API_PROBLEM_BYTES])
{
    document doc;
    document_begin(&doc, FORMAT_JSON, out);
    describe_problem(&doc, why);
    return document_end(&doc);
}

status blame_part(problem *why, const char *part)
{
    if (is_transient(why->code)) return why->code;
    const problem cause = *why;
    return problem_set(why, cause.code, "part '%s': %s", part, cause.detail);
}
