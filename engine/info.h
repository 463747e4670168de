/* What an engine says of itself, as JSON. */
#pragma once

#include "engine/engine.h"

#include <jansson.h>

/* These take NULL for a value that there was no memory for, and make NULL of what they cannot
 * complete, so that no member goes missing in silence. */
json_t *engine_info(const struct engine *engine);
void info_add(json_t **object, const char *name, json_t *value);
void info_append(json_t **list, json_t *value);

/* Whole numbers have no point. */
json_t *info_number(double value);

/* Adds each flag of `table` to the info's limits. */
void info_add_limits(json_t **info, const flag *table, const void *settings);

/* Drops `info`, and returns its text for free(). */
char *info_to_text(json_t *info);

static inline const char *decode_path_name(int path)
{
    static const char *const names[] = {"gpu", "host", "handed_back"};
    return names[path];
}
