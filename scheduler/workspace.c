/* Gives tasks the memory for their images and scratch, in turn, and all at once or not at all. */
#include "scheduler/state.h"

static budget_claim claim_for(const job_task *entry, size_t bytes, bool stands_in)
{
    const size_t held = entry->state->item.job->state->held + entry->state->images.size;
    return (budget_claim){bytes, held, BUDGET_FOR_PIXELS, stands_in};
}

/* A task that can wait for another's memory does so, rather than have any reclaimed. */
static bool take(const job_task *entry, block *out, size_t bytes, bool stands_in, bool can_wait,
                 problem *why)
{
    if (!bytes) return true;
    uint8_t *data = (can_wait ? budget_take_free : budget_take)(
        entry->state->item.job->memory, claim_for(entry, bytes, stands_in), why);
    if (data) *out = (block){data, bytes};
    return data != NULL;
}

static void give(const job_task *entry, block *taken)
{
    budget_give(entry->state->item.job->memory, taken->data, taken->size);
    *taken = (block){0};
}

/* The scratch first stands for the decoder's own memory: the two are never needed together. */
static size_t scratch_bytes(const workspace_size *needs)
{
    return max_size(needs->decoder, needs->computing);
}

static bool grant_locked(workspace_pool *pool, const job_task *entry, problem *why)
{
    task_state *state = entry->state;
    const workspace_size *needs = &state->needs;
    /* Staging runs ahead of the lanes, and is of no use once it spills out of pinned memory. */
    if (pool->staged && needs->staged &&
        pool->staged + needs->staged > budget_pinned_bytes(state->item.job->memory) / 2)
        return false;
    if (!take(entry, &state->images, needs->images, false, pool->holders, why) ||
        !take(entry, &state->scratch, scratch_bytes(needs), needs->decoder >= BUDGET_NOTICED_BYTES,
              pool->holders, why)) {
        give(entry, &state->images);
        return false;
    }
    state->has_workspace = true;
    pool->holders++;
    pool->staged += needs->staged;
    return true;
}

workspace_result workspace_take(scheduler *self, job_task *entry)
{
    task_state *state = entry->state;
    const size_t total =
        round_up(state->needs.images, BUDGET_GRANULE) + scratch_bytes(&state->needs);
    if (budget_check_size(state->item.job->memory, claim_for(entry, total, false), &entry->failure))
        return WORKSPACE_REFUSED;

    workspace_pool *pool = &self->workspaces;
    workspace_result result = WORKSPACE_GRANTED;
    problem why;
    pthread_mutex_lock(&pool->lock);
    /* Small tasks that went ahead could keep a large one waiting for ever. */
    if (pool->waiting.items || !grant_locked(pool, entry, &why))
        result = pool->holders ? WORKSPACE_DEFERRED : WORKSPACE_REFUSED;
    if (result == WORKSPACE_DEFERRED) round_robin_add(&pool->waiting, &state->item);
    pthread_mutex_unlock(&pool->lock);
    if (result == WORKSPACE_REFUSED) entry->failure = why;
    return result;
}

bool workspace_try_scratch(job_task *entry, size_t bytes)
{
    problem unused;
    give(entry, &entry->state->scratch);
    return take(entry, &entry->state->scratch, bytes, false, true, &unused);
}

/* Nothing waits unless there is a holder to end the wait. */
static void resume_and_unlock(scheduler *self)
{
    workspace_pool *pool = &self->workspaces;
    item_list resumed = {0};
    problem unused;
    for (const queue_item *next; (next = round_robin_peek(&pool->waiting));) {
        if (!grant_locked(pool, next->task, &unused) && pool->holders) break;
        item_list_add(&resumed, round_robin_take(&pool->waiting));
    }
    pthread_mutex_unlock(&pool->lock);
    queue_put_back(&self->for_workers, resumed);
}

void workspace_return(scheduler *self, job_task *entry)
{
    task_state *state = entry->state;
    if (!state->has_workspace) return;
    state->has_workspace = state->is_loaded = false;
    task_forget_loaded(&entry->task);
    give(entry, &state->scratch);
    give(entry, &state->images);

    workspace_pool *pool = &self->workspaces;
    pthread_mutex_lock(&pool->lock);
    pool->holders--;
    pool->staged -= state->needs.staged;
    resume_and_unlock(self);
}

void workspace_withdraw(scheduler *self, queue_share *shares, item_list *out)
{
    pthread_mutex_lock(&self->workspaces.lock);
    round_robin_withdraw(&self->workspaces.waiting, shares, out);
    resume_and_unlock(self);
}
