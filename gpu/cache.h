/* What stays on the device from batch to batch: lens maps, features and pyramids. All lanes share
 * it. Everything here has a twin on the host, so the stalest block can always make room for a new
 * one. It only keeps the books, and makes no CUDA call. Safe from any thread. */
#pragma once

#include "core/portable.h"

typedef enum cache_content {
    CACHED_MAP,
    CACHED_CLEARANCE,
    CACHED_CORNERS,
    CACHED_DESCRIPTORS,
    CACHED_PYRAMID
} cache_content;

typedef struct cache_key {
    uint64_t id;
    cache_content content;
} cache_key;

typedef struct device_cache device_cache;
typedef struct cache_block cache_block;

/* A batch's hold on a block, which keeps it from being evicted. */
typedef struct cache_lease {
    cache_block *block; /* NULL if there is no room, or another batch is still filling it */
    uint8_t *address;
    bool must_fill;
    bool is_last;
} cache_lease;

/* Manages `bytes` of device memory. Returns NULL without host memory. */
device_cache *device_cache_create(uint8_t *memory, size_t bytes);

/* Accepts NULL. */
void device_cache_destroy(device_cache *cache);

/* The host memory that one takes. */
size_t device_cache_host_bytes(void);

cache_lease device_cache_lease(device_cache *cache, cache_key key, size_t bytes);

/* For content that nobody will want again. It takes a block only if that is filled already. */
cache_lease device_cache_lease_last(device_cache *cache, cache_key key);

/* Only if the work `succeeded` is a block that it filled kept, or one that it used last freed. */
void device_cache_return(device_cache *cache, cache_lease lease, bool succeeded);

static inline bool cache_keys_equal(cache_key a, cache_key b)
{
    return a.id == b.id && a.content == b.content;
}
