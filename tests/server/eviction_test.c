/* When the server is full, the idlest client goes first. No timeout here can pass, so only an
 * eviction can make room. */
#include "server/eviction.h"
#include "server/settings.h"
#include "tests/server/fixtures.h"

#define PATIENT "--backend cpu --client-timeout 3600 --idle-timeout 3600 "
#define IDLE "cornerd_idle_connections"
#define EVICTIONS(resource) "cornerd_evictions_total{resource=\"" #resource "\"}"
#define HEAD FEATURES " HTTP/1.1\r\nHost: test\r\n"

static uint8_t zeros[60 << 20];

static void close_all(const int *sockets, int count)
{
    for (int i = 0; i < count; i++)
        close(sockets[i]);
}

static void expect_served(const test_server *server)
{
    http_reply reply = first_answer(server);
    http_free(&reply);
}

START_TEST(the_idlest_that_holds_the_resource_goes_first)
{
    eviction_list list = {.lock = PTHREAD_MUTEX_INITIALIZER, .slots_taken = 3};
    budget *pool = budget_create((named_limit){16 << 20, "--host-memory"});
    problem why;
    const nanoseconds now = clock_now();
    idle_client stalled = {.behind_since = now - 8 * SECOND, .fd = -1, .has_slot = true};
    idle_client silent = {.behind_since = now - 9 * SECOND, .fd = -1};
    idle_client resting = {.behind_since = now - 10 * SECOND, .fd = -1, .has_slot = true};
    idle_client steady = {.behind_since = NEVER, .fd = -1, .has_slot = true};
    stalled.job = job_create(pool, &why);
    idle_client *all[] = {&silent, &steady, &resting, &stalled};
    for (size_t i = 0; i < ARRAY_LEN(all); i++)
        eviction_enlist(&list, all[i]);

    ck_assert(evict_idlest(&list, RESOURCE_SLOT) && resting.is_evicted && !resting.lost_socket);
    ck_assert(!stalled.is_evicted && list.slots_taken == 3);
    ck_assert(evict_idlest(&list, RESOURCE_MEMORY) && !stalled.job && !stalled.has_slot);
    ck_assert(!budget_measure(pool).used && list.slots_taken == 2);
    ck_assert(!evict_idlest(&list, RESOURCE_MEMORY));
    ck_assert(evict_idlest(&list, RESOURCE_SOCKET) && resting.lost_socket && !silent.lost_socket);
    ck_assert(evict_idlest(&list, RESOURCE_SOCKET) && silent.lost_socket && !stalled.lost_socket);
    ck_assert(evict_idlest(&list, RESOURCE_SOCKET) && list.closing == 3);
    ck_assert(!evict_idlest(&list, RESOURCE_SOCKET) && !steady.is_evicted);

    for (size_t i = 0; i < ARRAY_LEN(all); i++)
        eviction_withdraw(&list, all[i]);
    ck_assert(!evict_idlest(&list, RESOURCE_SLOT) && steady.has_slot);
    budget_destroy(pool);
}

static const char *const STALLS[] = {
    "",
    "POST /v1/fea",
    HEAD "X-Slow: ",
    HEAD "Content-Length: 1000000\r\n\r\n",
    HEAD "Content-Length: 1000000\r\nExpect: 100-continue\r\n\r\nx",
    HEAD "Transfer-Encoding: chunked\r\n\r\nFFFFF\r\nx",
    HEAD "Content-Type: multipart/form-data; boundary=ab\r\nContent-Length: 999\r\n\r\n--ab\r\n",
    HEAD "Content-Length: 9000000000\r\n\r\n",
    "POST /nothing HTTP/1.1\r\nHost: test\r\nContent-Length: 9\r\n\r\n",
    "GET /healthz HTTP/1.1\r\nHost: test\r\nContent-Length: 9\r\n\r\n",
    "GET /healthz HTTP/1.1\r\nHost: test\r\n\r\n",
};

START_TEST(a_crowd_that_stalls_locks_nobody_out)
{
    enum {
        COUNT = 3 * SPARE_CONNECTIONS
    };
    test_server server = server_start(PATIENT "--max-connections 8");
    int crowd[COUNT];
    for (int i = 0; i < COUNT; i++) {
        crowd[i] = http_connect(server.port);
        http_send_text(crowd[i], STALLS[_i]);
    }
    ck_assert_int_eq(http_get_status(server.port, "/healthz"), 200);
    ck_assert_double_le(server_metric(&server, "cornerd_connections"), 8 + SPARE_CONNECTIONS);
    WAIT_UNTIL(server_metric(&server, IDLE) >= server_metric(&server, "cornerd_connections") - 1);
    expect_served(&server);
    close_all(crowd, COUNT);
    server_stop(&server);
}

START_TEST(an_idle_client_keeps_all_until_something_is_short)
{
    test_server server = server_start(PATIENT);
    http_reply wanted = first_answer(&server);
    const int paused = send_most_of_photo(&server);
    WAIT_UNTIL(server_metric(&server, IDLE) == 1);
    http_expect_same(post_photo(&server), &wanted);
    send_rest_of_photo(paused);
    http_expect_same(receive_and_close(paused), &wanted);
    http_free(&wanted);
    server_stop(&server);
}

START_TEST(an_evicted_upload_is_told_to_retry)
{
    test_server server = server_start(PATIENT "--max-connections 1");
    const int stalled = http_connect(server.port);
    http_send_head(stalled, FEATURES, "Expect: 100-continue\r\n", photo().size);
    /* The interim reply shows that it has the slot. */
    ck_assert_int_eq(poll(&(struct pollfd){stalled, POLLIN, 0}, 1, -1), 1);
    WAIT_UNTIL(server_metric(&server, IDLE) == 1);
    expect_served(&server);
    if (_i) http_send(stalled, photo());
    http_expect_problem(receive_and_close(stalled), 503, "--max-connections");
    server_stop(&server);
}

START_TEST(a_barely_begun_upload_takes_nobodys_slot)
{
    test_server server = server_start(PATIENT "--max-connections 1");
    const int resting = send_photo(&server, FEATURES);
    ck_assert_int_eq(http_receive_status(resting), 200);
    WAIT_UNTIL(server_metric(&server, IDLE) == 1);
    const int begun = http_connect(server.port);
    http_send_head(begun, FEATURES, "", 1 << 20);
    http_send(begun, (span){zeros, 20000});
    WAIT_UNTIL(server_metric(&server, IDLE) == 2 && server_metric(&server, MEMORY_USED) > 0);
    ck_assert_double_eq(server_metric(&server, EVICTIONS(slot)), 0);
    http_send(begun, (span){zeros, (1 << 20) - 20000});
    http_expect_problem(receive_and_close(begun), 415, "image");
    ck_assert_double_eq(server_metric(&server, EVICTIONS(slot)), 1);
    close(resting);
    server_stop(&server);
}

START_TEST(a_client_that_only_polls_keeps_no_slot_from_a_job)
{
    test_server server = server_start(PATIENT "--max-connections 1");
    const int polling = http_connect(server.port);
    http_reply reply = {0};
    while (reply.status != 200) {
        http_free(&reply);
        ck_assert(http_send_head(polling, "GET /healthz", "", 0));
        ck_assert_int_eq(http_receive_status(polling), 200);
        reply = post_photo(&server);
    }
    http_free(&reply);
    close(polling);
    server_stop(&server);
}

START_TEST(a_resting_connection_lends_its_slot_and_stays_open)
{
    test_server server = server_start(PATIENT "--max-connections 1");
    const int resting = send_photo(&server, FEATURES);
    ck_assert_int_eq(http_receive_status(resting), 200);
    WAIT_UNTIL(server_metric(&server, IDLE) == 1);
    expect_served(&server);
    ck_assert_double_eq(server_metric(&server, EVICTIONS(slot)), 1);
    ck_assert(http_send_request(resting, "GET /healthz", "", (span){0}));
    ck_assert_int_eq(http_receive_status(resting), 200);
    close(resting);
    server_stop(&server);
}

START_TEST(a_client_that_waits_for_its_job_is_never_evicted)
{
    enum {
        COUNT = 2 * SPARE_CONNECTIONS
    };
    fake_controls *device = fake_backend_reset();
    test_server server =
        server_start_with(fake_backend_open, "--lanes 1 --lane-timeout 600 --max-connections 1");
    const int running = block_lane(&server, device, FEATURES "?timeout_ms=600000");
    int refused[COUNT];
    for (int i = 0; i < COUNT; i++) {
        refused[i] = http_connect(server.port);
        http_send_head(refused[i], FEATURES, "", photo().size);
        http_expect_problem(http_receive(refused[i]), 503, "--max-connections");
    }
    ck_assert_int_eq(http_get_status(server.port, "/healthz"), 200);
    device->hold = false;
    ck_assert_int_eq(http_receive_status(running), 200);
    close(running);
    close_all(refused, COUNT);
    server_stop(&server);
}

START_TEST(an_upload_holds_little_more_than_it_has_sent)
{
    static const size_t sizes[] = {1, 20000, 3 << 20};
    test_server server = server_start(PATIENT);
    const int fd = http_connect(server.port);
    http_send_head(fd, FEATURES, "", 100 << 20);
    http_send(fd, (span){zeros, sizes[_i]});
    WAIT_UNTIL(server_metric(&server, MEMORY_USED) > (double)sizes[_i] &&
               server_metric(&server, MEMORY_USED) < (double)(2 * sizes[_i] + (128 << 10)));
    close(fd);
    server_stop(&server);
}

START_TEST(stalled_uploads_give_up_their_memory_but_not_for_what_never_fits)
{
    enum {
        COUNT = 3
    };
    test_server server = server_start(PATIENT "--host-memory 64MiB");
    int stalled[COUNT];
    for (int i = 0; i < COUNT; i++) {
        stalled[i] = http_connect(server.port);
        http_send_head(stalled[i], FEATURES, "", 10 << 20);
        http_send(stalled[i], (span){zeros, 9 << 20});
        WAIT_UNTIL(server_metric(&server, IDLE) == i + 1);
    }
    http_expect_problem(http_call(server.port, FEATURES, "", (span){zeros, sizeof zeros}), 413,
                        "--host-memory");
    ck_assert_double_eq(server_metric(&server, EVICTIONS(memory)), 0);
    http_expect_problem(http_call(server.port, FEATURES, "", (span){zeros, 9 << 20}), 415, "image");
    ck_assert_double_eq(server_metric(&server, EVICTIONS(memory)), 1);
    http_expect_problem(http_receive(stalled[0]), 503, "--host-memory");
    http_send(stalled[1], (span){zeros, 1 << 20});
    http_expect_problem(http_receive(stalled[1]), 415, "image");
    close_all(stalled, COUNT);
    server_stop(&server);
}

START_TEST(a_trickle_does_not_keep_much_memory)
{
    test_server server = server_start("--backend cpu --client-timeout 600 --min-transfer-rate 1 "
                                      "--host-memory 64MiB");
    const int trickling = http_connect(server.port);
    http_send_head(trickling, FEATURES, "", 25 << 20);
    http_send(trickling, (span){zeros, 20 << 20});
    WAIT_UNTIL(http_send_text(trickling, "x") && server_metric(&server, IDLE) == 1);
    http_expect_problem(http_call(server.port, FEATURES, "", (span){zeros, 20 << 20}), 415,
                        "image");
    http_expect_problem(receive_and_close(trickling), 503, "--host-memory");
    server_stop(&server);
}

START_TEST(an_unread_reply_gives_up_its_memory_and_is_cut_rather_than_spoiled)
{
    const made_file file = make_jpeg(&(jpeg_recipe){.width = 1000, .height = 1000});
    test_server server = server_start(PATIENT "--host-memory 96MiB");
    const int deaf = http_connect(server.port);
    http_send_request(deaf, "POST /v1/dense", "", file_span(file));
    WAIT_UNTIL(server_metric(&server, MEMORY_USED) > 30e6 && server_metric(&server, IDLE) == 1);
    http_reply whole = http_call(server.port, "POST /v1/dense", "", file_span(file));
    ck_assert_int_eq(whole.status, 200);
    ck_assert_double_eq(server_metric(&server, EVICTIONS(memory)), 1);

    http_reply part = receive_and_close(deaf);
    ck_assert_int_eq(part.status, 0);
    size_t size = part.size;
    while (size && !part.body[size - 1])
        size--;
    ck_assert(size && !memcmp(part.body, whole.body, size));
    http_free(&part);
    http_free(&whole);
    free(file.data);
    server_stop(&server);
}

SUITE(eviction)
{
    TCase *cases = suite_case(suite, "scarcity");
    tcase_add_test(cases, the_idlest_that_holds_the_resource_goes_first);
    tcase_add_loop_test(cases, a_crowd_that_stalls_locks_nobody_out, 0, ARRAY_LEN(STALLS));
    tcase_add_test(cases, an_idle_client_keeps_all_until_something_is_short);
    tcase_add_loop_test(cases, an_evicted_upload_is_told_to_retry, 0, 2);
    tcase_add_test(cases, a_barely_begun_upload_takes_nobodys_slot);
    tcase_add_test(cases, a_client_that_only_polls_keeps_no_slot_from_a_job);
    tcase_add_test(cases, a_resting_connection_lends_its_slot_and_stays_open);
    tcase_add_test(cases, a_client_that_waits_for_its_job_is_never_evicted);
    tcase_add_loop_test(cases, an_upload_holds_little_more_than_it_has_sent, 0, 3);
    tcase_add_test(cases, stalled_uploads_give_up_their_memory_but_not_for_what_never_fits);
    tcase_add_test(cases, a_trickle_does_not_keep_much_memory);
    tcase_add_test(cases, an_unread_reply_gives_up_its_memory_and_is_cut_rather_than_spoiled);
}
