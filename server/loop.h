/* A thread that serves its share of the connections, through a libmicrohttpd daemon of its own. */
#pragma once

#include "server/service.h"

typedef struct loop loop;

status loop_start(service *owner, request_counts *counts, loop **out, problem *why);

/* The connections that it has or was handed. Safe from any thread, as are the next two. */
int loop_load(const loop *self);

/* Likewise of all the server's loops. */
int loops_load(const service *owner);

/* Gives it an accepted socket to serve and close. */
void loop_adopt(loop *self, int fd);

/* Tells it that no more sockets come. Accepts NULL. */
void loop_finish(loop *self);

/* Joins its thread and returns true, if it has finished and its last connection has closed. */
bool loop_try_join(loop *self);

/* Waits for that. Accepts NULL. */
void loop_destroy(loop *self);
