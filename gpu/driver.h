/* The few things that CUDA's runtime cannot do, asked of the driver that it has loaded.
 * Call them only once a device has been found, and context_save() first. */
#pragma once

#include "core/portable.h"

/* The calling thread's CUDA context, which belongs to the program that holds the library. The
 * runtime can only put one back by making it, with its memory, where there was none. */
typedef struct saved_context {
    void *context;
} saved_context;

saved_context context_save(void);
void context_restore(saved_context saved);

/* Whether the device allocation that holds `start` goes on for `bytes`. */
bool allocation_spans(const void *start, size_t bytes);
