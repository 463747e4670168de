#include "scheduler/job.h"
#include "tests/support/fake_backend.h"
#include "tests/support/random.h"
#include "tests/support/suite.h"

#include <sys/mman.h>

enum {
    MIB = 1 << 20,
    SLOTS = 200
};

typedef struct block {
    uint8_t *data;
    size_t size;
} block;

static problem refusal;

static budget *pool_of(size_t bytes)
{
    return budget_create((named_limit){bytes, "the budget"});
}

static backend *pin_on_new_device(budget *pool, size_t bytes)
{
    backend *device = NULL;
    problem why;
    fake_backend_reset();
    fake_backend_open(&(gpu_config){0}, &device, &why);
    ck_assert_int_eq(budget_pin(pool, bytes, device, &why), STATUS_OK);
    return device;
}

static void *take(budget *pool, size_t bytes, budget_use use)
{
    return budget_take(pool, (budget_claim){.bytes = bytes, .use = use}, &refusal);
}

static status check_size(const budget *pool, size_t bytes)
{
    return budget_check_size(pool, (budget_claim){.bytes = bytes, .use = BUDGET_FOR_PROGRESS},
                             &refusal);
}

static void expect_apart(const block *blocks, const block *added)
{
    for (const block *other = blocks; other < blocks + SLOTS; other++)
        if (other != added && other->data && other->data < added->data + added->size &&
            added->data < other->data + other->size)
            ck_abort_msg("two blocks overlap");
}

START_TEST(blocks_never_overlap_or_cross_the_pinned_end)
{
    budget *pool = pool_of(200 * MIB + 12345);
    backend *device = pin_on_new_device(pool, 50 * MIB);
    uint8_t *base = take(pool, 1, BUDGET_FOR_PROGRESS);
    budget_give(pool, base, 1);

    rng random = {1};
    block blocks[SLOTS] = {0};
    int granted = 0;
    for (int step = 0; step < 5000; step++) {
        block *slot = &blocks[rng_between(&random, 0, SLOTS - 1)];
        budget_give(pool, slot->data, slot->size);
        slot->size = (size_t)rng_between(&random, 1, step % 50 ? MIB : 60 * MIB);
        slot->data = take(pool, slot->size, BUDGET_FOR_PROGRESS);
        if (!slot->data) continue;
        granted++;
        expect_apart(blocks, slot);
        const size_t start = (size_t)(slot->data - base);
        ck_assert(start + slot->size <= (start < 50 * MIB ? 50 * MIB : 200 * MIB));
    }
    ck_assert_int_gt(granted, 4000);
    for (int i = 0; i < SLOTS; i++)
        budget_give(pool, blocks[i].data, blocks[i].size);
    ck_assert_uint_eq(budget_measure(pool).used, 0);

    ck_assert_int_eq(check_size(pool, 150 * MIB), STATUS_OK);
    ck_assert_int_eq(check_size(pool, 150 * MIB + 1), STATUS_TOO_LARGE);
    ck_assert_ptr_nonnull(take(pool, 150 * MIB, BUDGET_FOR_PROGRESS));
    device->destroy(device);
    budget_destroy(pool);
}

START_TEST(small_blocks_stay_within_twice_what_is_in_use)
{
    budget *pool = pool_of(200 * MIB);
    backend *device = pin_on_new_device(pool, 100 * MIB);
    const uint8_t *base = take(pool, 1, BUDGET_FOR_PROGRESS);

    rng random = {2};
    block blocks[SLOTS] = {0};
    for (int step = 0; step < 5000; step++) {
        block *slot = &blocks[rng_between(&random, 0, SLOTS - 1)];
        budget_give(pool, slot->data, slot->size);
        slot->size = (size_t)rng_between(&random, 1, MIB / 8);
        slot->data = take(pool, slot->size, BUDGET_FOR_PROGRESS);
        expect_apart(blocks, slot);
        ck_assert_uint_le((size_t)(slot->data - base) + slot->size, 2 * budget_measure(pool).peak);
    }
    device->destroy(device);
    budget_destroy(pool);
}

START_TEST(each_use_leaves_room_for_the_next)
{
    budget *pool = pool_of(16 * MIB);
    static const int wanted[] = {12, 3, 1};
    for (budget_use use = BUDGET_FOR_NEW_WORK; use <= BUDGET_FOR_PROGRESS; use++) {
        int count = 0;
        while (take(pool, MIB, use))
            count++;
        ck_assert_int_eq(count, wanted[use]);
    }
    ck_assert_ptr_null(take(pool, SIZE_MAX, BUDGET_FOR_PROGRESS));
    budget_destroy(pool);
}

START_TEST(only_other_jobs_make_a_refusal_worth_a_retry)
{
    budget *pool = pool_of(16 * MIB);
    budget_join(pool);
    ck_assert_ptr_nonnull(take(pool, 8 * MIB, BUDGET_FOR_NEW_WORK));
    budget_claim claim = {.bytes = 12 * MIB, .use = BUDGET_FOR_NEW_WORK};
    ck_assert(!budget_take(pool, claim, &refusal) && refusal.code == STATUS_TOO_LARGE);
    budget_join(pool);
    ck_assert(!budget_take(pool, claim, &refusal) && refusal.code == STATUS_OVERLOADED);
    claim.held = MIB;
    ck_assert(!budget_take(pool, claim, &refusal) && refusal.code == STATUS_TOO_LARGE);
    budget_destroy(pool);
}

START_TEST(a_large_block_goes_back_to_the_system)
{
    budget *pool = pool_of(64 * MIB);
    uint8_t *large = take(pool, 40 * MIB, BUDGET_FOR_PIXELS);
    large[0] = 1;
    budget_give(pool, large, 40 * MIB);
    unsigned char resident = 1;
    ck_assert_int_eq(mincore(large, 1, &resident), 0);
    ck_assert_int_eq(resident & 1, 0);
    budget_destroy(pool);
}

START_TEST(large_blocks_get_only_the_upper_half_of_pinned_memory)
{
    budget *pool = pool_of(600 * MIB);
    backend *device = pin_on_new_device(pool, 200 * MIB);
    const uint8_t *base = take(pool, 1, BUDGET_FOR_PROGRESS);
    const budget_claim stand_in = {40 * MIB, .use = BUDGET_FOR_PROGRESS, .stands_in = true};
    ck_assert_ptr_eq(budget_take(pool, stand_in, &refusal), base + 560 * MIB);
    static const size_t starts[] = {160, 120, 520};
    for (size_t i = 0; i < ARRAY_LEN(starts); i++)
        ck_assert_ptr_eq(take(pool, 40 * MIB, BUDGET_FOR_NEW_WORK), base + starts[i] * MIB);
    device->destroy(device);
    budget_destroy(pool);
}

START_TEST(a_job_frees_all_that_it_took)
{
    budget *pool = pool_of(16 * MIB);
    problem why;
    struct job *job = job_create(pool, &why);
    static const size_t sizes[] = {0, 1, 63, 60000, 70000, 0, 5, MIB};
    uint8_t *blocks[ARRAY_LEN(sizes)];
    for (size_t i = 0; i < ARRAY_LEN(sizes); i++) {
        blocks[i] = job_alloc(job, sizes[i], &why);
        ck_assert(blocks[i] && (uintptr_t)blocks[i] % 64 == 0);
        memset(blocks[i], (int)i, sizes[i]);
    }
    for (size_t i = 0; i < ARRAY_LEN(sizes); i++)
        ck_assert(!sizes[i] || (blocks[i][0] == i && blocks[i][sizes[i] - 1] == i));
    ck_assert_ptr_null(job_alloc(job, SIZE_MAX, &why));
    ck_assert_int_eq(why.code, STATUS_TOO_LARGE);
    job_release(job);
    ck_assert_uint_eq(budget_measure(pool).used, 0);
    budget_destroy(pool);
}

START_TEST(an_announced_size_is_only_a_hint)
{
    static const size_t hints[] = {0, 10, 3000000, 30000000};
    static uint8_t piece[1000];
    budget *pool = pool_of(64 * MIB);
    problem why;
    struct job *job = job_create(pool, &why);
    for (size_t i = 0; i < 3000; i++) {
        memset(piece, (int)i, sizeof piece);
        ck_assert(!job_append_body(job, (span){piece, sizeof piece}, hints[_i], &why));
        ck_assert_uint_le(budget_measure(pool).used, 128 * 1024 + 256 * job->body.size);
    }
    for (size_t i = 0; i < 3000; i++)
        ck_assert_uint_eq(job->body.data[i * sizeof piece + 999], i % 256);
    job_release(job);
    ck_assert_uint_eq(budget_measure(pool).used, 0);
    budget_destroy(pool);
}

START_TEST(a_photo_is_never_moved_but_for_a_small_opening)
{
    static uint8_t piece[16000];
    budget *pool = pool_of(64 * MIB);
    problem why;
    struct job *job = job_create(pool, &why);
    const size_t before = budget_measure(pool).used;
    if (_i) ck_assert(!job_append_body(job, (span){piece, 100}, 2000000, &why));
    ck_assert_uint_eq(budget_measure(pool).used, before);
    ck_assert(!job_append_body(job, (span){piece, sizeof piece}, 2000000, &why));
    const uint8_t *start = job->body.data;
    while (job->body.size + sizeof piece <= 2000000)
        ck_assert(!job_append_body(job, (span){piece, sizeof piece}, 2000000, &why));
    ck_assert_ptr_eq(job->body.data, start);
    job_release(job);
    budget_destroy(pool);
}

START_TEST(a_trimmed_body_grows_again_even_if_it_nearly_fills_the_pool)
{
    static uint8_t piece[MIB];
    budget *pool = pool_of(64 * MIB);
    problem why;
    struct job *job = job_create(pool, &why);
    for (size_t i = 0; i < 45; i++) {
        memset(piece, (int)i, sizeof piece);
        ck_assert(!(i && _i ? job_append_late_body
                            : job_append_body)(job, (span){piece, sizeof piece}, 45 * MIB, &why));
        job_trim_body(job);
        ck_assert_uint_le(budget_measure(pool).used, 128 * 1024 + 2 * job->body.size);
    }
    for (size_t i = 0; i < 45; i++)
        ck_assert_uint_eq(job->body.data[i * MIB + 999], i);
    job_release(job);
    ck_assert_uint_eq(budget_measure(pool).used, 0);
    budget_destroy(pool);
}

START_TEST(trimmed_bodies_leave_room_in_one_piece)
{
    static uint8_t piece[10000];
    struct job *jobs[20];
    budget *pool = pool_of(64 * MIB);
    problem why;
    for (size_t i = 0; i < ARRAY_LEN(jobs); i++)
        jobs[i] = job_create(pool, &why);
    memset(piece, 7, sizeof piece);
    for (size_t i = 0; i < ARRAY_LEN(jobs); i++)
        ck_assert(!job_append_body(jobs[i], (span){piece, sizeof piece}, (size_t)2 * MIB, &why));
    for (size_t i = 0; i < ARRAY_LEN(jobs); i++)
        job_trim_body(jobs[i]);
    void *large = take(pool, (size_t)60 * MIB, BUDGET_FOR_PROGRESS);
    ck_assert_ptr_nonnull(large);
    budget_give(pool, large, (size_t)60 * MIB);
    for (size_t i = 0; i < ARRAY_LEN(jobs); i++) {
        ck_assert_mem_eq(jobs[i]->body.data, piece, sizeof piece);
        job_release(jobs[i]);
    }
    budget_destroy(pool);
}

static bool release_job(void *context)
{
    struct job **spare = (struct job **)context;
    const bool had_one = *spare;
    job_release(*spare);
    *spare = NULL;
    return had_one;
}

START_TEST(a_shortage_reclaims_memory_but_not_for_a_late_body)
{
    static uint8_t piece[8 * MIB];
    const span body = {piece, sizeof piece};
    budget *pool = pool_of(16 * MIB);
    problem why;
    struct job *spare = job_create(pool, &why);
    struct job *job = job_create(pool, &why);
    budget_set_reclaimer(pool, (budget_reclaimer){release_job, (void *)&spare});
    ck_assert_int_eq(job_append_body(spare, body, body.size, &why), STATUS_OK);
    ck_assert_int_eq(job_append_late_body(job, body, body.size, &why), STATUS_OVERLOADED);
    ck_assert_ptr_nonnull(spare);
    ck_assert_int_eq(job_append_body(job, body, body.size, &why), STATUS_OK);
    ck_assert_ptr_null(spare);
    job_release(job);
    budget_destroy(pool);
}

SUITE(budget)
{
    TCase *cases = suite_case(suite, "memory");
    tcase_add_test(cases, blocks_never_overlap_or_cross_the_pinned_end);
    tcase_add_test(cases, small_blocks_stay_within_twice_what_is_in_use);
    tcase_add_test(cases, each_use_leaves_room_for_the_next);
    tcase_add_test(cases, only_other_jobs_make_a_refusal_worth_a_retry);
    tcase_add_test(cases, a_large_block_goes_back_to_the_system);
    tcase_add_test(cases, large_blocks_get_only_the_upper_half_of_pinned_memory);
    tcase_add_test(cases, a_job_frees_all_that_it_took);
    tcase_add_loop_test(cases, an_announced_size_is_only_a_hint, 0, 4);
    tcase_add_loop_test(cases, a_photo_is_never_moved_but_for_a_small_opening, 0, 2);
    tcase_add_loop_test(cases, a_trimmed_body_grows_again_even_if_it_nearly_fills_the_pool, 0, 2);
    tcase_add_test(cases, trimmed_bodies_leave_room_in_one_piece);
    tcase_add_test(cases, a_shortage_reclaims_memory_but_not_for_a_late_body);
}
