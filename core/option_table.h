/* Every option's name, type, range and default, and reading options from text. The query, the
 * library, the command line and /v1/options all come through here. */
#pragma once

#include "core/features.h"
#include "core/options.h"
#include "core/status.h"

typedef enum option_type {
    OPTION_INTEGER,
    OPTION_DOUBLE,
    OPTION_FLOAT,
    OPTION_BOOLEAN,
    OPTION_CHOICE,         /* an enum, in the order of the choices, from `low` on */
    OPTION_SWITCH,         /* a bool, with a word for false and one for true */
    OPTION_LISTED_INTEGER, /* an int, whose choices are its values */
    OPTION_NAME,
    OPTION_GRID,
    OPTION_TILES,
    OPTION_RANGE,
    OPTION_ROI
} option_type;

#define ABOVE_ZERO 0x1p-1074 /* as `low` */

typedef struct option_rule {
    const char *name;
    unsigned calls; /* a bit for each call_kind that takes it */
    option_type type;
    size_t offset;       /* in `options` */
    const char *initial; /* as one would type it, or NULL; a detector may have its own */
    double low, high;
    const char *const *choices;          /* ends with NULL; or else */
    const char *(*choice_at)(int index); /* for choices that another table holds */
    const char *expected;                /* completes "must be", where the rest does not say it */
} option_rule;

/* It ends with a rule that has no name. A name comes twice where calls differ in it. */
extern const option_rule OPTION_RULES[];

/* In the order of model_kind. */
extern const char *const MODEL_NAMES[];

static inline bool option_applies(const option_rule *rule, call_kind kind)
{
    return rule->calls >> kind & 1;
}

/* The rule of that name for `kind`, or NULL. */
const option_rule *option_find(span name, call_kind kind);

/* NULL past the last choice, and for a rule that has none. */
const char *option_choice(const option_rule *rule, int index);

/* The index of `text` among the names, in any letter case, or -1. */
int find_name(const char *(*name_at)(int index), span text);

/* Adds "a, b or c" to the detail, and returns the code. */
status append_names(problem *why, const char *(*name_at)(int index));

/* Neither is terminated. */
typedef struct option_text {
    span name, value;
} option_text;

/* Checks each option and how they go together, and fills in the defaults. `subject` is what
 * messages call this kind of call. The thread's locale must be "C". */
status options_read(options *out, call_kind kind, const char *subject, const option_text *given,
                    int count, problem *why);

bool option_is_given(const options *settings, call_kind kind, const char *name);

/* Makes an image's features of the kind that `stored` has, as far as the options that were given
 * leave that open. */
void options_follow(options *settings, call_kind kind, const feature_set *stored);

/* Refuses a value that no call would take under that name. An unknown name passes. */
status option_check(option_text given, problem *why);
