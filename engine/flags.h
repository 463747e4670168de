/* Tables of flags, from which come parsing, variables, help and the limits in /v1/info. */
#pragma once

#include "core/clock.h"
#include "core/portable.h"
#include "core/status.h"

typedef enum flag_kind {
    FLAG_TEXT,    /* const char * */
    FLAG_CHOICE,  /* int: an index into `choices` */
    FLAG_INTEGER, /* int */
    FLAG_COUNT,   /* size_t */
    FLAG_SIZE,    /* size_t */
    FLAG_DURATION /* nanoseconds */
} flag_kind;

typedef struct flag {
    const char *name; /* with underscores; the command line has dashes */
    size_t offset;    /* in its struct of settings */
    flag_kind kind;
    const char *initial; /* as one would type it. "auto" is stored as 0, and NULL is no text. */
    double low, high;
    const char *help;
    const char *const *choices; /* ends with NULL */
} flag;

/* For the rows of a table, which ends with one that has no name. */
#define FLAG_IN(type, field, ...)                                                                  \
    {                                                                                              \
#field, offsetof(type, field), __VA_ARGS__, NULL                                           \
    }
#define CHOICE_IN(type, field, initial, help, choices)                                             \
    {                                                                                              \
#field, offsetof(type, field), FLAG_CHOICE, initial, 0, 0, help, choices                   \
    }
#define KIB 1024.0
#define MIB (1024 * KIB)
#define TIB (MIB * MIB)
#define DAY 86400.0

typedef struct flag_spelling {
    char text[64];
} flag_spelling;

/* As in "--host-memory". */
flag_spelling flag_on_command_line(const flag *entry);

/* Checks `text`, and stores its value in `settings`, or a pointer to it for a FLAG_TEXT. `origin`
 * is what a refusal calls it. */
status flag_assign(const flag *entry, void *settings, const char *origin, const char *text,
                   problem *why);

/* Of a flag that is a number, with durations in seconds. */
double flag_value(const flag *entry, const void *settings);
