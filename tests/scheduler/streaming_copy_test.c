#include "scheduler/streaming_copy.h"
#include "tests/support/random.h"
#include "tests/support/suite.h"

enum {
    ROOM = 400
};

static uint8_t from[ROOM];

static void fill_source(void)
{
    rng random = {1};
    for (int i = 0; i < ROOM; i++)
        from[i] = (uint8_t)rng_between(&random, 1, 255);
}

START_TEST(it_equals_memcpy_at_every_alignment)
{
    for (size_t start = 0; start < 70; start++) {
        for (size_t bytes = 0; bytes < 260; bytes++) {
            uint8_t want[ROOM] = {0};
            uint8_t got[ROOM] = {0};
            memcpy(want + start, from + bytes % 17, bytes);
            streaming_copy(got + start, from + bytes % 17, bytes);
            if (memcmp(want, got, ROOM) != 0) ck_abort_msg("%zu bytes at %zu", bytes, start);
        }
    }
}
END_TEST

#ifdef __SSE2__
/* A processor with AVX-512 would never take this path. */
START_TEST(sse2_writes_its_lines_and_no_more)
{
    const size_t bytes = (size_t)_i * CACHE_LINE;
    uint8_t want[ROOM] = {0};
    _Alignas(CACHE_LINE) uint8_t got[ROOM] = {0};
    memcpy(want, from + 3, bytes);
    stream_lines_sse2(got, from + 3, bytes);
    ck_assert_mem_eq(got, want, ROOM);
}
END_TEST
#endif

SUITE(streaming_copy)
{
    TCase *cases = suite_case(suite, "copy");
    tcase_add_checked_fixture(cases, fill_source, NULL);
    tcase_add_test(cases, it_equals_memcpy_at_every_alignment);
#ifdef __SSE2__
    tcase_add_loop_test(cases, sse2_writes_its_lines_and_no_more, 0, 4);
#endif
}
