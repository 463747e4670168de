/* A server in a child process, on a free port of loopback. It dies with the test. */
#pragma once

#include "engine/engine.h"
#include "tests/support/http.h"

#include <sys/types.h>

typedef struct test_server {
    pid_t pid;
    int port;
    int log; /* its standard error */
} test_server;

/* Starts the real binary (CORNERD_BINARY), with `flags` split at spaces, and waits for its port.
 * The port is 0 if it exited instead. */
test_server server_start(const char *flags);

/* Likewise, but runs the same code on another back end. Call it before starting any thread. */
test_server server_start_with(backend_opener *open_device, const char *flags);

/* All that it has logged. The text lasts until the next call. */
const char *server_log(const test_server *server);

/* The value of a series, such as cornerd_images_total{path="gpu"}; 0 if there is none. */
double server_metric(const test_server *server, const char *series);

/* Waits for it to exit, and returns its status, or 128 plus the signal that killed it. */
int server_wait(test_server *server);

/* Checks that it holds no request's memory, and that SIGTERM ends it with status 0. */
void server_stop(test_server *server);
