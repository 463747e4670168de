/* The CUDA back end's insides, for the benchmarks that time a lane's steps. */
#pragma once

#include "gpu/gpu.h"
#include "gpu/lane.h"

lane *gpu_lane(backend *gpu, int index);
