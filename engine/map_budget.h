/* The camera cache's memory. It has a share of its own, so that kept maps never crowd out calls,
 * and borrows from the jobs' budget while the maps in use need more than that. */
#pragma once

#include "camera/camera_cache.h"
#include "scheduler/budget.h"

#include <pthread.h>

typedef struct map_budget {
    pthread_mutex_t lock;
    budget *lender;
    size_t share, used, borrowed;
    struct overdraft *newest;
} map_budget;

/* Returns the hooks for the cache, which point to `self`. It holds nothing once all is released. */
camera_budget map_budget_begin(map_budget *self, size_t share, budget *lender);
