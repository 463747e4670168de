/* Which web pages a browser lets call the server: cross-origin resource sharing. */
#pragma once

#include "core/status.h"

enum {
    MAX_ORIGINS = 16,
    MAX_ORIGIN_BYTES = 288
};

/* With no origins, no reply has a header for CORS. */
typedef struct origin_list {
    int count;
    char origins[MAX_ORIGINS][MAX_ORIGIN_BYTES]; /* as a browser spells them, or "*" */
} origin_list;

/* Reads origins between commas, or none from NULL. */
status origins_read(origin_list *out, const char *text, problem *why);

/* The value of Access-Control-Allow-Origin for a request's Origin, or NULL. Accepts NULL. */
const char *origins_match(const origin_list *self, const char *origin);
