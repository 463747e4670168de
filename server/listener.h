/* Accepts connections, and hands each to the HTTP thread that has the fewest. */
#pragma once

#include "server/service.h"

/* Accepts what waits on `fd`, up to a bound, and serves the overflow. Returns false if there was no
 * room for a connection, which then waits where it is: try again after a pause. */
bool listener_accept(service *owner, int fd);
