#include "tests/emulator/threads.hpp"

#include <boost/context/fiber.hpp>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <sanitizer/asan_interface.h>

#include <cuda_runtime.h>

uint4 launch_shared_memory[emulator::MOST_SHARED_BYTES / sizeof(uint4)];

namespace emulator
{
namespace
{

namespace context = boost::context;

/* The odd size spreads stacks over the cache. */
constexpr size_t STACK_BYTES = 65536 + 64;
constexpr unsigned MOST_THREADS = 1024;

enum class waiting {
    to_start,
    for_warp,
    for_block,
    finished
};

struct stack_extent {
    const void *bottom;
    size_t size;
};

/* One side of a switch names the other: the thread while it waits, and the host while it runs. */
struct device_thread {
    context::fiber other_side;
    stack_extent other_stack = {};
    waiting state = waiting::to_start;
    uint64_t offered = 0;
};

struct device_state {
    std::mutex running;
    device_thread threads[MOST_THREADS];
    const std::function<void()> *kernel = nullptr;
    uint64_t warp_values[LANES] = {};
    int votes = 0, counted_votes = 0;
};

/* It is never destroyed, because its threads never end. */
device_state &device = *new device_state; // NOLINT(cert-err58-cpp)

/* AddressSanitizer must be told of each change of stack, before and after. */
void before_switch([[maybe_unused]] void **locals, [[maybe_unused]] const stack_extent &to)
{
#ifdef __SANITIZE_ADDRESS__
    __sanitizer_start_switch_fiber(locals, to.bottom, to.size);
#endif
}

void after_switch([[maybe_unused]] void *locals, [[maybe_unused]] stack_extent &from)
{
#ifdef __SANITIZE_ADDRESS__
    __sanitizer_finish_switch_fiber(locals, &from.bottom, &from.size);
#endif
}

void switch_sides(device_thread &thread)
{
    void *locals = nullptr;
    before_switch(&locals, thread.other_stack);
    thread.other_side = std::move(thread.other_side).resume();
    after_switch(locals, thread.other_stack);
}

void wait(waiting reason)
{
    device_thread &self = device.threads[threadIdx.x];
    self.state = reason;
    switch_sides(self);
}

/* The thread runs one kernel after another, for as long as the process lives. */
void start(device_thread &thread)
{
    context::fixedsize_stack allocator(STACK_BYTES);
    const context::stack_context stack = allocator.allocate();
    thread.other_stack = {static_cast<char *>(stack.sp) - stack.size, stack.size};
    const auto run_kernels = [&thread](context::fiber &&host) -> context::fiber {
        thread.other_side = std::move(host);
        after_switch(nullptr, thread.other_stack);
        for (;;) {
            (*device.kernel)();
            wait(waiting::finished);
        }
    };
    thread.other_side =
        context::fiber(std::allocator_arg, context::preallocated(stack.sp, stack.size, stack),
                       allocator, run_kernels);
}

/* Runs a warp until all of it has finished or waits for the block. Says whether any of it waits. */
bool run_warp(unsigned first)
{
    for (;;) {
        unsigned meeting = 0;
        bool alive = false;
        for (unsigned index = first; index < first + LANES; index++) {
            device_thread &thread = device.threads[index];
            if (thread.state == waiting::finished) continue;
            threadIdx.x = index;
            switch_sides(thread);
            meeting += thread.state == waiting::for_warp;
            alive |= thread.state != waiting::finished;
        }
        if (!meeting) return alive;
        if (meeting != LANES) {
            fprintf(stderr, "only %u lanes came to an operation of the whole warp\n", meeting);
            abort();
        }
        for (unsigned lane = 0; lane < LANES; lane++)
            device.warp_values[lane] = device.threads[first + lane].offered;
    }
}

void run_block()
{
    for (unsigned index = 0; index < blockDim.x; index++)
        device.threads[index].state = waiting::to_start;
    /* Warps go in a different order after each barrier, so that a missing one shows. */
    bool backwards = blockIdx.x % 2;
    for (bool alive = true; alive; backwards = !backwards) {
        alive = false;
        for (unsigned first = 0; first < blockDim.x; first += LANES)
            alive |= run_warp(backwards ? blockDim.x - LANES - first : first);
        device.counted_votes = device.votes;
        device.votes = 0;
    }
}

} // namespace

void run_grid(dim3 grid, dim3 block, size_t shared_bytes, const std::function<void()> &kernel)
{
    const std::lock_guard alone(device.running);
    if (block.x > MOST_THREADS || block.x % LANES || shared_bytes > MOST_SHARED_BYTES) {
        fprintf(stderr, "no block has %u threads and %zu shared bytes\n", block.x, shared_bytes);
        abort();
    }
    for (unsigned index = 0; index < block.x; index++)
        if (!device.threads[index].other_side) start(device.threads[index]);
    ASAN_POISON_MEMORY_REGION(launch_shared_memory, MOST_SHARED_BYTES);
    ASAN_UNPOISON_MEMORY_REGION(launch_shared_memory, shared_bytes);
    device.kernel = &kernel;
    blockDim = block;
    for (blockIdx.x = 0; blockIdx.x < grid.x; blockIdx.x++)
        run_block();
}

const uint64_t *meet_warp(uint64_t value)
{
    device.threads[threadIdx.x].offered = value;
    wait(waiting::for_warp);
    return device.warp_values;
}

int meet_block(bool vote)
{
    device.votes += vote;
    wait(waiting::for_block);
    return device.counted_votes;
}

} // namespace emulator
