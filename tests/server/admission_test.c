/* Limits on requests, connections, memory and time. */
#include "server/sockets.h"
#include "tests/server/fixtures.h"

#include <stdio.h>

START_TEST(a_full_queue_gets_503_while_probes_answer)
{
    fake_controls *device = fake_backend_reset();
    test_server server = server_start_with(fake_backend_open, "--lanes 1 --max-requests 2");
    http_reply wanted = first_answer(&server);
    const int running = block_lane(&server, device, FEATURES);
    const int late = send_most_of_photo(&server);
    const int queued = send_photo(&server, FEATURES);
    WAIT_UNTIL(server_metric(&server, IN_FLIGHT) == 2);

    http_expect_problem(post_photo(&server), 503, "--max-requests");
    send_rest_of_photo(late);
    http_expect_problem(receive_and_close(late), 503, "--max-requests");
    ck_assert_int_eq(http_get_status(server.port, "/healthz"), 200);
    ck_assert_int_eq(http_get_status(server.port, "/readyz"), 200);

    device->hold = false;
    http_expect_same(receive_and_close(running), &wanted);
    http_expect_same(receive_and_close(queued), &wanted);
    http_expect_same(post_photo(&server), &wanted);
    http_free(&wanted);
    server_stop(&server);
}

START_TEST(a_queue_that_moves_too_slowly_gets_503_until_it_clears)
{
    fake_controls *device = fake_backend_reset();
    test_server server = server_start_with(fake_backend_open, "--lanes 1 --max-queue-wait 1");
    const int running = block_lane(&server, device, FEATURES);
    const int queued = http_connect(server.port);
    ck_assert(http_send_request(queued, FEATURES, "", photo()));
    http_reply reply = {0};
    do {
        http_free(&reply);
        reply = http_call(server.port, FEATURES "?timeout_ms=200", "", photo());
    } while (reply.status == 504);
    http_expect_problem(reply, 503, "--max-queue-wait");

    device->hold = false;
    ck_assert_int_eq(http_receive_status(running), 200);
    ck_assert_int_eq(http_receive_status(queued), 200);
    close(running);
    close(queued);
    WAIT_UNTIL(server_metric(&server, IN_FLIGHT) == 0);
    reply = first_answer(&server);
    http_free(&reply);
    server_stop(&server);
}

START_TEST(the_default_budgets_hold_1024_standard_requests)
{
    enum {
        COUNT = 1024,
        BODY_BYTES = 600000
    };
    static int sockets[COUNT];
    static uint8_t body[BODY_BYTES];
    memcpy(body, photo().data, photo().size);
    raise_file_limit();
    fake_controls *device = fake_backend_reset();
    test_server server =
        server_start_with(fake_backend_open, "--max-queue-wait 86400 --lane-timeout 600");
    device->hold = true;
    for (int i = 0; i < COUNT; i++) {
        sockets[i] = http_connect(server.port);
        ck_assert(http_send_request(sockets[i], FEATURES, "", (span){body, sizeof body}));
    }
    WAIT_UNTIL(server_metric(&server, IN_FLIGHT) + server_metric(&server, FEATURES_WITH(503)) ==
               COUNT);
    device->hold = false;
    for (int i = 0; i < COUNT; i++) {
        ck_assert_int_eq(http_receive_status(sockets[i]), 200);
        close(sockets[i]);
    }
    server_stop(&server);
}

START_TEST(a_deadline_fires_while_the_lane_is_stuck)
{
    fake_controls *device = fake_backend_reset();
    test_server server = server_start_with(fake_backend_open, "--lanes 1 --lane-timeout 600");
    const int running = block_lane(&server, device, FEATURES "?timeout_ms=1000");
    const int queued = send_photo(&server, FEATURES "?timeout_ms=20");
    http_expect_problem(receive_and_close(queued), 504, "20 ms");
    http_expect_problem(receive_and_close(running), 504, "1000 ms");
    ck_assert_double_gt(server_metric(&server, MEMORY_USED), 0); /* the lane still reads it */

    device->tasks_run = 0;
    device->hold = false;
    WAIT_UNTIL(server_metric(&server, IN_FLIGHT) == 0);
    ck_assert_int_eq(device->tasks_run, 1);
    server_stop(&server);
}

static int send_photo_in(const test_server *server, int minor_version)
{
    char head[128];
    snprintf(head, sizeof head, FEATURES " HTTP/1.%d\r\nHost: test\r\nContent-Length: %zu\r\n\r\n",
             minor_version, photo().size);
    const int fd = http_connect(server->port);
    ck_assert(http_send_text(fd, head) && http_send(fd, photo()));
    return fd;
}

START_TEST(work_is_dropped_for_a_client_that_left_but_not_for_one_that_finished_sending)
{
    fake_controls *device = fake_backend_reset();
    test_server server = server_start_with(fake_backend_open, "--lanes 1");
    http_reply wanted = first_answer(&server);
    device->hold = true;
    const int half_closed = send_photo_in(&server, _i);
    shutdown(half_closed, SHUT_WR);
    WAIT_UNTIL(device->held);
    ck_assert_int_eq(poll(&(struct pollfd){half_closed, POLLIN | POLLPRI, 0}, 1, -1), 1);
    close(send_photo_in(&server, _i));
    WAIT_UNTIL(server_metric(&server, FEATURES_WITH(499)) == 1);

    device->hold = false;
    http_expect_same(receive_and_close(half_closed), &wanted);
    WAIT_UNTIL(server_metric(&server, IN_FLIGHT) == 0);
    ck_assert_double_eq(server_metric(&server, "cornerd_dropped_tasks_total"), 1);
    http_free(&wanted);
    server_stop(&server);
}

START_TEST(clients_that_finished_sending_all_get_answers_that_end_together)
{
    fake_controls *device = fake_backend_reset();
    test_server server = server_start_with(fake_backend_open, "--lanes 1 --http-threads 1");
    http_reply wanted = first_answer(&server);
    int clients[16] = {block_lane(&server, device, FEATURES)};
    for (size_t i = 1; i < ARRAY_LEN(clients); i++) {
        clients[i] = send_photo(&server, FEATURES);
        shutdown(clients[i], SHUT_WR);
    }
    /* The interim reply shows that the server has seen the end of the last one's input. */
    ck_assert_int_eq(poll(&(struct pollfd){clients[ARRAY_LEN(clients) - 1], POLLIN, 0}, 1, -1), 1);
    device->hold = false;
    for (size_t i = 0; i < ARRAY_LEN(clients); i++)
        http_expect_same(receive_and_close(clients[i]), &wanted);
    http_free(&wanted);
    server_stop(&server);
}

START_TEST(an_abandoned_upload_is_freed_without_a_timeout)
{
    test_server server = server_start("--backend cpu --client-timeout 3600");
    kill(server.pid, SIGSTOP); /* so that the bytes and their end are found together */
    close(send_most_of_photo(&server));
    kill(server.pid, SIGCONT);
    WAIT_UNTIL(server_metric(&server, FEATURES_WITH(499)) == 1);
    server_stop(&server);
}

START_TEST(a_connection_that_closes_in_its_request_line_is_freed_without_a_timeout)
{
    test_server server = server_start("--backend cpu --idle-timeout 3600");
    kill(server.pid, SIGSTOP);
    const int fd = http_connect(server.port);
    http_send_text(fd, "POST /v1/fea");
    shutdown(fd, SHUT_WR);
    kill(server.pid, SIGCONT);
    ck_assert_uint_eq(http_await_close(fd), 0);
    server_stop(&server);
}

START_TEST(a_stalled_or_dribbled_request_gets_408)
{
    static const char *const openings[] = {
        FEATURES " HTTP/1.1\r\nHost: test\r\nX-Slow: ",
        FEATURES " HTTP/1.1\r\nHost: test\r\nContent-Length: 1000000\r\n\r\n",
    };
    test_server server = server_start("--backend cpu --client-timeout 0.5");
    struct pollfd client = {.fd = http_connect(server.port), .events = POLLIN};
    http_send_text(client.fd, openings[_i % 2]);
    while (_i >= 2 && !poll(&client, 1, 20))
        http_send_text(client.fd, "x");
    http_expect_problem(http_receive(client.fd), 408, "--client-timeout");
    ck_assert_uint_eq(http_await_close(client.fd), 0);
    server_stop(&server);
}

START_TEST(a_steady_upload_may_outlast_the_timeout)
{
    test_server server = server_start("--backend cpu --client-timeout 2 --min-transfer-rate 10");
    const int fd = http_connect(server.port);
    http_send_head(fd, FEATURES, "", photo().size);
    const size_t step = photo().size / 25 + 1;
    for (size_t at = 0; at < photo().size; at += step) {
        poll(NULL, 0, 100);
        http_send(fd, (span){photo().data + at, min_size(step, photo().size - at)});
    }
    ck_assert_int_eq(http_receive_status(fd), 200);
    close(fd);
    server_stop(&server);
}

START_TEST(a_connection_that_sends_no_request_line_is_closed)
{
    test_server server = server_start("--backend cpu --idle-timeout 0.5");
    const int fd = http_connect(server.port);
    http_send_text(fd, _i ? "POST /v1/fea" : "");
    ck_assert_uint_eq(http_await_close(fd), 0);
    server_stop(&server);
}

START_TEST(a_client_that_reads_no_reply_loses_it)
{
    const made_file file = make_jpeg(&(jpeg_recipe){.width = 1000, .height = 1000});
    test_server server = server_start("--backend cpu --client-timeout 1");
    const int fd = http_connect(server.port);
    http_send_request(fd, "POST /v1/dense", "", file_span(file));
    WAIT_UNTIL(
        server_metric(&server, "cornerd_requests_total{route=\"/v1/dense\",status=\"200\"}"));
    server_stop(&server);
    ck_assert_uint_lt(http_await_close(fd), 32000000);
    free(file.data);
}

SUITE(admission)
{
    TCase *cases = suite_case(suite, "limits");
    tcase_add_test(cases, a_full_queue_gets_503_while_probes_answer);
    tcase_add_test(cases, a_queue_that_moves_too_slowly_gets_503_until_it_clears);
    tcase_add_test(cases, the_default_budgets_hold_1024_standard_requests);
    tcase_add_test(cases, a_deadline_fires_while_the_lane_is_stuck);
    tcase_add_loop_test(
        cases, work_is_dropped_for_a_client_that_left_but_not_for_one_that_finished_sending, 0, 2);
    tcase_add_test(cases, clients_that_finished_sending_all_get_answers_that_end_together);
    tcase_add_test(cases, an_abandoned_upload_is_freed_without_a_timeout);
    tcase_add_test(cases, a_connection_that_closes_in_its_request_line_is_freed_without_a_timeout);
    tcase_add_loop_test(cases, a_stalled_or_dribbled_request_gets_408, 0, 4);
    tcase_add_test(cases, a_steady_upload_may_outlast_the_timeout);
    tcase_add_loop_test(cases, a_connection_that_sends_no_request_line_is_closed, 0, 2);
    tcase_add_test(cases, a_client_that_reads_no_reply_loses_it);
}
