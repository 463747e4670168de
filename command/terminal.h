/* What a command shows on standard error: messages, and a progress bar below them. Safe from any
 * thread. */
#pragma once

#include <stdbool.h>

/* A line that begins "cornerd: ". Whatever is not plain text in it is escaped. */
__attribute__((format(printf, 1, 2))) void terminal_say(const char *format, ...);

/* Whether standard error can show a bar. */
bool terminal_is_interactive(void);

/* From now on, progress shows as a bar. */
void progress_enable(void);

/* Counts `steps` of `total`. Another `unit`, such as "photos", starts the count again. */
void progress_advance(const char *unit, int total, int steps);

void progress_redraw(void);

/* Takes the bar away for good. */
void progress_end(void);
