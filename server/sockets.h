/* TCP sockets for a host and port. Each function returns one, or -1 with `why` filled. */
#pragma once

#include "core/status.h"

/* Bound and non-blocking, but not yet listening. */
int socket_bind(const char *host, int port, problem *why);

/* Blocking, with a timeout. A wildcard address reaches this machine. */
int socket_connect(const char *host, int port, problem *why);

/* The port that a socket is bound to. */
int socket_port(int fd);

/* Raises the limit on open files as far as is allowed, and returns it. */
int raise_file_limit(void);
