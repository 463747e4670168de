/* Sends a connection its reply, with the headers that go with it, and records the request. */
#pragma once

#include "server/connection.h"

/* MHD_RESPMEM_PERSISTENT needs `body` to last until exchange_end(). */
enum MHD_Result respond_ok(connection *self, const char *content_type, span body,
                           enum MHD_ResponseMemoryMode mode);

/* Tells a browser what a page from an allowed origin may send. */
enum MHD_Result respond_to_preflight(connection *self);

/* Sends the request's failure. */
enum MHD_Result respond_failure(connection *self);

/* Likewise in the middle of a request, where libmicrohttpd cannot answer. The connection then
 * discards what still comes for a while, and closes. */
void respond_failure_and_hang_up(connection *self);

/* Answers a route that makes no job. */
enum MHD_Result pages_respond(connection *self);
