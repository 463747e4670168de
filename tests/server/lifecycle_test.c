/* Starting, draining, and faults of the device. */
#include "tests/server/fixtures.h"

#include <stdio.h>

static status open_nothing(const gpu_config *config, backend **out, problem *why)
{
    (void)config;
    *out = NULL;
    return problem_set(why, STATUS_UNAVAILABLE, "the driver is too old");
}

static void expect_logged(const test_server *server, const char *text)
{
    ck_assert_msg(strstr(server_log(server), text), "no '%s' in %.2000s", text, server_log(server));
}

START_TEST(without_a_gpu_auto_says_why_and_cuda_exits)
{
    test_server server = server_start_with(open_nothing, "");
    expect_logged(&server, "the driver is too old");
    ck_assert(server_metric(&server,
                            "cornerd_build_info{version=\"" CORNERD_VERSION "\",backend=\"cpu\"}"));
    server_stop(&server);

    server = server_start_with(open_nothing, "--backend cuda");
    ck_assert_int_eq(server_wait(&server), 1);
    expect_logged(&server, "the driver is too old");
}

START_TEST(the_port_opens_only_after_real_work_has_succeeded)
{
    fake_controls *device = fake_backend_reset();
    test_server server = server_start_with(fake_backend_open, "--max-pixels 1 --max-requests 1");
    ck_assert_int_gt(device->tasks_run, 0);
    ck_assert_double_eq(server_metric(&server, "cornerd_images_total{path=\"gpu\"}"), 0);
    server_stop(&server);

    device->fail = !_i;
    device->hold = _i;
    server = server_start_with(fake_backend_open, "--lane-timeout 0.2");
    ck_assert_int_eq(server.port, 0);
    ck_assert_int_eq(server_wait(&server), 1);
}

START_TEST(bodies_reach_the_lane_in_pinned_memory_or_else_work_without)
{
    fake_controls *device = fake_backend_reset();
    device->refuse_pinning = _i;
    test_server server = server_start_with(fake_backend_open, "");
    http_reply reply = first_answer(&server);
    ck_assert_int_eq(device->unpinned_scans > 0, _i);
    ck_assert_double_eq(server_metric(&server, "cornerd_images_total{path=\"gpu\"}"), 1);
    http_free(&reply);
    server_stop(&server);
}

START_TEST(a_fault_answers_everyone_fails_the_probes_and_exits)
{
    const bool hangs = _i;
    fake_controls *device = fake_backend_reset();
    test_server server = server_start_with(
        fake_backend_open, hangs ? "--lanes 1 --lane-timeout 3" : "--lanes 1 --lane-timeout 600");
    const int uploading = send_most_of_photo(&server);
    const int probes[] = {http_connect(server.port), http_connect(server.port)};
    http_send_text(probes[0], "GET /healthz HTTP/1.1\r\n");
    http_send_text(probes[1], "GET /readyz HTTP/1.1\r\n");
    const int running = block_lane(&server, device, FEATURES);
    const int queued = send_photo(&server, FEATURES);
    device->fail = !hangs;
    device->hold = hangs;

    const char *cause = hangs ? "--lane-timeout" : "an illegal memory access";
    http_expect_problem(receive_and_close(running), 503, cause);
    http_expect_problem(receive_and_close(queued), 503, cause);
    for (size_t i = 0; i < ARRAY_LEN(probes); i++) {
        http_send_text(probes[i], "Host: test\r\n\r\n");
        http_expect_problem(receive_and_close(probes[i]), 503, cause);
    }
    send_rest_of_photo(uploading);
    http_expect_problem(receive_and_close(uploading), 503, cause);
    ck_assert_int_eq(server_wait(&server), 1);
    expect_logged(&server, "\"fault\"");
}

START_TEST(sigterm_lets_every_accepted_request_finish)
{
    fake_controls *device = fake_backend_reset();
    test_server server = server_start_with(fake_backend_open, "--lanes 1");
    http_reply wanted = first_answer(&server);
    const int idle = http_connect(server.port);
    const int uploading = send_most_of_photo(&server);
    const int running = block_lane(&server, device, FEATURES);
    const int queued = send_photo(&server, FEATURES);

    kill(server.pid, SIGTERM);
    ck_assert_uint_eq(http_await_close(idle), 0);
    ck_assert_int_eq(http_connect(server.port), -1);
    kill(server.pid, SIGTERM);
    device->hold = false;
    http_expect_same(receive_and_close(running), &wanted);
    http_expect_same(receive_and_close(queued), &wanted);
    send_rest_of_photo(uploading);
    http_expect_same(receive_and_close(uploading), &wanted);
    ck_assert_int_eq(server_wait(&server), 0);
    http_free(&wanted);
}

START_TEST(during_the_drain_delay_it_serves_but_is_not_ready)
{
    test_server server = server_start("--backend cpu --drain-delay 600");
    kill(server.pid, SIGTERM);
    WAIT_UNTIL(http_get_status(server.port, "/readyz") != 200);
    http_expect_problem(http_get(server.port, "/readyz"), 503, "shutting down");
    ck_assert_int_eq(http_get_status(server.port, "/healthz"), 200);
    http_reply reply = first_answer(&server);
    ck_assert_str_eq(http_header(&reply, "Connection"), "close");
    http_free(&reply);

    kill(server.pid, SIGINT);
    ck_assert_int_eq(server_wait(&server), 128 + SIGINT);
}

START_TEST(the_drain_timeout_ends_whatever_is_left)
{
    fake_controls *device = fake_backend_reset();
    test_server server = server_start_with(
        fake_backend_open, "--lanes 1 --drain-timeout 0.2 --lane-timeout 600 --client-timeout 600");
    const int uploading = send_most_of_photo(&server);
    const int running = block_lane(&server, device, FEATURES "?timeout_ms=600000");
    kill(server.pid, SIGTERM);
    http_expect_problem(http_receive(uploading), 503, "--drain-timeout");
    http_expect_problem(http_receive(running), 503, "--drain-timeout");
    ck_assert_int_eq(server_wait(&server), 0);
    expect_logged(&server, "--drain-timeout has passed");
}

static int status_with_token(const test_server *server, const char *token)
{
    char header[64];
    snprintf(header, sizeof header, "Authorization: Bearer %s\r\n", token);
    http_reply reply = http_call(server->port, "GET /v1/info", header, (span){0});
    http_free(&reply);
    return reply.status;
}

START_TEST(sighup_reloads_the_tokens_and_keeps_them_if_it_cannot)
{
    char flags[] = "--backend cpu --api-key-file /tmp/cornerd-tokens-XXXXXX";
    char *path = strchr(flags, '/');
    const int file = mkstemp(path);
    ck_assert_int_eq(pwrite(file, "old", 3, 0), 3);
    test_server server = server_start(flags);
    ck_assert_int_eq(pwrite(file, "new", 3, 0), 3);
    ck_assert_int_eq(status_with_token(&server, "old"), 200);
    kill(server.pid, SIGHUP);
    WAIT_UNTIL(status_with_token(&server, "new") == 200);
    ck_assert_int_eq(status_with_token(&server, "old"), 401);

    close(file);
    unlink(path);
    kill(server.pid, SIGHUP);
    WAIT_UNTIL(strstr(server_log(&server), "cannot reload"));
    ck_assert_int_eq(status_with_token(&server, "new"), 200);
    ck_assert_int_eq(status_with_token(&server, "old"), 401);
    server_stop(&server);
}

START_TEST(sighup_without_tokens_changes_nothing)
{
    test_server server = server_start("--backend cpu");
    kill(server.pid, SIGHUP);
    WAIT_UNTIL(strstr(server_log(&server), "nothing to reload"));
    ck_assert_int_eq(http_get_status(server.port, "/readyz"), 200);
    server_stop(&server);
}

START_TEST(a_port_in_use_is_named)
{
    test_server first = server_start("--backend cpu");
    char flags[64];
    snprintf(flags, sizeof flags, "--backend cpu --port %d", first.port);
    test_server second = server_start(flags);
    ck_assert_int_eq(server_wait(&second), 1);
    expect_logged(&second, "choose another --port");
    server_stop(&first);
}

SUITE(lifecycle)
{
    TCase *cases = suite_case(suite, "life");
    tcase_add_test(cases, without_a_gpu_auto_says_why_and_cuda_exits);
    tcase_add_loop_test(cases, the_port_opens_only_after_real_work_has_succeeded, 0, 2);
    tcase_add_loop_test(cases, bodies_reach_the_lane_in_pinned_memory_or_else_work_without, 0, 2);
    tcase_add_loop_test(cases, a_fault_answers_everyone_fails_the_probes_and_exits, 0, 2);
    tcase_add_test(cases, sigterm_lets_every_accepted_request_finish);
    tcase_add_test(cases, during_the_drain_delay_it_serves_but_is_not_ready);
    tcase_add_test(cases, the_drain_timeout_ends_whatever_is_left);
    tcase_add_test(cases, sighup_reloads_the_tokens_and_keeps_them_if_it_cannot);
    tcase_add_test(cases, sighup_without_tokens_changes_nothing);
    tcase_add_test(cases, a_port_in_use_is_named);
}
