#include "command/arena.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct block {
    struct block *older;
    max_align_t content[];
} block;

/* The list shows a leak checker that the blocks are kept on purpose. */
static block *newest;

void *arena_array(size_t count, size_t size)
{
    block *added = calloc(1, sizeof *added + count * size);
    if (!added) {
        (void)fputs("cornerd: the system has no memory to give\n", stderr);
        _Exit(EXIT_FAILURE);
    }
    added->older = newest;
    newest = added;
    return added->content;
}

void *arena_grow(void *array, int count, size_t size)
{
    if (count & (count - 1)) return array; /* its room is the next power of two */
    void *larger = arena_array(count ? 2 * (size_t)count : 1, size);
    return count ? memcpy(larger, array, (size_t)count * size) : larger;
}

char *arena_printf(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = arena_array(size, 1);
    va_start(arguments, format);
    (void)vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}
