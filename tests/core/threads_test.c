#include "core/threads.h"
#include "tests/support/suite.h"

#include <sys/resource.h>

START_TEST(a_time_slice_comes_back_and_changes_nothing_else)
{
    ck_assert_int_eq(setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + 1), 0);
    const int before = getpriority(PRIO_PROCESS, 0);
    const nanoseconds usual = set_time_slice(PROMPT_TIME_SLICE);
    ck_assert_int_eq(getpriority(PRIO_PROCESS, 0), before);
    /* Kernels before 6.12 have no slice to tell of. */
    ck_assert_int_eq(set_time_slice(usual), usual ? PROMPT_TIME_SLICE : 0);
    ck_assert_int_eq(set_time_slice(usual), usual);
}

SUITE(threads)
{
    tcase_add_test(suite_case(suite, "scheduling"),
                   a_time_slice_comes_back_and_changes_nothing_else);
}
