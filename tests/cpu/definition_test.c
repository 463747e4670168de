/* The plain C against the rules followed naively. */
#include "tests/cpu/naive.h"
#include "tests/support/scenario_cases.h"

static void run_naively(fixture *self, const void *context)
{
    (void)context;
    naive_run(self);
}

START_TEST(plain_c_follows_the_rules)
{
    assert_scenario_equal("cpu_definition", &scenarios[_i], run_naively, NULL);
}
END_TEST

SUITE(cpu_definition)
{
    add_scenario_cases(suite, plain_c_follows_the_rules);
}
