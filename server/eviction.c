#include "server/eviction.h"

#include "server/sockets.h"

static bool holds(const idle_client *client, resource which)
{
    if (which == RESOURCE_MEMORY) return client->job;
    return which == RESOURCE_SLOT ? client->has_slot : !client->lost_socket;
}

static void count_holdings(eviction_list *self, const idle_client *client, int step)
{
    for (resource which = 0; which < RESOURCE_COUNT; which++)
        if (holds(client, which)) self->holders[which] += step;
}

void eviction_enlist(eviction_list *self, idle_client *client)
{
    pthread_mutex_lock(&self->lock);
    LIST_INSERT_HEAD(&self->clients, client, link);
    count_holdings(self, client, 1);
    pthread_mutex_unlock(&self->lock);
}

void eviction_withdraw(eviction_list *self, idle_client *client)
{
    pthread_mutex_lock(&self->lock);
    LIST_REMOVE(client, link);
    count_holdings(self, client, -1);
    pthread_mutex_unlock(&self->lock);
}

static idle_client *find_idlest(const eviction_list *self, resource wanted)
{
    /* Sockets outnumber slots, so a slow but steady client can be spared for one that has none. */
    const nanoseconds steady_since = wanted == RESOURCE_SOCKET ? clock_now() - IDLE_LEAD : NEVER;
    idle_client *idlest = NULL;
    for (idle_client *client = LIST_FIRST(&self->clients); client; client = LIST_NEXT(client, link))
        if (holds(client, wanted) && !(client->has_slot && client->behind_since > steady_since) &&
            (!idlest || client->behind_since <= idlest->behind_since))
            idlest = client;
    return idlest;
}

static void evict(eviction_list *self, idle_client *client, resource wanted)
{
    const idle_client before = {
        .job = client->job, .has_slot = client->has_slot, .lost_socket = client->lost_socket};
    if (!client->lost_socket && (wanted == RESOURCE_SOCKET || client->is_replying)) {
        client->lost_socket = true;
        self->closing++;
        /* An upload is first refused, by its owner. A reply lies in the job's memory, and no more
         * of it can be sent once this returns. */
        if (client->is_replying)
            socket_reset(client->fd);
        else if (!client->is_uploading)
            socket_cut(client->fd);
    }
    job_release(client->job);
    if (client->has_slot && wanted != RESOURCE_SLOT) self->slots_taken--;
    client->job = NULL;
    client->has_slot = false;
    client->is_evicted = true;
    count_holdings(self, client, 1);
    count_holdings(self, &before, -1);
    self->evictions[wanted]++;
}

bool evict_idlest(eviction_list *self, resource wanted)
{
    if (!self->holders[wanted]) return false;
    pthread_mutex_lock(&self->lock);
    idle_client *idlest = find_idlest(self, wanted);
    if (idlest) evict(self, idlest, wanted);
    pthread_mutex_unlock(&self->lock);
    return idlest;
}

static bool reclaim_memory(void *context)
{
    return evict_idlest(context, RESOURCE_MEMORY);
}

void eviction_serve_budget(eviction_list *self, budget *memory)
{
    budget_set_reclaimer(memory, (budget_reclaimer){reclaim_memory, self});
}

const char *resource_name(resource which)
{
    static const char *const names[] = {"socket", "slot", "memory"};
    return names[which];
}
