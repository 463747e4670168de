/* A result in a few words, for whoever watches a command that has one input. */
#pragma once

#include "engine/call.h"

typedef struct result_summary {
    char text[128];
} result_summary;

/* Of a call that has concluded well. */
void summarize_result(const struct call *call, result_summary *out);
