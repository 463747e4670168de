/* Lists of points, as clients send them. A null point, or a row of NaN, is read as NaN. */
#pragma once

#include "core/features.h"
#include "core/options.h"
#include "formats/json_input.h"

typedef struct point_reader {
    /* For points to describe: rows are x, y and perhaps an angle, and get room for descriptors. If
     * those need sizes, rows are x, y, an angle or null, and a size.
     * NULL for points to track: rows are x and y, and any that is no position counts as null. */
    const options *describing;
    named_limit most;
    allocator memory;
} point_reader;

/* A list of rows, each perhaps in a list of its own as in OpenCV. Or an earlier reply: its
 * `tracked` and then its `added`, or else its `corners`. Where it refuses a text that may
 * not be JSON at all, it clears `is_json`, and json_input_parse() can say more. */
status points_from_json(const point_reader *reader, span text, features *out, bool *is_json,
                        problem *why);

/* Whether it is a .npy or npz file, by its first bytes. */
bool points_are_binary(span content);

/* The same from such a file. */
status points_from_binary(const point_reader *reader, span content, features *out, problem *why);

/* The same from packed rows of 2 to 4 `columns`. */
status points_from_rows(const point_reader *reader, const float *rows, size_t count, int columns,
                        features *out, problem *why);
