#include "scheduler/service_rate.h"
#include "tests/support/suite.h"

/* Takes one item every `step` from a queue that stays 500 deep, and returns the last estimate. */
static nanoseconds serve(service_rate *self, nanoseconds *now, nanoseconds step, nanoseconds span)
{
    nanoseconds wait = 0;
    for (const nanoseconds end = *now + span; *now < end; *now += step)
        wait = 500 * service_rate_update(self, 1, 500, *now);
    return wait;
}

START_TEST(the_expected_wait_follows_the_recent_rate)
{
    service_rate seen = {0};
    nanoseconds now = SECOND;
    ck_assert_int_eq(serve(&seen, &now, 10 * MILLISECOND, SECOND), 0);
    ck_assert_double_eq_tol(serve(&seen, &now, 10 * MILLISECOND, 60 * SECOND), 5e9, 1e8);
    ck_assert_double_eq_tol(serve(&seen, &now, 40 * MILLISECOND, 40 * SECOND), 20e9, 1e9);
    ck_assert_int_eq(service_rate_update(&seen, 500, 0, now), 0);
    ck_assert_int_eq(service_rate_update(&seen, 0, 1000, now + 100 * SECOND), 0);
}

SUITE(service_rate)
{
    tcase_add_test(suite_case(suite, "estimate"), the_expected_wait_follows_the_recent_rate);
}
