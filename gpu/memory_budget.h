/* How much of a device's memory to take. It makes no CUDA call. */
#pragma once

#include "core/portable.h"

#define DEFAULT_DEVICE_BYTES ((size_t)4 << 30)

/* What an integrated GPU can have. CUDA's own figure counts the page cache as used. */
size_t host_available_bytes(void);

/* `wanted` is what the user asked for, or 0. */
size_t gpu_budget(size_t wanted, size_t free_bytes, bool is_integrated);
