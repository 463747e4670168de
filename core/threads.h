/* Threads that behave the same in any program that holds the library. */
#pragma once

#include "core/clock.h"

#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

/* Makes this thread read and write numbers and letter case as the "C" locale does. Pass what it
 * returns to uselocale() to undo that. */
locale_t use_c_locale(void);

/* Keeps the threads that this one starts from taking signals, which are the program's. Returns the
 * mask to put back. */
sigset_t block_signals(void);

/* Starts such a thread. `name` shows in top. */
bool thread_start(pthread_t *out, const char *name, void *(*run)(void *), void *argument);

/* From Linux 6.12, a thread that wakes goes before those with longer time slices, though it gets no
 * more time than they do. This is the shortest slice. */
#define PROMPT_TIME_SLICE (MILLISECOND / 10)

/* Asks for that slice for this thread and those that it starts, and returns the one that it had. */
nanoseconds set_time_slice(nanoseconds slice);

/* The cores that the process may run on, or fewer under a container's CPU quota. */
int usable_cores(void);
