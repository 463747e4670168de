/* The calibrations that an operator keeps in a folder. */
#pragma once

#include "camera/camera_cache.h"

typedef struct camera_folder {
    const char *path;    /* or NULL */
    const char *setting; /* what messages call the setting that gave `path` */
    named_limit max_text;
    const camera_budget *budget; /* for what is read */
} camera_folder;

/* Starts as zeros. */
typedef struct named_files {
    calibration_file files[MAX_CALIBRATION_FILES];
    int count;
} named_files;

/* Reads the file `name`, or that folder's calibration files in name order.
 * A link is followed only if it ends inside `folder`. Free `out` whatever the outcome. */
status camera_folder_read(const camera_folder *folder, const char *name, named_files *out,
                          problem *why);

void named_files_free(named_files *read, const camera_budget *budget);

/* As camera_cache_list(). */
void camera_folder_list(const char *folder, void (*visit)(void *context, const char *name),
                        void *context);
