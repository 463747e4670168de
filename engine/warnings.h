/* Adding warnings to a call's result. Private to this folder. */
#pragma once

#include "engine/call.h"

typedef enum warning_kind {
    WARNING_NARROW_RANGE,
    WARNING_SWAPPED_EYES,
    WARNING_REVERSED_RIG,
    WARNING_OUT_OF_RANGE,
    WARNING_MASK_ALLOWS_ALL,
    WARNING_AMBIGUOUS_LENS,
    WARNING_KIND_COUNT
} warning_kind;

/* Appends to `list`: the call's own, or that of one image among many. `part` names the input that
 * it is about, or is NULL. A repeat is dropped, so a plan that starts again may warn again.
 * Python shows each text once, so leave out figures that change from frame to frame. */
__attribute__((format(printf, 6, 7))) status call_warn(const struct call *call, warning **list,
                                                       warning_kind kind, const char *part,
                                                       problem *why, const char *format, ...);
