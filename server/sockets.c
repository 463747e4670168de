#include "server/sockets.h"

#include "core/portable.h"

#include <errno.h>
#include <limits.h>
#include <netdb.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    CONNECT_SECONDS = 5
};

static bool bind_to(int fd, const struct addrinfo *address)
{
    const int on = 1;
    const int off = 0;
    (void)setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    if (address->ai_family == AF_INET6) /* so that :: means every address */
        (void)setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof off);
    return !bind(fd, address->ai_addr, address->ai_addrlen);
}

static bool connect_to(int fd, const struct addrinfo *address)
{
    const struct timeval limit = {.tv_sec = CONNECT_SECONDS};
    (void)setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
    (void)setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    return !connect(fd, address->ai_addr, address->ai_addrlen);
}

static int open_socket(const char *host, int port, bool serving, problem *why)
{
    char service[16];
    (void)snprintf(service, sizeof service, "%d", port);
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *found = NULL;
    const int failure = getaddrinfo(host, service, &hints, &found);
    if (failure) {
        problem_set(why, STATUS_BAD_REQUEST, "--host %s is not an address: %s", host,
                    gai_strerror(failure));
        return -1;
    }
    int fd = -1;
    for (const struct addrinfo *address = found; address && fd < 0; address = address->ai_next) {
        fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | (serving ? SOCK_NONBLOCK : 0),
                    0);
        if (fd >= 0 && (serving ? bind_to(fd, address) : connect_to(fd, address))) break;
        const bool taken = errno == EADDRINUSE;
        problem_set(why, STATUS_UNAVAILABLE, "cannot %s %s port %d: %m%s",
                    serving ? "listen on" : "reach", host, port,
                    taken ? "; stop what uses it, or choose another --port" : "");
        if (fd >= 0) close(fd);
        fd = -1;
        if (taken) break; /* half of a name's addresses would reach the other server */
    }
    freeaddrinfo(found);
    return fd;
}

int socket_bind(const char *host, int port, problem *why)
{
    return open_socket(host, port, true, why);
}

int socket_connect(const char *host, int port, problem *why)
{
    return open_socket(host, port, false, why);
}

int socket_port(int fd)
{
    struct sockaddr_storage address;
    socklen_t size = sizeof address;
    char service[NI_MAXSERV];
    if (getsockname(fd, (struct sockaddr *)&address, &size) ||
        getnameinfo((struct sockaddr *)&address, size, NULL, 0, service, sizeof service,
                    NI_NUMERICSERV))
        return -1;
    return (int)strtol(service, NULL, 10);
}

int raise_file_limit(void)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files)) return INT_MAX;
    const struct rlimit raised = {files.rlim_max, files.rlim_max};
    if (!setrlimit(RLIMIT_NOFILE, &raised)) files = raised;
    return (int)min_size(files.rlim_cur, INT_MAX);
}
