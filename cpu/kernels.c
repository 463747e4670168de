/* Chooses the kernels for this processor. */
#include "cpu/kernels.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#define PLAIN_KERNEL(name) .name = name##_c,
static const cpu_kernels plain_kernels = {CPU_KERNELS(PLAIN_KERNEL)};

const cpu_kernels *kernels_at(simd_level level)
{
#if defined(__x86_64__)
    const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                      __builtin_cpu_supports("bmi");
    const bool avx512 =
        avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") &&
        __builtin_cpu_supports("avx512vpopcntdq") && __builtin_cpu_supports("avx512vnni");
    if (level == SIMD_AVX2 && avx2) return &avx2_kernels;
    if (level == SIMD_AVX512 && avx512) return &avx512_kernels;
#elif defined(__aarch64__)
    if (level == SIMD_NEON) return &neon_kernels;
#endif
    return level == SIMD_NONE ? &plain_kernels : NULL;
}

const char *simd_level_name(simd_level level)
{
    static const char *const names[SIMD_LEVEL_COUNT] = {"none", "neon", "avx2", "avx512"};
    return names[level];
}

bool simd_level_available(simd_level level)
{
    return kernels_at(level) != NULL;
}

status simd_level_chosen(simd_level *out, problem *why)
{
    const char *wanted = getenv("CORNERD_SIMD");
    char choices[64] = "";
    for (simd_level level = SIMD_NONE; level < SIMD_LEVEL_COUNT; level++) {
        if (!simd_level_available(level)) continue;
        *out = level;
        if (wanted && strcasecmp(wanted, simd_level_name(level)) == 0) return STATUS_OK;
        const size_t used = strlen(choices);
        (void)snprintf(choices + used, sizeof choices - used, "%s%s", used ? ", " : "",
                       simd_level_name(level));
    }
    if (!wanted || !*wanted) return STATUS_OK;
    return problem_set(why, STATUS_UNAVAILABLE,
                       "CORNERD_SIMD is \"%s\", but this processor offers only: %s", wanted,
                       choices);
}
