/* The subcommands that each do the work of one route, and their help. `serve` and `health` are in
 * server/ instead. */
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

typedef struct subcommand {
    const char *name;
    call_kind kind;
    const char *roles[2]; /* the call's names for its two images, or for each of its images */
    const char *unit;     /* what a run counts, as in "12 photos" */
    const char *summary, *usage, *outputs;
    const char *drawn; /* what --draw shows, or NULL if there is no such flag */
    const attachment_kind *attachments[MAX_ATTACHMENT_KINDS + 1];
    const char *examples;
} subcommand;

/* It ends with one that has no name. */
extern const subcommand SUBCOMMANDS[];

/* These two return NULL if there is none. */
const subcommand *subcommand_named(const char *name);
/* A dash counts as an underscore. With no command, it looks among those of all. */
const attachment_kind *attachment_named(const subcommand *command, span name);

void subcommand_write_help(const subcommand *command, FILE *out);
