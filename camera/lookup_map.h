/* Lookup maps in numpy's .npy format, read in place. */
#pragma once

#include "core/image.h"
#include "core/matrix.h"
#include "core/status.h"

enum {
    MAX_LOOKUP_MAPS = 8
};

/* Each output pixel's source x and y. It points into the file's bytes. */
typedef struct lookup_map {
    const uint8_t *numbers;
    size_t number_size;                      /* a float's or a double's */
    size_t row_step, column_step, axis_step; /* in bytes */
    int width, height;
} lookup_map;

/* Maps in the order in which an image would go through them. */
typedef struct lookup_chain {
    lookup_map maps[MAX_LOOKUP_MAPS];
    int count;
} lookup_chain;

/* Told by the first bytes. */
bool is_lookup_map(span content);

/* Adds a map to the end of `chain`, or gives STATUS_BAD_REQUEST with a detail that names `file`. */
status lookup_chain_add(lookup_chain *chain, const char *file, span content, problem *why);

/* The raw pixel that a point of the last map comes from, or NaN if it falls off a map. */
vec2 lookup_chain_source(const lookup_chain *chain, vec2 point);
