/* Parses a client's JSON with jansson, within limits that are checked first. */
#pragma once

#include "core/allocator.h"
#include "core/image.h"
#include "core/status.h"

#include <jansson.h>

/* Whether a file is meant as JSON rather than as an image. It reads only the first bytes. */
bool looks_like_json(span content);

/* Its value is the depth of the lists that have an entry for each point. */
typedef enum json_shape {
    JSON_LIST = 1,
    JSON_OBJECT_OF_LISTS = 2
} json_shape;

typedef struct json_limits {
    named_limit bytes, points;
} json_limits;

/* UTF-8 that is within the limits. */
typedef struct json_text {
    span bytes;
    size_t tree_bytes; /* the most that parsing it allocates */
} json_text;

/* Refuses what is past a limit in a small part of the time that parsing takes. If it then parses,
 * none of the lists that `shape` means has more entries than the limit on points. */
status json_input_check(span content, json_shape shape, const json_limits *limits, allocator memory,
                        json_text *out, problem *why);

status refuse_many_points(named_limit points, problem *why);

/* The tree, for json_decref(); or NULL, with `why` filled. */
json_t *json_input_parse(json_text text, problem *why);
