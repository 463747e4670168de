/* Timing a lane's kernels with CUDA events. Every failure here ends the program. */
#pragma once

#include "gpu/device.h"

void must(cudaError_t error);

backend *open_gpu(int lanes, size_t device_bytes);

/* Prints the median microseconds for each task of one batch, from its first kernel to its last, and
 * then by stage. Stages are timed in runs of their own, since events between them cost time. */
void print_kernel_time(backend *gpu, struct task *const *tasks, int count);

/* Of a copy within the device that reads and writes `bytes` in all. */
double copy_microseconds(backend *gpu, size_t bytes);
