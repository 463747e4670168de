/* The engine's problems and warnings in the command line's terms: files and flags, where the engine
 * speaks of parts and requests. */
#pragma once

#include "command/worklist.h"

enum {
    REWORDED_BYTES = 2 * PATH_MAX
};

typedef struct message {
    char text[REWORDED_BYTES];
} message;

/* `item` is what it arose from, or NULL. */
void word_problem(const arguments *given, const work_item *item, const problem *why, message *out);

void show_problem(const arguments *given, const work_item *item, const problem *why);

/* It shows the first few of each type, and counts the others for show_hidden_warnings(). */
void show_warnings(const arguments *given, const work_item *item, const warning *list);
void show_hidden_warnings(const char *unit);

/* Whether every other item would fail in the same way, as with a bad calibration. */
bool fails_every_item(const arguments *given, const work_item *item, const problem *why);
