/* The text of a log line, in each format. */
#pragma once

#include "server/log.h"

enum {
    LOG_LINE_BYTES = 16 << 10
};

/* Each returns the size of the line, which ends with a newline. */
size_t log_line_json(char *out, log_level level, const char *message, const log_field *fields);
size_t log_line_text(char *out, log_level level, const char *message, const log_field *fields);
