/* Threads that behave the same in any program that holds the library. */
#pragma once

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

/* The cores that the process may run on, or fewer under a container's CPU quota. */
int usable_cores(void);
