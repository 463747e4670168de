/* The CPU back end. Its plain C defines every result. */
#pragma once

#include "core/status.h"
#include "core/task.h"

/* The working memory that cpu_run() needs. It reads sizes and options, never pixels. */
size_t cpu_scratch_bytes(const struct task *task);

/* Fills in the results of `task`, whose images must be on the host. It allocates nothing and cannot
 * fail, but stops early if cancelled(). `scratch` is aligned to 64 bytes. Safe from any thread. */
void cpu_run(struct task *task, void *scratch);

/* The instruction sets that the hot loops are written for. All give the same bytes. */
typedef enum simd_level {
    SIMD_NONE,
    SIMD_NEON,
    SIMD_AVX2,
    SIMD_AVX512,
    SIMD_LEVEL_COUNT
} simd_level;

const char *simd_level_name(simd_level level);

/* Whether this build has the level, and this processor can run it. */
bool simd_level_available(simd_level level);

/* The level that cpu_run() uses: the one named in CORNERD_SIMD, or else the best available.
 * STATUS_UNAVAILABLE: the variable names no available level, and `out` is the best. */
status simd_level_chosen(simd_level *out, problem *why);

/* cpu_run() at an available level. */
void cpu_run_at(simd_level level, struct task *task, void *scratch);
