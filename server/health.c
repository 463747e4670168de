/* A health check for container images, which then need no HTTP client. */
#include "server/commands.h"
#include "server/sockets.h"

#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

static bool is_ready(int fd)
{
    static const char request[] = "GET /readyz HTTP/1.1\r\nHost: localhost\r\n"
                                  "Connection: close\r\n\r\n";
    static const char wanted[] = "HTTP/1.1 200";
    char reply[1024] = "";
    return send(fd, request, strlen(request), MSG_NOSIGNAL) > 0 &&
           recv(fd, reply, sizeof reply, MSG_WAITALL) > 0 && !memcmp(reply, wanted, strlen(wanted));
}

int command_health(const settings *given)
{
    problem why;
    const int fd = given->socket ? socket_connect_path(given->socket, &why)
                                 : socket_connect(given->host, given->port, &why);
    const bool ready = fd >= 0 && is_ready(fd);
    if (fd >= 0) close(fd);
    if (!ready) (void)fprintf(stderr, "cornerd: %s\n", fd < 0 ? why.detail : "not ready");
    return ready ? EXIT_SUCCESS : EXIT_FAILURE;
}
