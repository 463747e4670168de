#include "command/ordered_lines.h"

#include "command/arena.h"
#include "scheduler/budget.h"

#include <stdlib.h>

enum {
    MOST_WAITING_BYTES = 32 << 20
};

status ordered_lines_open(ordered_lines *out, const char *path, int count, problem *why)
{
    budget_tune_heap();
    *out = (ordered_lines){.lock = PTHREAD_MUTEX_INITIALIZER,
                           .has_room = PTHREAD_COND_INITIALIZER,
                           .waiting = arena_array((size_t)count + 1, sizeof(span))};
    return output_open(&out->file, path, why);
}

/* After a failure it stays the writer, so that no later line follows a broken one. */
static status write_ready_lines_locked(ordered_lines *self, problem *why)
{
    self->is_writing = true;
    while (self->waiting[self->next].data) {
        const span line = self->waiting[self->next++];
        pthread_mutex_unlock(&self->lock);
        const status result = output_write(&self->file, line, why);
        free((void *)line.data);
        pthread_mutex_lock(&self->lock);
        if (result != STATUS_OK) return result;
        self->waiting_bytes -= line.size;
        if (self->waiting_bytes <= MOST_WAITING_BYTES) pthread_cond_signal(&self->has_room);
    }
    self->is_writing = false;
    if (self->waiting_bytes <= MOST_WAITING_BYTES) pthread_cond_broadcast(&self->has_room);
    return STATUS_OK;
}

status ordered_lines_put(ordered_lines *self, int index, span line, problem *why)
{
    pthread_mutex_lock(&self->lock);
    self->waiting[index] = line;
    self->waiting_bytes += line.size;
    const status result = self->is_writing ? STATUS_OK : write_ready_lines_locked(self, why);
    while (result == STATUS_OK && self->waiting_bytes > MOST_WAITING_BYTES)
        pthread_cond_wait(&self->has_room, &self->lock);
    pthread_mutex_unlock(&self->lock);
    return result;
}
