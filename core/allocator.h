/* Lets a reader take memory from its caller. */
#pragma once

#include "core/status.h"

/* Memory that lasts as long as the result that is read into it. */
typedef struct allocator {
    void *(*take)(void *context, size_t bytes, problem *why);
    void *context;
} allocator;

static inline void *allocate_from(allocator source, size_t bytes, problem *why)
{
    return source.take(source.context, bytes, why);
}
