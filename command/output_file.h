/* The files that a command writes. None has its name until it is whole. Safe from any thread. */
#pragma once

#include "core/image.h"
#include "core/status.h"

#include <limits.h>
#include <sys/queue.h>

/* It must not move while it is open. */
typedef struct output_file {
    const char *path; /* "-" is standard output */
    int descriptor;
    char target[PATH_MAX];    /* empty for a device or a pipe */
    char temporary[PATH_MAX]; /* its hidden name, if it has one */
    LIST_ENTRY(output_file) among_open;
} output_file;

/* Makes the folders that it needs. */
status output_open(output_file *out, const char *path, problem *why);

/* STATUS_CANCELLED says that the reader of a pipe has gone. */
status output_write(output_file *self, span content, problem *why);

status output_close(output_file *self, problem *why);

/* Removes the files that are not whole, and lets no other begin. The program must then end, as it
 * must after any failure above. */
void outputs_abandon(void);
