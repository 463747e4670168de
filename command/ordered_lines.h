/* JSON lines that go out in the items' order, however the items end. A thread leaves its line and
 * goes on, since waking each thread in turn would take longer than a GPU needs for a photo. */
#pragma once

#include "command/output_file.h"

#include <pthread.h>

typedef struct ordered_lines {
    output_file file;
    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t has_room;
    span *waiting; /* a place for each item, and an empty one after them */
    size_t waiting_bytes;
    int next;
    bool is_writing;
} ordered_lines;

/* Close `out->file` once all `count` lines have been put. */
status ordered_lines_open(ordered_lines *out, const char *path, int count, problem *why);

/* Takes over a line from malloc(), and writes those whose turn has come. It waits while the output
 * is far behind, so the calling thread must have no earlier line left to put. */
status ordered_lines_put(ordered_lines *self, int index, span line, problem *why);
