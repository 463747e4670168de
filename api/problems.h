/* Errors as RFC 9457 problem details. */
#pragma once

#include "core/status.h"
#include "formats/document.h"

/* Adds the members of a problem to the open object. */
void describe_problem(document *doc, const problem *why);

/* Says which part of the request `why` is about, and returns its code. */
status blame_part(problem *why, const char *part);

/* Whether the same request may fare otherwise another time. */
bool is_transient(status code);
