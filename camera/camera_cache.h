/* Views of cameras, built once and shared. The key is the calibration's whole content, so a hit is
 * never false. Every function but create and destroy is safe from any thread. */
#pragma once

#include "camera/camera.h"
#include "camera/camera_view.h"
#include "core/status.h"

/* Where the cache accounts for its memory: keys, maps and what building them takes. Neither
 * function is called with the cache's lock held. Both may be NULL, for no limit. */
typedef struct camera_budget {
    /* STATUS_OK, or STATUS_OVERLOADED or STATUS_TOO_LARGE with `why` filled. It must not wait. */
    status (*reserve)(void *context, size_t bytes, problem *why);
    void (*release)(void *context, size_t bytes);
    void *context;
} camera_budget;

/* The names in it must outlive the cache. */
typedef struct camera_cache_config {
    const char *folder;      /* where names are looked up, or NULL; copied */
    const char *folder_name; /* what messages call the setting that gave `folder` */
    /* Idle views go, stalest first, while held and idle ones together take more than this. A view
     * that is larger on its own displaces none, and goes as soon as nobody holds it. */
    size_t keep_bytes;
    camera_budget budget;
    named_limit max_text; /* bytes of one file that is no lookup map; 0 for MAX_CALIBRATION_TEXT */
} camera_cache_config;

typedef struct camera_cache_counts {
    uint64_t hits, builds;
    size_t views, bytes; /* held or kept */
} camera_cache_counts;

typedef struct camera_cache camera_cache;

/* STATUS_NOT_FOUND if the folder cannot be opened. */
status camera_cache_create(const camera_cache_config *config, camera_cache **out, problem *why);

/* Every view must have been released. Accepts NULL. */
void camera_cache_destroy(camera_cache *cache);

/* The view if it is ready, or NULL: then call camera_cache_get() where waiting is allowed.
 * It parses nothing, reads no file and never waits for a build. The caller releases the view. */
const camera_view *camera_cache_find(camera_cache *cache, const camera_query *query);

/* Finds or builds the view, or waits for the thread that is building it. The caller releases it.
 * STATUS_BAD_REQUEST: an unreadable calibration, or no such camera in it, or none chosen.
 * STATUS_NOT_FOUND: no such name. STATUS_SIZE_MISMATCH: it is for images of another size.
 * STATUS_TOO_LARGE or STATUS_OVERLOADED: past a limit or the budget.
 * STATUS_CANCELLED: this thread was cancelled. Any that waited for it build the view instead. */
status camera_cache_get(camera_cache *cache, const camera_query *query, const camera_view **out,
                        problem *why);

/* Reads the camera that the query's files or name and camera_id pick, and keeps nothing. The rest
 * of the query is ignored, and out->file is NULL. It may read files, and fails as get does. */
status camera_cache_read_camera(camera_cache *cache, const camera_query *query, camera *out,
                                problem *why);

/* Ends the hold that find or get gave. Accepts NULL. */
void camera_view_release(const camera_view *view);

/* Frees the views that nobody holds, for when the budget runs short. True if there were any. */
bool camera_cache_trim(camera_cache *cache);

camera_cache_counts camera_cache_count(camera_cache *cache);

/* Calls `visit` with the name of each calibration file and folder at the top of the cameras folder,
 * in name order. It reads that folder. A name need not be UTF-8. */
void camera_cache_list(camera_cache *cache, void (*visit)(void *context, const char *name),
                       void *context);
