/* HTTP as clients really speak it, against the real binary. */
#include "server/sockets.h"
#include "tests/server/fixtures.h"

#include <stdio.h>

static test_server server;
static http_reply wanted;

static void start(void)
{
    server = server_start("--backend cpu --max-body-bytes 12MiB --max-requests 4096 "
                          "--max-queue-wait 86400 --client-timeout 600");
    wanted = first_answer(&server);
}

static void stop(void)
{
    http_expect_same(post_photo(&server), &wanted);
    http_free(&wanted);
    server_stop(&server);
}

static void send_in_chunks(int fd, span body, size_t chunk)
{
    http_send_text(fd, FEATURES " HTTP/1.1\r\nHost: test\r\nTransfer-Encoding: chunked\r\n\r\n");
    for (size_t at = 0; at < body.size; at += chunk) {
        const span piece = {body.data + at, min_size(chunk, body.size - at)};
        char line[32];
        snprintf(line, sizeof line, "%zx\r\n", piece.size);
        ck_assert(http_send_text(fd, line) && http_send(fd, piece) && http_send_text(fd, "\r\n"));
    }
    http_send_text(fd, "0\r\n\r\n");
}

/* Trailing data changes no reply. */
static made_file padded_photo(size_t size)
{
    const made_file file = {calloc(size, 1), size};
    ck_assert_ptr_nonnull(file.data);
    memcpy(file.data, photo().data, photo().size);
    return file;
}

START_TEST(every_way_to_upload_gives_one_reply)
{
    const int fd = http_connect(server.port);
    const made_file large = padded_photo(5 << 20);
    send_in_chunks(fd, photo(), 333);
    http_expect_same(http_receive(fd), &wanted);
    send_in_chunks(fd, file_span(large), 100000);
    http_expect_same(http_receive(fd), &wanted);
    http_send_request(fd, FEATURES, "", file_span(large));
    http_expect_same(http_receive(fd), &wanted);
    http_send_request(fd, FEATURES "?&", "Expect: 100-continue\r\n", photo());
    http_expect_same(receive_and_close(fd), &wanted);
    free(large.data);
}

/* Behind a large body, the next request fills the memory that a reply's head also needs. */
START_TEST(pipelined_requests_are_answered_in_order)
{
    const made_file body = padded_photo(_i ? 600000 : photo().size);
    const int fd = http_connect(server.port);
    http_send_request(fd, FEATURES, "", file_span(body));
    http_send_request(fd, FEATURES "?quality=7", "", file_span(body));
    http_send_request(fd, FEATURES, "", file_span(body));
    http_expect_same(http_receive(fd), &wanted);
    http_expect_problem(http_receive(fd), 400, "quality");
    http_expect_same(receive_and_close(fd), &wanted);
    free(body.data);
}

START_TEST(a_refused_upload_is_read_out_and_keeps_its_connection)
{
    const int fd = http_connect(server.port);
    const made_file large = padded_photo(4 << 20);
    ck_assert(http_send_request(fd, "POST /v1/nothing", "", file_span(large)));
    http_expect_problem(http_receive(fd), 404, "/v1/nothing");
    http_send_request(fd, FEATURES, "", photo());
    http_expect_same(receive_and_close(fd), &wanted);
    free(large.data);
}

START_TEST(a_body_past_the_limit_is_refused_before_it_is_sent)
{
    const int fd = http_connect(server.port);
    http_send_head(fd, FEATURES, _i ? "Expect: 100-continue\r\n" : "", 9000000000);
    http_expect_problem(http_receive(fd), 413, "--max-body-bytes");
    ck_assert_uint_eq(http_await_close(fd), 0);
}

START_TEST(a_client_that_sends_everything_first_still_reads_its_refusal)
{
    const made_file huge = padded_photo(20 << 20);
    http_expect_problem(http_call(server.port, FEATURES, "", file_span(huge)), 413, "body");
    const int fd = http_connect(server.port);
    send_in_chunks(fd, file_span(huge), 1 << 20);
    http_expect_problem(receive_and_close(fd), 413, "body");
    free(huge.data);
}

START_TEST(too_many_pixels_are_refused_before_the_upload_ends)
{
    const made_file large = padded_photo(2 << 20);
    uint8_t *frame = memmem(large.data, large.size, "\xFF\xC0", 2);
    memset(frame + 5, 0xF0, 4);
    const int fd = http_connect(server.port);
    http_send_head(fd, FEATURES, "", 10 << 20);
    http_send(fd, file_span(large));
    http_expect_problem(receive_and_close(fd), 413, "pixel");
    free(large.data);
}

START_TEST(an_unclear_length_ends_the_connection)
{
    static const char *const headers[] = {"Content-Length: 7\r\n", "Transfer-Encoding: chunked\r\n",
                                          "Transfer-Encoding: gzip\r\n"};
    const int fd = http_connect(server.port);
    http_send_head(fd, FEATURES, headers[_i], 5);
    const int code = http_receive_status(fd);
    ck_assert_msg(code == 400 || code == 501, "status %d", code);
    http_await_close(fd);
}

START_TEST(a_blank_before_a_colon_hides_no_request_in_a_body)
{
    static const char *const headers[] = {"Content-Length : 34", "Content-Length\t: 34",
                                          "Transfer-Encoding : chunked"};
    const int fd = http_connect(server.port);
    char request[256];
    snprintf(request, sizeof request,
             FEATURES " HTTP/1.1\r\nHost: a\r\n%s\r\n\r\nGET /healthz HTTP/1.1\r\nHost: a\r\n\r\n",
             headers[_i]);
    http_send_text(fd, request);
    ck_assert_int_eq(http_receive_status(fd), 400);
    ck_assert_uint_eq(http_await_close(fd), 0);
}

START_TEST(a_target_may_be_a_whole_url)
{
    http_expect_same(
        http_call(server.port, "POST HTTP://test:80/v1/features?max_corners=1000", "", photo()),
        &wanted);
    ck_assert_int_eq(http_get_status(server.port, "https://[::1]/healthz"), 200);
    ck_assert_int_eq(http_get_status(server.port, "http://test"), 200);
    ck_assert_int_eq(http_get_status(server.port, "/http://test/healthz"), 404);
}

START_TEST(a_compressed_body_is_refused_by_name)
{
    http_expect_problem(
        http_call(server.port, FEATURES, "Content-Encoding: identity, GZIP\r\n", photo()), 415,
        "Content-Encoding");
    http_expect_same(http_call(server.port, FEATURES, "Content-Encoding: binary\r\n", photo()),
                     &wanted);
}

START_TEST(a_refusal_in_mid_request_has_a_date_and_for_head_no_body)
{
    const int fd = http_connect(server.port);
    http_send_head(fd, "HEAD /healthz", "", 9000000000);
    char text[1024] = "";
    ck_assert_int_gt(recv(fd, text, sizeof text - 1, MSG_WAITALL), 0);
    ck_assert_mem_eq(text, "HTTP/1.1 413", 12);
    const char *date = strstr(text, "\r\nDate: ");
    ck_assert(date && strptime(date, "\r\nDate: %a, %d %b %Y %T GMT\r\n", &(struct tm){0}));
    ck_assert_str_eq(strstr(text, "\r\n\r\n"), "\r\n\r\n");
    close(fd);
}

START_TEST(a_wrong_method_names_the_right_one)
{
    http_reply reply = http_get(server.port, "/v1/features");
    ck_assert_str_eq(http_header(&reply, "Allow"), "POST");
    http_expect_problem(reply, 405, "POST");
    reply = http_call(server.port, "DELETE /metrics", "", photo());
    ck_assert_str_eq(http_header(&reply, "Allow"), "GET, HEAD");
    http_expect_problem(reply, 405, "GET");
}

START_TEST(head_gets_no_body)
{
    const int fd = http_connect(server.port);
    http_send_head(fd, "HEAD /healthz", "Connection: close\r\n", 0);
    char text[1024] = "";
    ck_assert_int_gt(recv(fd, text, sizeof text - 1, MSG_WAITALL), 0);
    ck_assert_mem_eq(text, "HTTP/1.1 200", 12);
    ck_assert_str_eq(strstr(text, "\r\n\r\n"), "\r\n\r\n");
    close(fd);
}

START_TEST(a_flood_of_parameters_is_refused)
{
    char request[1024] = FEATURES "?";
    char *end = request + strlen(request);
    for (int i = 0; i < 100; i++)
        end = stpcpy(end, "a=1&");
    http_expect_problem(http_call(server.port, request, "", photo()), 400, "100 parameters");
}

START_TEST(a_request_id_is_taken_or_made)
{
    http_reply own = http_call(server.port, FEATURES, "X-Request-Id: trace-\"7\"\r\n", photo());
    ck_assert_str_eq(http_header(&own, "X-Request-Id"), "trace-\"7\"");
    WAIT_UNTIL(strstr(server_log(&server), "\"trace-\\\"7\\\"\""));
    ck_assert_ptr_nonnull(strstr(http_header(&own, "Server-Timing"), "compute;dur="));
    http_free(&own);

    http_reply odd = http_call(server.port, FEATURES, "X-Request-Id: a\tb\xFF\r\n", photo());
    const char *made = http_header(&odd, "X-Request-Id");
    ck_assert_uint_eq(strspn(made, "0123456789abcdef"), 32);
    ck_assert_ptr_null(strstr(wanted.head, made));
    http_free(&odd);
}

/* What is then sent reaches the server all at once, on SIGCONT. */
static void connect_and_pause_server(int *sockets, int count)
{
    for (int i = 0; i < count; i++)
        sockets[i] = http_connect(server.port);
    WAIT_UNTIL(server_metric(&server, "cornerd_connections") > count);
    kill(server.pid, SIGSTOP);
}

/* More than a round serves, so most wait their turn, some of them after their input has ended. */
START_TEST(pages_and_tiny_chunks_that_come_together_are_all_served)
{
    int sockets[200];
    http_reply page = http_get(server.port, "/v1/options");
    connect_and_pause_server(sockets, ARRAY_LEN(sockets));
    for (size_t i = 0; i < ARRAY_LEN(sockets); i++) {
        if (i % 4 < 2)
            http_send_head(sockets[i], "GET /v1/options", "", 0);
        else
            send_in_chunks(sockets[i], photo(), photo().size / 150);
        if (i % 8 < 4) shutdown(sockets[i], SHUT_WR);
    }
    kill(server.pid, SIGCONT);
    for (size_t i = 0; i < ARRAY_LEN(sockets); i++)
        http_expect_same(receive_and_close(sockets[i]), i % 4 < 2 ? &page : &wanted);
    http_free(&page);
}

/* More than a round has time for, so most wait for turns, half of them with their input ended. */
START_TEST(large_uploads_that_come_together_are_all_served)
{
    static int sockets[600];
    const made_file large = padded_photo(60 << 10);
    connect_and_pause_server(sockets, ARRAY_LEN(sockets));
    for (size_t i = 0; i < ARRAY_LEN(sockets); i++) {
        ck_assert(http_send_request(sockets[i], FEATURES, "", file_span(large)));
        if (i % 4 < 2) shutdown(sockets[i], SHUT_WR);
    }
    kill(server.pid, SIGCONT);
    for (size_t i = 0; i < ARRAY_LEN(sockets); i++)
        http_expect_same(receive_and_close(sockets[i]), &wanted);
    free(large.data);
}

/* With two HTTP threads, each has 128 or 256 sockets that become ready together. */
START_TEST(connections_that_all_send_at_once_are_all_answered)
{
    static const int counts[] = {128, 256, 512, 2000};
    static int sockets[2000];
    const int count = min_int(counts[_i], raise_file_limit() - 300);
    for (int i = 0; i < count; i++)
        sockets[i] = send_most_of_photo(&server);
    WAIT_UNTIL(server_metric(&server, "cornerd_connections") > count);
    kill(server.pid, SIGSTOP);
    for (int i = 0; i < count; i++)
        send_rest_of_photo(sockets[i]);
    kill(server.pid, SIGCONT);
    for (int i = 0; i < count; i++)
        http_expect_same(receive_and_close(sockets[i]), &wanted);
}

SUITE(http)
{
    TCase *cases = suite_case(suite, "clients");
    tcase_add_checked_fixture(cases, start, stop);
    tcase_add_test(cases, every_way_to_upload_gives_one_reply);
    tcase_add_loop_test(cases, pipelined_requests_are_answered_in_order, 0, 2);
    tcase_add_test(cases, a_refused_upload_is_read_out_and_keeps_its_connection);
    tcase_add_loop_test(cases, a_body_past_the_limit_is_refused_before_it_is_sent, 0, 2);
    tcase_add_test(cases, a_client_that_sends_everything_first_still_reads_its_refusal);
    tcase_add_test(cases, too_many_pixels_are_refused_before_the_upload_ends);
    tcase_add_loop_test(cases, an_unclear_length_ends_the_connection, 0, 3);
    tcase_add_loop_test(cases, a_blank_before_a_colon_hides_no_request_in_a_body, 0, 3);
    tcase_add_test(cases, a_target_may_be_a_whole_url);
    tcase_add_test(cases, a_compressed_body_is_refused_by_name);
    tcase_add_test(cases, a_refusal_in_mid_request_has_a_date_and_for_head_no_body);
    tcase_add_test(cases, a_wrong_method_names_the_right_one);
    tcase_add_test(cases, head_gets_no_body);
    tcase_add_test(cases, a_flood_of_parameters_is_refused);
    tcase_add_test(cases, a_request_id_is_taken_or_made);
    tcase_add_test(cases, pages_and_tiny_chunks_that_come_together_are_all_served);
    tcase_add_test(cases, large_uploads_that_come_together_are_all_served);
    tcase_add_loop_test(cases, connections_that_all_send_at_once_are_all_answered, 0, 4);
}
