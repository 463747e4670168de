/* The one GPU back end of a test process. */
#pragma once

#include "core/backend.h"

/* For a suite's builder: whether there is a GPU, working or not. If there is none, it reports
 * `what` as skipped. A child process finds out, because CUDA does not survive the fork that starts
 * each test. With CORNERD_REQUIRE_GPU set, as it is under the emulator, nothing is skipped. */
bool test_gpu_available(const char *what);

/* For a test: opens the GPU on first use, and fails the test if it cannot. */
backend *test_gpu(void);

/* Runs all the tasks, in as many batches as the lane needs, and returns how many that was. */
int test_gpu_run(int lane, struct task *const *tasks, int count);
