/* The camera cache's memory. It has a share of its own, so that kept maps never crowd out requests,
 * and borrows from the requests' budget while the maps in use need more than that. */
#pragma once

#include "camera/camera_cache.h"
#include "scheduler/budget.h"

#include <pthread.h>

typedef struct camera_allowance {
    pthread_mutex_t lock;
    budget *lender;
    size_t share, used, borrowed;
    struct overdraft *newest;
} camera_allowance;

/* Returns the hooks for the cache, which point to `self`. It holds nothing once all is released. */
camera_budget camera_allowance_begin(camera_allowance *self, size_t share, budget *lender);
