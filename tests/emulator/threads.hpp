/* A block's threads, as fibers that take turns on the calling thread. Each runs until it must wait
 * for others, which is as far from lockstep as a real device may go. */
#pragma once

#include <cstdint>
#include <functional>

struct dim3 {
    unsigned x;
    explicit constexpr dim3(unsigned size = 1) noexcept : x(size)
    {
    }
};

inline dim3 threadIdx, blockIdx, blockDim;

namespace emulator
{

constexpr unsigned LANES = 32;
constexpr size_t MOST_SHARED_BYTES = 65536; /* what the oldest supported device has */

/* One grid runs at a time, so that shared memory can be static, which AddressSanitizer guards. */
void run_grid(dim3 grid, dim3 block, size_t shared_bytes, const std::function<void()> &kernel);

/* Waits for the whole warp, and returns every lane's value. */
const uint64_t *meet_warp(uint64_t value);

/* Waits for the block's remaining threads, and returns how many passed true. */
int meet_block(bool vote);

} // namespace emulator
