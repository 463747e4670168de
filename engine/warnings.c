#include "engine/warnings.h"

#include <stdarg.h>
#include <stdio.h>

static const char *const TYPES[WARNING_KIND_COUNT] = {
    [WARNING_NARROW_RANGE] = "narrow-range",       [WARNING_SWAPPED_EYES] = "swapped-eyes",
    [WARNING_REVERSED_RIG] = "reversed-rig",       [WARNING_OUT_OF_RANGE] = "out-of-range",
    [WARNING_MASK_ALLOWS_ALL] = "mask-allows-all", [WARNING_AMBIGUOUS_LENS] = "ambiguous-lens",
};

status call_warn(const struct call *call, warning **list, warning_kind kind, const char *part,
                 problem *why, const char *format, ...)
{
    warning added = {.type = TYPES[kind]};
    if (part) (void)snprintf(added.detail, sizeof added.detail, "part '%s': ", part);
    const size_t used = strlen(added.detail);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(added.detail + used, sizeof added.detail - used, format, arguments);
    va_end(arguments);

    for (; *list; list = &(*list)->next)
        if ((*list)->type == added.type && strcmp((*list)->detail, added.detail) == 0)
            return STATUS_OK;
    *list = job_alloc(call->job, sizeof added, why);
    if (!*list) return why->code;
    **list = added;
    return STATUS_OK;
}
