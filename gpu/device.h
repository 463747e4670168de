/* The CUDA back end's insides, for tests and for the benchmarks that time a lane's steps. */
#pragma once

#include "gpu/gpu.h"
#include "gpu/lane.h"

lane *gpu_lane(backend *gpu, int index);

/* The device memory to take, where `wanted` is 0 or what the user asked for. */
size_t gpu_budget(size_t wanted, size_t free_bytes, bool is_integrated);
