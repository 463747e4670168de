/* How much device memory is taken, and the books of its cache. Neither needs a device. */
#include "gpu/cache.h"
#include "gpu/memory_budget.h"
#include "tests/support/random.h"
#include "tests/support/suite.h"

enum {
    BLOCK = 256,
    BLOCKS = 8
};

static uint8_t memory[BLOCKS * BLOCK];

static cache_lease lease(device_cache *cache, uint64_t id, int blocks)
{
    return device_cache_lease(cache, (cache_key){id, CACHED_MAP}, (size_t)blocks * BLOCK);
}

/* Returns whether it was there already. */
static bool use(device_cache *cache, uint64_t id, int blocks)
{
    const cache_lease held = lease(cache, id, blocks);
    device_cache_return(cache, held, true);
    return held.block && !held.must_fill;
}

START_TEST(only_the_stalest_block_makes_room)
{
    device_cache *cache = device_cache_create(memory, sizeof memory);
    for (uint64_t id = 1; id <= BLOCKS; id++)
        ck_assert(!use(cache, id, 1));
    ck_assert(use(cache, 1, 1));
    ck_assert(!use(cache, 100, BLOCKS + 1));
    ck_assert(!use(cache, BLOCKS + 1, 1));
    for (uint64_t id = 1; id <= BLOCKS + 1; id++)
        if (id != 2) ck_assert(use(cache, id, 1));
    ck_assert(!use(cache, 2, 1));
    device_cache_destroy(cache);
}

START_TEST(a_block_is_shared_only_once_it_is_filled)
{
    device_cache *cache = device_cache_create(memory, sizeof memory);
    const cache_lease failing = lease(cache, 1, 1);
    ck_assert(failing.must_fill && !lease(cache, 1, 1).block);
    device_cache_return(cache, failing, false);
    ck_assert(!use(cache, 1, 1));
    const cache_lease reading = lease(cache, 1, 1);
    device_cache_return(cache, reading, false);
    ck_assert(!reading.must_fill && use(cache, 1, 1));
    device_cache_destroy(cache);
}

START_TEST(a_leased_block_keeps_its_content)
{
    device_cache *cache = device_cache_create(memory, sizeof memory);
    rng random = {1};
    cache_lease held[3] = {0};
    int hits = 0;
    for (int step = 0; step < 20000; step++) {
        cache_lease *slot = &held[step % ARRAY_LEN(held)];
        device_cache_return(cache, *slot, true);
        const int id = rng_between(&random, 1, 9);
        const int blocks = 1 + id % 3;
        *slot = lease(cache, (uint64_t)id, blocks);
        if (!slot->block) continue;
        ck_assert(slot->address + blocks * BLOCK <= memory + sizeof memory);
        if (slot->must_fill) memset(slot->address, id, (size_t)blocks * BLOCK);
        hits += !slot->must_fill;
        for (int i = 0; i < blocks; i++)
            if (slot->address[i * BLOCK] != id) ck_abort_msg("block %d was overwritten", id);
    }
    ck_assert_int_gt(hits, 1000);
    device_cache_destroy(cache);
}

START_TEST(more_small_blocks_than_it_has_books_for_take_turns)
{
    static uint8_t roomy[8 << 20];
    device_cache *cache = device_cache_create(roomy, sizeof roomy);
    for (uint64_t id = 1; id <= 10000; id++)
        ck_assert(!use(cache, id, 1));
    ck_assert(use(cache, 9000, 1) && !use(cache, 1, 1));
    device_cache_destroy(cache);
}

START_TEST(an_integrated_gpu_takes_less_unless_told)
{
    const size_t gib = (size_t)1 << 30;
    ck_assert_uint_eq(gpu_budget(0, 80 * gib, false), 4 * gib);
    ck_assert_uint_eq(gpu_budget(0, 2 * gib, false), 2 * gib - gib / 4);
    ck_assert_uint_eq(gpu_budget(0, 60 * gib, true), gib);
    ck_assert_uint_eq(gpu_budget(0, 2 * gib, true), gib / 2);
    ck_assert_uint_eq(gpu_budget(4 * gib, 6 * gib, true), 4 * gib);
}

SUITE(gpu_memory)
{
    TCase *cases = suite_case(suite, "books");
    tcase_add_test(cases, only_the_stalest_block_makes_room);
    tcase_add_test(cases, a_block_is_shared_only_once_it_is_filled);
    tcase_add_test(cases, a_leased_block_keeps_its_content);
    tcase_add_test(cases, more_small_blocks_than_it_has_books_for_take_turns);
    tcase_add_test(cases, an_integrated_gpu_takes_less_unless_told);
}
