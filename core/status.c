#include "core/status.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

status problem_set(problem *out, status code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(out->detail, sizeof out->detail, format, arguments);
    va_end(arguments);
    out->code = code;
    return code;
}

status problem_append(problem *out, const char *format, ...)
{
    const size_t used = strlen(out->detail);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(out->detail + used, sizeof out->detail - used, format, arguments);
    va_end(arguments);
    return out->code;
}

status blame_part(problem *why, const char *part)
{
    if (is_transient(why->code)) return why->code;
    const problem cause = *why;
    return problem_set(why, cause.code, "part '%s': %s", part, cause.detail);
}

bool is_transient(status code)
{
    return code == STATUS_INTERNAL || code == STATUS_OVERLOADED || code == STATUS_UNAVAILABLE ||
           code == STATUS_DEADLINE || code == STATUS_CANCELLED;
}

const char *status_name(status code)
{
    static const char *const names[STATUS_COUNT] = {
        [STATUS_OK] = "ok",
        [STATUS_BAD_REQUEST] = "bad-request",
        [STATUS_UNAUTHORIZED] = "unauthorized",
        [STATUS_NOT_FOUND] = "not-found",
        [STATUS_METHOD] = "method",
        [STATUS_UPLOAD_TIMEOUT] = "upload-timeout",
        [STATUS_TOO_LARGE] = "too-large",
        [STATUS_UNSUPPORTED_IMAGE] = "unsupported-image",
        [STATUS_DAMAGED_IMAGE] = "damaged-image",
        [STATUS_SIZE_MISMATCH] = "size-mismatch",
        [STATUS_INTERNAL] = "internal",
        [STATUS_OVERLOADED] = "overloaded",
        [STATUS_UNAVAILABLE] = "unavailable",
        [STATUS_DEADLINE] = "deadline",
        [STATUS_UNREADABLE] = "unreadable",
        [STATUS_CANCELLED] = "cancelled",
    };
    return names[code];
}
