/* Every SIMD level against the plain C. */
#include "tests/support/scenario_cases.h"

#define LEVEL_SUITE(name, level)                                                                   \
    START_TEST(name##_equals_plain_c)                                                              \
    {                                                                                              \
        assert_scenario_equal("equivalence_" #name, &scenarios[_i], run_at_level,                  \
                              &(simd_level){level});                                               \
    }                                                                                              \
    END_TEST                                                                                       \
    SUITE(equivalence_##name)                                                                      \
    {                                                                                              \
        if (simd_level_available(level))                                                           \
            add_scenario_cases(suite, name##_equals_plain_c);                                      \
        else                                                                                       \
            suite_skip("equivalence_" #name, "this processor lacks the instructions");             \
    }

#ifdef __aarch64__
LEVEL_SUITE(neon, SIMD_NEON)
#else
LEVEL_SUITE(avx2, SIMD_AVX2)
LEVEL_SUITE(avx512, SIMD_AVX512)
#endif
