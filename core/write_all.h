/* Writing to a file that the program was handed, and so cannot set up as it likes. */
#pragma once

#include "core/text.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

/* It waits for as long as that takes. Returns false, with errno set, if the file refuses. */
static inline bool write_all(int fd, span content)
{
    while (content.size) {
        const ssize_t written = write(fd, content.data, content.size);
        if (written >= 0)
            content = span_after(content, (size_t)written);
        else if (errno == EAGAIN) /* whoever shares the file has made it non-blocking */
            (void)poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            return false;
    }
    return true;
}
