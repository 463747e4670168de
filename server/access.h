/* Bearer tokens. */
#pragma once

#include "core/portable.h"
#include "core/status.h"

enum {
    MAX_TOKENS = 16,
    MAX_TOKEN_BYTES = 512
};

/* With no tokens, everyone is let in. */
typedef struct access_list {
    struct access_list *replaced; /* kept, because a thread may still be reading it */
    int count;
    uint8_t tokens[MAX_TOKENS][MAX_TOKEN_BYTES]; /* padded with zeros */
} access_list;

/* Reads a token from each line that is not blank. Several let a token be replaced gradually. */
status access_load(access_list *out, const char *path, problem *why);

/* `authorization` is that header's value, or NULL. Its time tells nothing of the tokens. */
status access_check(const access_list *self, const char *authorization, problem *why);
