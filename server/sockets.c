#include "server/sockets.h"

#include "core/portable.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <netdb.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    CONNECT_SECONDS = 5,
    COUNTED_FILES = 4096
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

/* Leaves errno set if it fails. */
static int open_at(const struct addrinfo *address, bool serving)
{
    const int fd =
        socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | (serving ? SOCK_NONBLOCK : 0), 0);
    if (fd < 0 || (serving ? bind_to(fd, address) : connect_to(fd, address))) return fd;
    const int cause = errno;
    close(fd);
    errno = cause;
    return -1;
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
        fd = open_at(address, serving);
        if (fd >= 0) break;
        const bool taken = errno == EADDRINUSE;
        problem_set(why, STATUS_UNAVAILABLE, "cannot %s %s port %d: %m%s",
                    serving ? "listen on" : "reach", host, port,
                    taken ? "; stop what uses it, or choose another --port" : "");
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

static bool address_of(const char *path, struct sockaddr_un *out)
{
    *out = (struct sockaddr_un){.sun_family = AF_UNIX};
    return (size_t)snprintf(out->sun_path, sizeof out->sun_path, "%s", path) < sizeof out->sun_path;
}

/* A stream would also be refused by a server that is still warming up. A datagram socket is refused
 * only if nothing is bound there at all. */
void socket_remove_stale(const char *path)
{
    struct sockaddr_un address;
    struct stat file;
    if (!address_of(path, &address) || lstat(path, &file) || !S_ISSOCK(file.st_mode)) return;
    const int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0) return;
    if (connect(fd, (struct sockaddr *)&address, sizeof address) && errno == ECONNREFUSED)
        (void)unlink(path);
    close(fd);
}

static int open_path(const char *path, bool serving, problem *why)
{
    struct sockaddr_un local;
    if (!address_of(path, &local)) {
        problem_set(why, STATUS_BAD_REQUEST,
                    "--socket has %zu bytes, but a socket's path may have only %zu", strlen(path),
                    sizeof local.sun_path - 1);
        return -1;
    }
    const struct addrinfo address = {
        .ai_family = AF_UNIX, .ai_addr = (struct sockaddr *)&local, .ai_addrlen = sizeof local};
    const int fd = open_at(&address, serving);
    if (fd < 0 && errno == EADDRINUSE)
        problem_set(why, STATUS_UNAVAILABLE,
                    "cannot listen on %s: a file or another server is there; choose another "
                    "--socket",
                    path);
    else if (fd < 0)
        problem_set(why, STATUS_UNAVAILABLE, "cannot %s --socket %s: %m",
                    serving ? "listen on" : "reach", path);
    return fd;
}

int socket_bind_path(const char *path, problem *why)
{
    socket_remove_stale(path);
    return open_path(path, true, why);
}

int socket_connect_path(const char *path, problem *why)
{
    return open_path(path, false, why);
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

void socket_cut(int fd)
{
    (void)shutdown(fd, SHUT_RDWR);
}

void socket_reset(int fd)
{
    const struct linger at_once = {.l_onoff = 1};
    (void)setsockopt(fd, SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
    socket_cut(fd);
}

int count_unused_files(void)
{
    int unused = raise_file_limit();
    /* The lowest free number is given out first, so those in use are low. */
    for (int fd = min_int(unused, COUNTED_FILES) - 1; fd >= 0; fd--)
        unused -= fcntl(fd, F_GETFD) >= 0;
    return unused;
}

int raise_file_limit(void)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files)) return INT_MAX;
    const struct rlimit raised = {files.rlim_max, files.rlim_max};
    if (!setrlimit(RLIMIT_NOFILE, &raised)) files = raised;
    return (int)min_size(files.rlim_cur, INT_MAX);
}
