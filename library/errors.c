/* The engine's problems as the library's errors. */
#include "library/library.h"

static const status STATUSES[] = {
    [CORNERD_OK] = STATUS_OK,
    [CORNERD_BAD_REQUEST] = STATUS_BAD_REQUEST,
    [CORNERD_NOT_FOUND] = STATUS_NOT_FOUND,
    [CORNERD_TOO_LARGE] = STATUS_TOO_LARGE,
    [CORNERD_UNSUPPORTED_IMAGE] = STATUS_UNSUPPORTED_IMAGE,
    [CORNERD_DAMAGED_IMAGE] = STATUS_DAMAGED_IMAGE,
    [CORNERD_SIZE_MISMATCH] = STATUS_SIZE_MISMATCH,
    [CORNERD_UNREADABLE] = STATUS_UNREADABLE,
    [CORNERD_DEADLINE] = STATUS_DEADLINE,
    [CORNERD_CANCELLED] = STATUS_CANCELLED,
    [CORNERD_OVERLOADED] = STATUS_OVERLOADED,
    [CORNERD_UNAVAILABLE] = STATUS_UNAVAILABLE,
    [CORNERD_INTERNAL] = STATUS_INTERNAL,
};

const char *cornerd_status_name(cornerd_status code)
{
    return (size_t)code < ARRAY_LEN(STATUSES) ? status_name(STATUSES[code]) : "unknown";
}

_Static_assert(sizeof((cornerd_error *)0)->message == sizeof((problem *)0)->detail,
               "a message is the whole detail");

cornerd_status report_problem(const problem *why, int system_error, cornerd_error *error)
{
    cornerd_status code = CORNERD_INTERNAL;
    for (size_t i = 0; i < ARRAY_LEN(STATUSES); i++)
        if (STATUSES[i] == why->code) code = (cornerd_status)i;
    if (!error) return code;
    error->status = code;
    error->system_error = code == CORNERD_UNREADABLE ? system_error : 0;
    const char *message = code == CORNERD_OK ? "" : why->detail;
    memcpy(error->message, message, strlen(message) + 1);
    return code;
}

status status_of_error(const cornerd_error *error)
{
    return STATUSES[error->status];
}

status refuse_argument(const char *what, problem *why)
{
    return problem_set(why, STATUS_BAD_REQUEST, "%s is NULL", what);
}

status refuse_for_memory(problem *why)
{
    return problem_set(why, STATUS_OVERLOADED, "the system has no memory to give; try again");
}
