/* Accepts connections, and hands each to the HTTP thread that has the fewest. */
#include "server/loop.h"
#include "server/service.h"

#include <errno.h>
#include <sys/socket.h>

static int total_load(const service *owner)
{
    int total = 0;
    for (int i = 0; i < owner->settings.http_threads; i++)
        total += loop_load(owner->loops[i]);
    return total;
}

static void hand_over(const service *owner, int client)
{
    loop *best = owner->loops[0];
    for (int i = 1; i < owner->settings.http_threads; i++)
        if (loop_load(owner->loops[i]) < loop_load(best)) best = owner->loops[i];
    loop_adopt(best, client);
}

static bool admit_from_overflow(service *owner)
{
    const int places = owner->settings.max_connections + SURPLUS_CONNECTIONS;
    const int room = clamp_int(places - total_load(owner), 0, SURPLUS_CONNECTIONS);
    int arrived[SURPLUS_CONNECTIONS];
    const int count = overflow_serve(owner->overflow, arrived, room);
    for (int i = 0; i < count; i++)
        hand_over(owner, arrived[i]);
    return room > 0;
}

static bool accept_waiting(service *owner, int fd)
{
    for (int accepted = 0; accepted < SOMAXCONN; accepted++) {
        const bool is_full = total_load(owner) >= owner->settings.max_connections;
        if (is_full && !overflow_has_room(owner->overflow)) return false;
        const int client = accept4(fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
        if (client < 0 && errno != ECONNABORTED) return errno == EAGAIN;
        if (client < 0) continue;
        if (is_full)
            overflow_add(owner->overflow, client);
        else
            hand_over(owner, client);
    }
    return true;
}

bool listener_accept(service *owner, int fd)
{
    const bool all_accepted = accept_waiting(owner, fd);
    return admit_from_overflow(owner) && all_accepted;
}
