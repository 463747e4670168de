#include "scheduler/streaming_copy.h"
#include "tests/support/random.h"
#include "tests/support/suite.h"

START_TEST(it_equals_memcpy_at_every_alignment)
{
    enum {
        ROOM = 400
    };
    uint8_t from[ROOM];
    rng random = {1};
    for (int i = 0; i < ROOM; i++)
        from[i] = (uint8_t)rng_between(&random, 1, 255);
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

SUITE(streaming_copy)
{
    tcase_add_test(suite_case(suite, "copy"), it_equals_memcpy_at_every_alignment);
}
