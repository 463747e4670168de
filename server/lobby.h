/* Sockets past --max-connections, while they need no HTTP buffer: before their request arrives, and
 * after their refusal. Slow clients would otherwise fill the few surplus places, and leave the
 * probes waiting in the backlog. One thread serves it. */
#pragma once

#include "core/clock.h"

#include <stdbool.h>

typedef struct lobby lobby;

/* It holds up to `capacity` sockets, each for at most `patience`. NULL on failure. */
lobby *lobby_create(int capacity, nanoseconds patience);

/* Readable when lobby_serve() has work. */
int lobby_descriptor(const lobby *self);

bool lobby_has_room(const lobby *self);

/* Takes a new socket, and keeps it until its first bytes come. */
void lobby_enter(lobby *self, int fd);

/* Keeps a copy of an answered socket and discards its input, since closing on unread input would
 * cost the client its answer. Says whether it could. Safe from any thread. */
bool lobby_see_off(lobby *self, int fd);

/* Discards input, closes what is done or late, and returns how many sockets it put in `arrived`:
 * those with a request, which are then the caller's. */
int lobby_serve(lobby *self, int *arrived, int most);

/* Closes what is left. Accepts NULL. */
void lobby_destroy(lobby *self);
