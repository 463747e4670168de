#include "tests/support/gpu_device.h"

#include "gpu/gpu.h"
#include "tests/support/suite.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static const gpu_config config = {
    .lanes = 2, .device_bytes = (size_t)2 << 30, .host_bytes = (size_t)256 << 20};

static backend *opened;

/* A probe that crashes leaves STATUS_OK, so that the tests run and show the crash. */
static problem probe(void)
{
    problem *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED) abort();
    const pid_t child = fork();
    if (child == 0) {
        problem why;
        if (gpu_open(&config, &opened, &why) != STATUS_OK) *shared = why;
        _exit(EXIT_SUCCESS);
    }
    if (child < 0 || waitpid(child, NULL, 0) != child) abort();
    const problem found = *shared;
    munmap(shared, sizeof *shared);
    return found;
}

bool test_gpu_available(const char *what)
{
    if (getenv("CORNERD_REQUIRE_GPU")) return true;
    static bool probed;
    static problem why;
    if (!probed) why = probe();
    probed = true;
    if (why.code == STATUS_UNAVAILABLE) suite_skip(what, why.detail);
    return why.code != STATUS_UNAVAILABLE;
}

static void close_gpu(void)
{
    opened->destroy(opened);
}

backend *test_gpu(void)
{
    if (opened) return opened;
    problem why;
    ck_assert_msg(gpu_open(&config, &opened, &why) == STATUS_OK, "%s", why.detail);
    ck_assert_int_eq(atexit(close_gpu), 0);
    return opened;
}

int test_gpu_run(int lane, struct task *const *tasks, int count)
{
    backend *gpu = test_gpu();
    int batches = 0;
    for (int done = 0; done < count; batches++) {
        problem why = {0};
        const int offered = min_int(count - done, MAX_BATCH_TASKS);
        const int taken = gpu->run(gpu, lane % gpu->lane_count, tasks + done, offered, &why);
        ck_assert_msg(taken >= 1 && taken <= offered, "took %d of %d tasks: %s", taken, offered,
                      why.detail);
        done += taken;
    }
    return batches;
}
