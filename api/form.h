/* A request's parts, checked against those that its route takes. */
#pragma once

#include "formats/multipart.h"

enum {
    MAX_PART_KINDS = 5
};

typedef struct part_rule {
    const char *name; /* NULL ends the list */
    bool required;
    bool repeats;
} part_rule;

typedef struct form_rules {
    part_rule kinds[MAX_PART_KINDS];
    const char *usage;     /* completes "Send" */
    const char *bare_part; /* what a body that is not multipart stands for; NULL refuses it */
} form_rules;

typedef struct form {
    form_part *parts; /* in the order sent */
    int count, capacity;
    bool overflowed; /* there are more parts than `capacity`, and the rest are unread */
} form;

/* Adds the parts of `body` to `out`. `reader` has been begun, and is copied. */
status form_read(form *out, const form_rules *rules, multipart_reader reader, span body,
                 problem *why);

/* The content of the first part of that name, or NULL. */
const span *form_find(const form *parts, const char *name);

int form_count(const form *parts, const char *name);
