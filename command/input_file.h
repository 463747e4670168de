/* The files that a command reads. */
#pragma once

#include "formats/json_input.h"

typedef struct input_file {
    const char *role; /* the call's name for it */
    const char *path; /* "-" is standard input */
    span content;     /* its data is NULL until it is read */
    image decoded;    /* grey; if it has pixels, the engine gets these in place of the content */
} input_file;

/* What messages call it. */
const char *input_label(const input_file *file);

/* Each of the next three leaves a file alone that has been read, and refuses one of more than
 * `most` bytes. */

/* For a regular file; safe from any thread. */
status input_read(input_file *file, size_t most, allocator memory, problem *why);

/* For any file, a pipe too. Its content lasts until the program ends. */
status input_read_to_arena(input_file *file, size_t most, problem *why);

/* For a regular file, which then takes no memory that the system could not take back. */
status input_map(input_file *file, size_t most, problem *why);

bool is_standard_stream(const char *path);
bool is_folder(const char *path);
bool path_exists(const char *path);

/* What follows the last slash. */
const char *base_name(const char *path);

/* The dot and what follows it, or the path's end if it has no extension. */
const char *extension_of(const char *path);
