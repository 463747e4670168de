/* Finding the photos in a folder. It agrees with python/cornerd/folders.py. */
#pragma once

#include "core/status.h"

typedef struct folder_search {
    bool goes_below;         /* into subfolders */
    bool takes_stored;       /* .json and .npz files, if there is no photo */
    const char *left_out[3]; /* subfolders to pass over, or NULL */
} folder_search;

typedef struct folder_listing {
    const char **names; /* relative to the folder, and in the arena */
    int count;
} folder_listing;

/* Hidden files are left out. A subfolder that cannot be read is listed, so that it fails as a
 * photo would. It refuses a folder that has nothing to list. */
status folder_list(const char *folder, folder_search search, folder_listing *out, problem *why);

/* The listing's order, in which frame2 comes before frame10. */
int compare_naturally(const char *first, const char *second);

/* The result is in the arena. */
const char *path_join(const char *folder, const char *name);
