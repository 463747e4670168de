/* The commands that each do the job of one route, and their help. */
#pragma once

#include "core/options.h"

#include <stdio.h>

enum {
    MAX_ATTACHMENT_KINDS = 5
};

/* A file that goes with the images. It is given as --name FILE or name=FILE. */
typedef struct attachment_kind {
    const char *name; /* the call's name for that input */
    bool repeats;
    const char *help;
} attachment_kind;

typedef struct job_command {
    const char *name;
    call_kind kind;
    const char *roles[2]; /* the call's names for its two images, or for each of its images */
    const char *unit;     /* what a run counts, as in "12 photos" */
    const char *summary, *usage, *outputs;
    const char *drawn; /* what --draw shows, or NULL if there is no such flag */
    const attachment_kind *attachments[MAX_ATTACHMENT_KINDS + 1];
    const char *examples;
} job_command;

/* It ends with one that has no name. */
extern const job_command JOB_COMMANDS[];

/* These two return NULL if there is none. */
const job_command *job_command_named(const char *name);
/* A dash counts as an underscore. With no command, it looks among those of all. */
const attachment_kind *attachment_named(const job_command *command, span name);

void job_command_write_help(const job_command *command, FILE *out);
