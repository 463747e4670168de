#include "scheduler/budget.h"

#include "core/poison.h"

#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
    WORD_BITS = 64,
    MEBIBYTE = 1 << 20,
    /* Blocks this large come from a high end. Unless they are pinned, their pages go back to the
     * system. */
    LARGE_BYTES = 32 * MEBIBYTE
};

#define NOWHERE SIZE_MAX

/* Positions and counts are in granules. */
struct budget {
    pthread_mutex_t lock;
    uint8_t *base;
    const char *name;
    size_t capacity, pinned, used, peak;
    size_t rover; /* where next_fit() goes on */
    atomic_int jobs;
    budget_reclaimer reclaimer;
    uint64_t taken[]; /* a bit for each granule */
};

static size_t granules(size_t bytes)
{
    return max_size(bytes / BUDGET_GRANULE + (bytes % BUDGET_GRANULE != 0), 1);
}

budget *budget_create(named_limit bytes)
{
    const size_t capacity = bytes.most / BUDGET_GRANULE;
    budget *pool = calloc(1, sizeof *pool + (capacity / WORD_BITS + 1) * sizeof(uint64_t));
    if (!pool) return NULL;
    pool->base = mmap(NULL, capacity * BUDGET_GRANULE, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pool->base == MAP_FAILED) {
        free(pool);
        return NULL;
    }
    (void)madvise(pool->base, capacity * BUDGET_GRANULE, MADV_HUGEPAGE); /* only a hint */
    pool->name = bytes.name;
    pool->capacity = capacity;
    /* It is held for less time than a sleep takes, so spin first. */
    pool->lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
    return pool;
}

status budget_pin(budget *pool, size_t bytes, backend *device, problem *why)
{
    const size_t count = min_size(bytes / MEBIBYTE * MEBIBYTE / BUDGET_GRANULE, pool->capacity);
    if (!count) return STATUS_OK;
    const status result = device->pin(device, pool->base, count * BUDGET_GRANULE, why);
    if (result == STATUS_OK) pool->pinned = count;
    return result;
}

void budget_tune_heap(void)
{
#ifdef M_MMAP_THRESHOLD
    (void)mallopt(M_MMAP_THRESHOLD, BUDGET_NOTICED_BYTES);
    (void)mallopt(M_TRIM_THRESHOLD, 2 * BUDGET_NOTICED_BYTES);
#endif
}

void budget_set_reclaimer(budget *pool, budget_reclaimer reclaimer)
{
    pool->reclaimer = reclaimer;
}

size_t budget_pinned_bytes(const budget *pool)
{
    return pool->pinned * BUDGET_GRANULE;
}

bool budget_holds(const budget *pool, const void *address)
{
    return (uintptr_t)address - (uintptr_t)pool->base < pool->capacity * BUDGET_GRANULE;
}

void budget_join(budget *pool)
{
    atomic_fetch_add(&pool->jobs, 1);
}

void budget_leave(budget *pool)
{
    /* Under the lock, so that no refusal sees this job's blocks but not the job. */
    pthread_mutex_lock(&pool->lock);
    atomic_fetch_sub(&pool->jobs, 1);
    pthread_mutex_unlock(&pool->lock);
}

/* The first granule in [from, end) that is `taken` or not, as asked; `end` if there is none. */
static size_t find(const budget *pool, size_t from, size_t end, bool taken)
{
    const uint64_t flip = taken ? 0 : UINT64_MAX;
    while (from < end) {
        const uint64_t rest = (pool->taken[from / WORD_BITS] ^ flip) >> (from % WORD_BITS);
        if (rest) return min_size(from + (size_t)__builtin_ctzll(rest), end);
        from = (from / WORD_BITS + 1) * WORD_BITS;
    }
    return end;
}

static size_t lowest_fit(const budget *pool, size_t from, size_t end, size_t count)
{
    for (;;) {
        const size_t start = find(pool, from, end, false);
        if (count > end - start) return NOWHERE;
        from = find(pool, start, start + count, true);
        if (from == start + count) return start;
    }
}

static size_t highest_fit(const budget *pool, size_t from, size_t end, size_t count)
{
    size_t best = NOWHERE;
    while (from < end) {
        const size_t start = find(pool, from, end, false);
        from = find(pool, start, end, true);
        if (from - start >= count) best = from - count;
    }
    return best;
}

static void toggle(budget *pool, size_t from, size_t count)
{
    while (count) {
        const size_t shift = from % WORD_BITS;
        const size_t bits = min_size(count, WORD_BITS - shift);
        pool->taken[from / WORD_BITS] ^= UINT64_MAX >> (WORD_BITS - bits) << shift;
        from += bits;
        count -= bits;
    }
}

/* No block lies across the end of the pinned part. */
static size_t packed_fit(const budget *pool, size_t count)
{
    const size_t start = lowest_fit(pool, 0, pool->pinned, count);
    return start != NOWHERE ? start : lowest_fit(pool, pool->pinned, pool->capacity, count);
}

/* On a busy server the lowest fit lies past hundreds of gaps, and the search holds the lock. So a
 * block follows the last one, as long as that keeps it within twice what is in use. */
static size_t next_fit(budget *pool, size_t count)
{
    const size_t end = min_size(2 * pool->used, pool->pinned);
    size_t start = pool->rover < end ? lowest_fit(pool, pool->rover, end, count) : NOWHERE;
    if (start == NOWHERE) start = packed_fit(pool, count);
    if (start != NOWHERE) pool->rover = start + count;
    return start;
}

/* In pinned memory a large block needs no fresh pages, and the GPU copies it directly. The lower
 * half is its last resort, and a block that only stands in should not take resident memory. */
static size_t large_fit(const budget *pool, size_t count, bool stands_in)
{
    size_t start = stands_in ? NOWHERE : highest_fit(pool, pool->pinned / 2, pool->pinned, count);
    if (start == NOWHERE) start = highest_fit(pool, pool->pinned, pool->capacity, count);
    return start != NOWHERE ? start : highest_fit(pool, 0, pool->pinned, count);
}

static size_t ceiling(const budget *pool, budget_use use)
{
    if (use == BUDGET_FOR_NEW_WORK) return pool->capacity - pool->capacity / 4;
    return use == BUDGET_FOR_PIXELS ? pool->capacity - pool->capacity / 16 : pool->capacity;
}

static void uncommit(const budget *pool, uint8_t *block, size_t bytes)
{
    if (block >= pool->base + pool->pinned * BUDGET_GRANULE)
        (void)madvise(block, bytes, MADV_DONTNEED);
}

static status refuse_size(const budget *pool, budget_claim claim, problem *why)
{
    return problem_set(why, STATUS_TOO_LARGE,
                       "this request needs at least %zu MiB, more than an idle server can lend it; "
                       "send less at once, or raise %s",
                       claim.held / MEBIBYTE + claim.bytes / MEBIBYTE + 1, pool->name);
}

status budget_check_size(const budget *pool, budget_claim claim, problem *why)
{
    /* Only the longer side of the pinned part's end is sure to hold it all in one piece. */
    const size_t longest = max_size(pool->pinned, pool->capacity - pool->pinned);
    const size_t needed = claim.held / BUDGET_GRANULE + granules(claim.bytes);
    return needed <= min_size(ceiling(pool, claim.use), longest) ? STATUS_OK
                                                                 : refuse_size(pool, claim, why);
}

static void occupy(budget *pool, size_t start, size_t count)
{
    toggle(pool, start, count);
    pool->used += count;
    pool->peak = max_size(pool->peak, pool->used);
}

static void *take(budget *pool, budget_claim claim, bool must_pack, problem *why)
{
    const size_t count = granules(claim.bytes);
    const bool large = claim.bytes >= (claim.stands_in ? BUDGET_NOTICED_BYTES : LARGE_BYTES);
    size_t start = NOWHERE;
    pthread_mutex_lock(&pool->lock);
    if (pool->used + count <= ceiling(pool, claim.use))
        start = large       ? large_fit(pool, count, claim.stands_in)
                : must_pack ? packed_fit(pool, count)
                            : next_fit(pool, count);
    if (start != NOWHERE) occupy(pool, start, count);
    const bool is_alone = atomic_load(&pool->jobs) <= 1;
    pthread_mutex_unlock(&pool->lock);
    if (start == NOWHERE) {
        if (is_alone)
            refuse_size(pool, claim, why);
        else if (budget_check_size(pool, claim, why) == STATUS_OK)
            problem_set(why, STATUS_OVERLOADED,
                        "other requests fill the server's memory budget; retry shortly");
        return NULL;
    }

    uint8_t *block = pool->base + start * BUDGET_GRANULE;
    if (large) uncommit(pool, block, claim.bytes);
    UNPOISON(block, claim.bytes);
    POISON(block + claim.bytes, count * BUDGET_GRANULE - claim.bytes);
    return block;
}

void *budget_take_free(budget *pool, budget_claim claim, problem *why)
{
    return take(pool, claim, true, why);
}

void *budget_take(budget *pool, budget_claim claim, problem *why)
{
    const budget_reclaimer *helper = &pool->reclaimer;
    void *block = take(pool, claim, false, why);
    while (!block && why->code == STATUS_OVERLOADED && helper->reclaim &&
           helper->reclaim(helper->context))
        block = budget_take_free(pool, claim, why);
    return block;
}

bool budget_extend(budget *pool, void *block, size_t bytes, budget_claim claim)
{
    const size_t start = (size_t)((uint8_t *)block - pool->base) / BUDGET_GRANULE;
    const size_t from = start + granules(bytes);
    const size_t end = start + granules(claim.bytes);
    if (end > (start < pool->pinned ? pool->pinned : pool->capacity)) return false;
    pthread_mutex_lock(&pool->lock);
    const bool fits =
        pool->used + end - from <= ceiling(pool, claim.use) && find(pool, from, end, true) == end;
    if (fits) occupy(pool, from, end - from);
    pthread_mutex_unlock(&pool->lock);
    if (fits) UNPOISON(block, claim.bytes);
    return fits;
}

void budget_give(budget *pool, void *block, size_t bytes)
{
    if (!block) return;
    const size_t count = granules(bytes);
    if (bytes >= LARGE_BYTES) uncommit(pool, block, bytes);
    POISON(block, count * BUDGET_GRANULE);
    pthread_mutex_lock(&pool->lock);
    toggle(pool, (size_t)((uint8_t *)block - pool->base) / BUDGET_GRANULE, count);
    pool->used -= count;
    pthread_mutex_unlock(&pool->lock);
}

budget_usage budget_measure(budget *pool)
{
    pthread_mutex_lock(&pool->lock);
    const budget_usage usage = {pool->capacity * BUDGET_GRANULE, pool->pinned * BUDGET_GRANULE,
                                pool->used * BUDGET_GRANULE, pool->peak * BUDGET_GRANULE};
    pthread_mutex_unlock(&pool->lock);
    return usage;
}

void budget_destroy(budget *pool)
{
    if (!pool) return;
    UNPOISON(pool->base, pool->capacity * BUDGET_GRANULE);
    munmap(pool->base, pool->capacity * BUDGET_GRANULE);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}
