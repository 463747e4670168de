/* One line for each event, on standard error. Safe from any thread. */
#pragma once

#include "core/portable.h"

typedef enum log_level {
    LEVEL_ERROR,
    LEVEL_WARN,
    LEVEL_INFO,
    LEVEL_DEBUG
} log_level;

typedef enum log_format {
    LOG_AUTO, /* text on a terminal, and JSON anywhere else */
    LOG_AS_JSON,
    LOG_AS_TEXT
} log_format;

/* The names of each, in order, then NULL. */
extern const char *const log_level_names[], *const log_format_names[];

/* A string, which may hold any bytes, or a number if `text` is NULL. */
typedef struct log_field {
    const char *name, *text;
    double number;
} log_field;

/* Call it once, before anything is logged. Returns false if its thread cannot start. */
bool log_start(log_level most_detailed, log_format format);

bool log_enabled(log_level level);

bool log_is_text(void);

/* `fields` ends with one that has no name. It allocates nothing and never waits: a line for which
 * the reader has left no room is dropped. */
void log_write(log_level level, const char *message, const log_field *fields);

/* Waits until all lines are out, but only briefly. */
void log_flush(void);

uint64_t log_dropped_lines(void);

#define LOG_TEXT(key, value) ((log_field){.name = (key), .text = (value)})
#define LOG_NUMBER(key, value) ((log_field){.name = (key), .number = (double)(value)})
#define LOG(level, message, ...) log_write(level, message, (const log_field[]){__VA_ARGS__, {0}})
