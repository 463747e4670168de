/* Ordering of distinct rank keys, highest first, in place. Once cancelled, they stay in any order.
 */
#pragma once

#include "core/cancel.h"
#include "core/portable.h"

enum {
    KEYS_PER_POLL = 4096
};

static inline bool cancelled_at_key(size_t index)
{
    return index % KEYS_PER_POLL == 0 && cancelled();
}

/* Puts the key of rank `rank` (from 0, below `count`) in its place, with all higher ones before. */
void keys_split_at(uint64_t *keys, size_t count, size_t rank);

void keys_sort(uint64_t *keys, size_t count);
