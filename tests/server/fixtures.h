/* What the server's tests send, and the states that they put a server in. */
#pragma once

#include "tests/support/fake_backend.h"
#include "tests/support/jpeg_maker.h"
#include "tests/support/server.h"
#include "tests/support/suite.h"
#include "tests/support/waiting.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#define FEATURES "POST /v1/features"
#define IN_FLIGHT "cornerd_requests_in_flight"
#define MEMORY_USED "cornerd_host_memory_used_bytes"
#define FEATURES_WITH(status)                                                                      \
    "cornerd_requests_total{route=\"/v1/features\",status=\"" #status "\"}"

/* A small photo that lasts as long as the test. */
static inline span photo(void)
{
    static made_file file;
    if (!file.data) file = make_jpeg(&(jpeg_recipe){.width = 160, .height = 120, .seed = 1});
    if (!file.data) abort();
    return file_span(file);
}

static inline http_reply post_photo(const test_server *server)
{
    return http_call(server->port, FEATURES, "", photo());
}

/* The right answer to post_photo(). */
static inline http_reply first_answer(const test_server *server)
{
    const http_reply reply = post_photo(server);
    ck_assert_msg(reply.status == 200, "%d: %.2000s", reply.status, server_log(server));
    ck_assert_ptr_null(strstr(reply.body, "\"corners\":[]"));
    return reply;
}

/* Opens a connection and sends the photo, without waiting for a reply. */
static inline int send_photo(const test_server *server, const char *request)
{
    const int fd = http_connect(server->port);
    ck_assert(http_send_request(fd, request, "", photo()));
    return fd;
}

/* Opens a connection and sends the photo but for its last byte. */
static inline int send_most_of_photo(const test_server *server)
{
    const int fd = http_connect(server->port);
    ck_assert(http_send_head(fd, FEATURES, "", photo().size));
    ck_assert(http_send(fd, (span){photo().data, photo().size - 1}));
    return fd;
}

static inline void send_rest_of_photo(int fd)
{
    ck_assert(http_send(fd, (span){photo().data + photo().size - 1, 1}));
}

static inline http_reply receive_and_close(int fd)
{
    const http_reply reply = http_receive(fd);
    close(fd);
    return reply;
}

/* Makes the server's only lane wait inside a batch, and returns that request's connection. */
static inline int block_lane(const test_server *server, fake_controls *device, const char *request)
{
    device->hold = true;
    const int fd = send_photo(server, request);
    WAIT_UNTIL(device->held);
    return fd;
}
