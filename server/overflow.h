/* Sockets past --max-connections, while they need no HTTP buffer: before their request arrives, and
 * after their refusal. Slow clients would otherwise fill the few surplus places, and leave the
 * probes waiting in the backlog. One thread serves it. */
#pragma once

#include "core/clock.h"

#include <stdbool.h>

typedef struct overflow_sockets overflow_sockets;

/* It holds up to `capacity` sockets, each for at most `timeout`. NULL on failure. */
overflow_sockets *overflow_create(int capacity, nanoseconds timeout);

/* Readable when overflow_serve() has work. */
int overflow_descriptor(const overflow_sockets *self);

bool overflow_has_room(const overflow_sockets *self);

/* Takes a new socket, and keeps it until its first bytes come. */
void overflow_add(overflow_sockets *self, int fd);

/* Keeps a copy of an answered socket and discards its input, since closing on unread input would
 * cost the client its answer. Says whether it could. Safe from any thread. */
bool overflow_linger(overflow_sockets *self, int fd);

/* Discards input, closes what is done or late, and returns how many sockets it put in `arrived`:
 * those with a request, which are then the caller's. */
int overflow_serve(overflow_sockets *self, int *arrived, int most);

/* Closes what is left. Accepts NULL. */
void overflow_destroy(overflow_sockets *self);
