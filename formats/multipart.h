/* Reads multipart/form-data (RFC 7578) in place: every part is a view into the body. */
#pragma once

#include "core/image.h"
#include "core/status.h"

enum {
    MAX_BOUNDARY_BYTES = 70 /* RFC 2046 */
};

typedef struct form_part {
    span name, filename, content;
} form_part;

typedef struct multipart_reader {
    span rest;
    bool finished; /* the closing boundary has been read */
    size_t delimiter_size;
    char delimiter[sizeof "\r\n--" + MAX_BOUNDARY_BYTES];
} multipart_reader;

/* Accepts NULL, for a request with no Content-Type. */
bool is_multipart(const char *content_type);

/* Keeps no pointer into `content_type`. */
status multipart_begin(multipart_reader *reader, const char *content_type, problem *why);

status multipart_open(multipart_reader *reader, span body, problem *why);

/* Call it until reader->finished. */
status multipart_next(multipart_reader *reader, form_part *out, problem *why);
