/* Allocation that counts against a camera_budget. */
#pragma once

#include "camera/camera_cache.h"

enum {
    BYTES_PER_POLL = 1 << 20 /* of a file, read or copied between checks for cancellation */
};

/* NULL, with `why` filled, if the budget or the system refuses. Both hooks must be set. */
void *camera_allocate(const camera_budget *budget, size_t bytes, problem *why);

/* Accepts NULL. */
void camera_free(const camera_budget *budget, void *memory);

/* What `memory` counts for. Accepts NULL. */
size_t camera_allocation_size(const void *memory);
