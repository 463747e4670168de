/* Sockets for a host and port, or for a path. Those who open one return -1 with `why` filled. */
#pragma once

#include "core/status.h"

/* Bound and non-blocking, but not yet listening. */
int socket_bind(const char *host, int port, problem *why);

/* Likewise. It replaces a socket that a dead server has left at `path`, and nothing else. */
int socket_bind_path(const char *path, problem *why);

/* Removes the socket at `path`, unless something is bound to it. */
void socket_remove_stale(const char *path);

/* Blocking, with a timeout. A wildcard address reaches this machine. */
int socket_connect(const char *host, int port, problem *why);
int socket_connect_path(const char *path, problem *why);

/* The port that a socket is bound to. */
int socket_port(int fd);

/* These end a connection but leave it open, so that whoever serves it sees a hang-up. A reset also
 * makes the kernel drop what is unsent, which it would otherwise keep for minutes. */
void socket_cut(int fd);
void socket_reset(int fd);

/* Raises the limit on open files as far as is allowed, and returns it. */
int raise_file_limit(void);

/* How many more files may be opened. */
int count_unused_files(void);
