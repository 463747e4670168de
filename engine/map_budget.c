#include "engine/map_budget.h"

/* The start of a block that stands, otherwise unused, for what the cache takes from malloc(). */
typedef struct overdraft {
    struct overdraft *older;
    size_t bytes;
} overdraft;

static bool borrow(map_budget *self, size_t shortfall, problem *why)
{
    const size_t bytes = round_up(shortfall, BUDGET_GRANULE);
    overdraft *taken =
        budget_take(self->lender, (budget_claim){bytes, 0, BUDGET_FOR_NEW_WORK, true}, why);
    if (!taken) return false;
    *taken = (overdraft){self->newest, bytes};
    self->newest = taken;
    self->borrowed += bytes;
    return true;
}

static status reserve(void *context, size_t bytes, problem *why)
{
    map_budget *self = context;
    pthread_mutex_lock(&self->lock);
    const size_t room = self->share + self->borrowed - self->used;
    const bool granted = bytes <= room || borrow(self, bytes - room, why);
    if (granted) self->used += bytes;
    pthread_mutex_unlock(&self->lock);
    return granted ? STATUS_OK : why->code;
}

static void release(void *context, size_t bytes)
{
    map_budget *self = context;
    pthread_mutex_lock(&self->lock);
    self->used -= bytes;
    while (self->newest && self->used <= self->share + self->borrowed - self->newest->bytes) {
        overdraft *repaid = self->newest;
        self->newest = repaid->older;
        self->borrowed -= repaid->bytes;
        budget_give(self->lender, repaid, repaid->bytes);
    }
    pthread_mutex_unlock(&self->lock);
}

camera_budget map_budget_begin(map_budget *self, size_t share, budget *lender)
{
    *self = (map_budget){.lock = PTHREAD_MUTEX_INITIALIZER, .lender = lender, .share = share};
    return (camera_budget){reserve, release, self};
}
