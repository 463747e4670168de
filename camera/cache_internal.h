/* What the cache shares with the files that read and build for it. Private to camera/. */
#pragma once

#include "camera/camera_cache.h"
#include "camera/lookup_map.h"

#include <stdlib.h>

struct camera_view {
    lookup_chain lookups; /* if it has any maps, they take the place of the next three */
    bounded_lens lens;
    output_camera output;
    mat3 inverse_rotation; /* of output.rotation */

    bool is_lens_assumed;
    bool rectified;
    rectification rig;
    lens_map map; /* for the view's owner to free; zeros with no map */
};

/* `query` has its files, which have passed camera_files_check() and must outlive `view`.
 * The map counts against `budget`, and the memory for parsing against `scratch`. */
status camera_view_build(camera_view *view, const camera_query *query, const camera_budget *scratch,
                         const camera_budget *budget, problem *why);

enum {
    BYTES_PER_POLL = 1 << 20 /* of a file, read or copied between checks for cancellation */
};

typedef union allocation_header {
    size_t bytes;
    max_align_t alignment;
} allocation_header;

/* NULL, with `why` filled, if the budget or the system refuses. Both hooks must be set. */
static inline void *camera_allocate(const camera_budget *budget, size_t bytes, problem *why)
{
    bytes += sizeof(allocation_header);
    if (budget->reserve(budget->context, bytes, why)) return NULL;
    allocation_header *block = malloc(bytes);
    if (!block) {
        budget->release(budget->context, bytes);
        problem_set(why, STATUS_OVERLOADED, "there is no memory for this camera; try again");
        return NULL;
    }
    block->bytes = bytes;
    return block + 1;
}

/* What `memory` counts for. Accepts NULL. */
static inline size_t camera_allocation_size(const void *memory)
{
    return memory ? ((const allocation_header *)memory - 1)->bytes : 0;
}

/* Accepts NULL. */
static inline void camera_free(const camera_budget *budget, const void *memory)
{
    if (!memory) return;
    const size_t bytes = camera_allocation_size(memory);
    free((allocation_header *)memory - 1);
    budget->release(budget->context, bytes);
}
