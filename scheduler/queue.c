#include "scheduler/queue.h"

#include "core/portable.h"

#include <errno.h>
#include <stddef.h>
#include <unistd.h>

void item_list_add(item_list *list, queue_item *item)
{
    item->next = NULL;
    *(list->count++ ? &list->last->next : &list->first) = item;
    list->last = item;
}

static void item_list_add_first(item_list *list, queue_item *item)
{
    item->next = list->count ? list->first : NULL;
    if (!list->count++) list->last = item;
    list->first = item;
}

queue_item *item_list_take(item_list *list)
{
    if (!list->count) return NULL;
    queue_item *item = list->first;
    list->first = item->next;
    list->count--;
    return item;
}

void round_robin_init(round_robin *self, queue_kind kind)
{
    *self = (round_robin){.kind = kind};
    TAILQ_INIT(&self->turns);
}

void round_robin_add(round_robin *self, queue_item *item)
{
    queue_share *share = &item->shares[self->kind];
    if (!share->items.count) {
        TAILQ_INSERT_TAIL(&self->turns, share, turn);
        self->jobs++;
    }
    item_list_add(&share->items, item);
    self->items++;
}

static void round_robin_add_first(round_robin *self, queue_item *item)
{
    queue_share *share = &item->shares[self->kind];
    if (share->items.count)
        TAILQ_REMOVE(&self->turns, share, turn);
    else
        self->jobs++;
    TAILQ_INSERT_HEAD(&self->turns, share, turn);
    item_list_add_first(&share->items, item);
    self->items++;
}

queue_item *round_robin_peek(const round_robin *self)
{
    return self->items ? TAILQ_FIRST(&self->turns)->items.first : NULL;
}

queue_item *round_robin_take(round_robin *self)
{
    queue_share *share = TAILQ_FIRST(&self->turns);
    if (!share) return NULL;
    queue_item *item = item_list_take(&share->items);
    self->items--;
    TAILQ_REMOVE(&self->turns, share, turn);
    if (share->items.count)
        TAILQ_INSERT_TAIL(&self->turns, share, turn);
    else
        self->jobs--;
    return item;
}

void round_robin_withdraw(round_robin *self, queue_share *shares, item_list *out)
{
    queue_share *share = &shares[self->kind];
    if (!share->items.count) return;
    TAILQ_REMOVE(&self->turns, share, turn);
    self->jobs--;
    self->items -= share->items.count;
    for (queue_item *item; (item = item_list_take(&share->items));)
        item_list_add(out, item);
}

void queue_init(queue *self, queue_kind kind, portion_rule portion)
{
    *self = (queue){.lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP, .portion = portion};
    sem_init(&self->bell, 0, 0);
    round_robin_init(&self->waiting, kind);
}

/* One sleeper is woken, unless enough are waking already, and it wakes the next if need be. Ringing
 * after the unlock spares it a second sleep on the lock. */
static void unlock_and_wake(queue *self, int taken)
{
    const round_robin *waiting = &self->waiting;
    const nanoseconds each = service_rate_update(&self->rate, taken, waiting->items, clock_now());
    atomic_store_explicit(&self->round_time, each * waiting->jobs, memory_order_relaxed);
    atomic_store_explicit(&self->backlog_time, each * waiting->items, memory_order_relaxed);
    const bool rings =
        self->sleepers && (self->closed || waiting->items > self->waking * self->portion.least);
    self->sleepers -= rings;
    self->waking += rings;
    pthread_mutex_unlock(&self->lock);
    if (rings) sem_post(&self->bell);
}

void queue_put(queue *self, item_list items)
{
    if (!items.count) return;
    pthread_mutex_lock(&self->lock);
    for (queue_item *item; (item = item_list_take(&items));)
        round_robin_add(&self->waiting, item);
    unlock_and_wake(self, 0);
}

void queue_put_one(queue *self, queue_item *item)
{
    item_list alone = {0};
    item_list_add(&alone, item);
    queue_put(self, alone);
}

void queue_put_back(queue *self, item_list items)
{
    if (!items.count) return;
    item_list reversed = {0};
    for (queue_item *item; (item = item_list_take(&items));)
        item_list_add_first(&reversed, item);
    pthread_mutex_lock(&self->lock);
    for (queue_item *item; (item = item_list_take(&reversed));)
        round_robin_add_first(&self->waiting, item);
    unlock_and_wake(self, 0);
}

int queue_take(queue *self, queue_item **out)
{
    pthread_mutex_lock(&self->lock);
    while (!self->waiting.items && !self->closed) {
        self->sleepers++;
        pthread_mutex_unlock(&self->lock);
        (void)TEMP_FAILURE_RETRY(sem_wait(&self->bell));
        pthread_mutex_lock(&self->lock);
        self->waking--;
    }
    const portion_rule *rule = &self->portion;
    const int portion = clamp_int(self->waiting.items / rule->threads, rule->least, rule->most);
    int count = 0;
    while (count < portion && self->waiting.items)
        out[count++] = round_robin_take(&self->waiting);
    unlock_and_wake(self, count);
    return count;
}

void queue_withdraw(queue *self, queue_share *shares, item_list *out)
{
    pthread_mutex_lock(&self->lock);
    round_robin_withdraw(&self->waiting, shares, out);
    unlock_and_wake(self, 0);
}

nanoseconds queue_expected_wait(queue *self, int items)
{
    return clock_earlier(items * atomic_load_explicit(&self->round_time, memory_order_relaxed),
                         atomic_load_explicit(&self->backlog_time, memory_order_relaxed));
}

int queue_depth(queue *self)
{
    pthread_mutex_lock(&self->lock);
    const int depth = self->waiting.items;
    pthread_mutex_unlock(&self->lock);
    return depth;
}

void queue_close(queue *self)
{
    pthread_mutex_lock(&self->lock);
    self->closed = true;
    unlock_and_wake(self, 0);
}

void queue_destroy(queue *self)
{
    sem_destroy(&self->bell);
    pthread_mutex_destroy(&self->lock);
}
