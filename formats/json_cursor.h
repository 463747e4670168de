/* Reads JSON where it lies. jansson makes a tree, which for a thousand points takes several times
 * as long as the rest of a request to track them. */
#pragma once

#include "core/image.h"

typedef struct json_cursor {
    const uint8_t *at, *end;
} json_cursor;

/* Each of these skips white space, and then takes one thing. It returns false if that is not next.
 */
bool json_take_mark(json_cursor *self, char mark);
bool json_take_null(json_cursor *self);

/* `out` may be NULL. The thread's locale must be "C". */
bool json_take_number(json_cursor *self, double *out);

/* `out` is what stands between the quotes, whose escapes and encoding are not checked. */
bool json_take_string(json_cursor *self, span *out);

/* Any value of up to 63 levels. `entries` becomes the number of its own, if it has any. After a
 * failure the cursor is of no further use. */
bool json_skip_value(json_cursor *self, size_t *entries);

bool json_is_at_end(json_cursor *self);
