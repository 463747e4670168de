/* An arena: memory that lasts until the program ends, for what a command works out before it
 * starts. These are for the main thread, and end the program if the system has no memory to give.
 */
#pragma once

#include <stddef.h>

/* Zeroed. */
void *arena_array(size_t count, size_t size);

/* Returns an array with room for one more than `count`. It began as NULL, and grows only here. */
void *arena_grow(void *array, int count, size_t size);

__attribute__((format(printf, 1, 2))) char *arena_printf(const char *format, ...);
