/* The CUDA back end. */
#pragma once

#include "core/backend.h"

typedef struct gpu_config {
    int device;
    int lanes;                /* 0 for the default */
    size_t device_bytes;      /* the most to allocate, or 0 to choose; less if less is free */
    size_t host_bytes;        /* the most to take for the lanes' own staging */
    const char *memory_names; /* what a refusal calls the settings behind those two */
} gpu_config;

/* Allocates every lane and proves that the device can run this build's kernels.
 * STATUS_UNAVAILABLE means only that there is no GPU to use: no CUDA in this build, no driver that
 * is recent enough, or no device. Too little memory is STATUS_OVERLOADED, and any CUDA error is
 * STATUS_INTERNAL. */
status gpu_open(const gpu_config *config, backend **out, problem *why);
