/* Errors as RFC 9457 problem details, and warnings as lines of text. */
#include "api/api.h"
#include "formats/document_writer.h"

#include <stdio.h>

/* Statuses that share a number are neighbours. */
static const struct {
    int http_status;
    const char *title;
} kinds[STATUS_COUNT] = {
    [STATUS_OK] = {200, "OK"},
    [STATUS_BAD_REQUEST] = {400, "Bad request"},
    [STATUS_UNAUTHORIZED] = {401, "Unauthorized"},
    [STATUS_NOT_FOUND] = {404, "Not found"},
    [STATUS_UNREADABLE] = {404, "Unreadable"},
    [STATUS_METHOD] = {405, "Method not allowed"},
    [STATUS_UPLOAD_TIMEOUT] = {408, "Upload timed out"},
    [STATUS_TOO_LARGE] = {413, "Too large"},
    [STATUS_UNSUPPORTED_IMAGE] = {415, "Unsupported image"},
    [STATUS_DAMAGED_IMAGE] = {422, "Damaged image"},
    [STATUS_SIZE_MISMATCH] = {422, "Size mismatch"},
    [STATUS_INTERNAL] = {500, "Internal error"},
    [STATUS_OVERLOADED] = {503, "Overloaded"},
    [STATUS_UNAVAILABLE] = {503, "Unavailable"},
    [STATUS_DEADLINE] = {504, "Deadline passed"},
    [STATUS_CANCELLED] = {499, "Cancelled"}, /* as in nginx */
};

int api_http_status(status code)
{
    return kinds[code].http_status;
}

void problem_write(document *doc, const problem *why)
{
    char type[64];
    (void)snprintf(type, sizeof type, "urn:cornerd:%s", status_name(why->code));
    document_text(doc, "type", type);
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
    problem_write(&doc, why);
    return document_end(&doc);
}

const char *api_warning_line(const warning *one, char out[API_WARNING_BYTES])
{
    (void)snprintf(out, API_WARNING_BYTES, "%s: %s", one->type, one->detail);
    for (char *at = out; *at; at++)
        if (*at < ' ' || *at > '~') *at = '?';
    return out;
}
