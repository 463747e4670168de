#include "gpu/cache.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>

enum {
    MAX_BLOCKS = 4096,
    BLOCK_ALIGNMENT = 256
};

struct cache_block {
    cache_key key;
    size_t start, end;
    int leases;
    bool is_filled;
    LIST_ENTRY(cache_block) in_bucket;
    TAILQ_ENTRY(cache_block) by_address;
    TAILQ_ENTRY(cache_block) in_line; /* with no lease: in `idle` or in `unused` */
};

TAILQ_HEAD(block_list, cache_block);

struct device_cache {
    pthread_mutex_t lock;
    uint8_t *memory;
    size_t bytes;
    struct block_list placed, unused;
    struct block_list idle; /* stalest first */
    LIST_HEAD(bucket, cache_block) buckets[MAX_BLOCKS];
    cache_block blocks[MAX_BLOCKS];
};

device_cache *device_cache_create(uint8_t *memory, size_t bytes)
{
    device_cache *cache = calloc(1, sizeof *cache);
    if (!cache) return NULL;
    pthread_mutex_init(&cache->lock, NULL);
    cache->memory = memory;
    cache->bytes = bytes;
    TAILQ_INIT(&cache->placed);
    TAILQ_INIT(&cache->unused);
    TAILQ_INIT(&cache->idle);
    for (int i = 0; i < MAX_BLOCKS; i++)
        TAILQ_INSERT_TAIL(&cache->unused, &cache->blocks[i], in_line);
    return cache;
}

void device_cache_destroy(device_cache *cache)
{
    if (cache) pthread_mutex_destroy(&cache->lock);
    free(cache);
}

size_t device_cache_host_bytes(void)
{
    return sizeof(device_cache);
}

static struct bucket *bucket_of(device_cache *cache, cache_key key)
{
    return &cache->buckets[(4 * key.id + key.content) % MAX_BLOCKS];
}

/* The free stretch that ends at `next`, or with NULL at the end of the memory. */
typedef struct gap {
    cache_block *next;
    size_t start, bytes;
} gap;

static gap gap_before(device_cache *cache, cache_block *next)
{
    const cache_block *previous =
        next ? TAILQ_PREV(next, block_list, by_address) : TAILQ_LAST(&cache->placed, block_list);
    const size_t start = previous ? previous->end : 0;
    return (gap){next, start, (next ? next->start : cache->bytes) - start};
}

/* Returns the gap that it leaves. */
static gap forget(device_cache *cache, cache_block *block)
{
    cache_block *next = TAILQ_NEXT(block, by_address);
    LIST_REMOVE(block, in_bucket);
    TAILQ_REMOVE(&cache->placed, block, by_address);
    TAILQ_INSERT_HEAD(&cache->unused, block, in_line);
    return gap_before(cache, next);
}

/* Evicts the stalest blocks until a gap is large enough, or none is left to evict. */
static gap make_room(device_cache *cache, size_t bytes)
{
    gap found = gap_before(cache, NULL);
    for (cache_block *next = TAILQ_FIRST(&cache->placed); next && found.bytes < bytes;
         next = TAILQ_NEXT(next, by_address))
        found = gap_before(cache, next);
    if (TAILQ_EMPTY(&cache->unused)) found.bytes = 0;
    while (found.bytes < bytes && !TAILQ_EMPTY(&cache->idle)) {
        cache_block *stalest = TAILQ_FIRST(&cache->idle);
        TAILQ_REMOVE(&cache->idle, stalest, in_line);
        found = forget(cache, stalest);
    }
    return found;
}

static cache_block *add_block(device_cache *cache, cache_key key, size_t bytes)
{
    /* What can never fit must not push out all the rest. */
    const gap room = bytes <= cache->bytes ? make_room(cache, bytes) : (gap){0};
    if (room.bytes < bytes) return NULL;
    cache_block *block = TAILQ_FIRST(&cache->unused);
    TAILQ_REMOVE(&cache->unused, block, in_line);
    *block = (cache_block){.key = key, .start = room.start, .end = room.start + bytes, .leases = 1};
    LIST_INSERT_HEAD(bucket_of(cache, key), block, in_bucket);
    if (room.next)
        TAILQ_INSERT_BEFORE(room.next, block, by_address);
    else
        TAILQ_INSERT_TAIL(&cache->placed, block, by_address);
    return block;
}

static cache_block *find_block(device_cache *cache, cache_key key)
{
    cache_block *block = LIST_FIRST(bucket_of(cache, key));
    while (block && !cache_keys_equal(block->key, key))
        block = LIST_NEXT(block, in_bucket);
    return block;
}

static cache_lease lease_if_filled(device_cache *cache, cache_block *block)
{
    if (!block || !block->is_filled) return (cache_lease){0};
    if (block->leases++ == 0) TAILQ_REMOVE(&cache->idle, block, in_line);
    return (cache_lease){.block = block, .address = cache->memory + block->start};
}

cache_lease device_cache_lease(device_cache *cache, cache_key key, size_t bytes)
{
    pthread_mutex_lock(&cache->lock);
    cache_block *found = find_block(cache, key);
    cache_lease lease = lease_if_filled(cache, found);
    if (!found) lease.block = add_block(cache, key, round_up(max_size(bytes, 1), BLOCK_ALIGNMENT));
    lease.must_fill = !found && lease.block;
    if (lease.must_fill) lease.address = cache->memory + lease.block->start;
    pthread_mutex_unlock(&cache->lock);
    return lease;
}

cache_lease device_cache_lease_last(device_cache *cache, cache_key key)
{
    pthread_mutex_lock(&cache->lock);
    cache_lease lease = lease_if_filled(cache, find_block(cache, key));
    pthread_mutex_unlock(&cache->lock);
    lease.is_last = true;
    return lease;
}

void device_cache_return(device_cache *cache, cache_lease lease, bool succeeded)
{
    cache_block *block = lease.block;
    if (!block) return;
    pthread_mutex_lock(&cache->lock);
    if (succeeded && (lease.must_fill || lease.is_last)) block->is_filled = lease.must_fill;
    block->leases--;
    if (!block->leases && block->is_filled)
        TAILQ_INSERT_TAIL(&cache->idle, block, in_line);
    else if (!block->leases)
        forget(cache, block);
    pthread_mutex_unlock(&cache->lock);
}
