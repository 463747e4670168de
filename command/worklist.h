/* All that a command will do, worked out before the engine opens. It lasts until the program ends.
 */
#pragma once

#include "command/arguments.h"

enum {
    MAX_ITEM_FILES = 3 /* but for the one item of `pairs` */
};

/* The inputs of one call, and where its outputs go. */
typedef struct work_item {
    input_file *files; /* its images, and then a mask if it has one of its own */
    int file_count, image_count;
    const char *path;    /* of the image that it goes by */
    const char *name;    /* of that image, relative to what was named on the command line */
    const char *refusal; /* why it cannot be done, or NULL */
    const char *result_path, *picture_path; /* or NULL */
} work_item;

typedef struct worklist {
    arguments given;
    options settings;
    work_item *items;
    int count;
    bool is_many;           /* the inputs are a folder's, or more than one call takes */
    bool is_sequence;       /* the items are a tracker's frames */
    bool lists_paths;       /* a result says which files it is of */
    const char *lines_path; /* where the results go as JSON lines, or NULL */
    image_format picture_format;
} worklist;

/* worklist_inputs.c. Makes the items from `given`, and reads the files that they share. */
status worklist_find_inputs(worklist *self, problem *why);

/* worklist_outputs.c. The first reads the settings, whose format may follow from -o. The second
 * comes once there are items, and refuses outputs that would do harm. */
status worklist_read_settings(worklist *self, problem *why);
status worklist_place_outputs(worklist *self, problem *why);

/* engine_choice.c. The engine that suits the work, as far as the flags leave that open. */
engine_settings worklist_engine_settings(const worklist *self);
