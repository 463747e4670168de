/* Turns the scenarios of scenarios.h into test cases. */
#pragma once

#include "tests/support/scenarios.h"
#include "tests/support/suite.h"

/* Adds a case for each scenario, in which `test` gets the scenario's index as _i. */
static inline void add_scenario_cases(Suite *suite, const TTest *test)
{
    for (int i = 0; i < scenario_count; i++)
        tcase_add_loop_test(suite_case(suite, scenarios[i].name), test, i, i + 1);
}

static inline void assert_scenario_equal(const char *suite, const scenario *which,
                                         fixture_runner *run, const void *context)
{
    const comparison result = scenario_compare(which, run, context);
    ck_assert_msg(result.equal, "%s\n  again: CK_RUN_SUITE=%s CK_RUN_CASE=%s CORNERD_SEED=%d",
                  result.report, suite, which->name, result.seed);
}
