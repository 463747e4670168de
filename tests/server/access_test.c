#include "server/access.h"
#include "tests/server/fixtures.h"

#include <stdio.h>

#include <sys/mman.h>

#define FILE_OF(text) file_of((span){(const uint8_t *)(text), sizeof(text) - 1})

/* A path that lasts as long as the test, and that its children inherit. */
static const char *file_of(span content)
{
    static char path[64];
    const int fd = memfd_create("tokens", 0);
    ck_assert_int_eq(write(fd, content.data, content.size), content.size);
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    return path;
}

static access_list list;
static problem why;

START_TEST(only_a_whole_listed_token_is_let_in)
{
    ck_assert_int_eq(access_load(&list, FILE_OF("\xEF\xBB\xBFs3cret \r\n\r\n\tnext=="), &why), 0);
    static const char *const right[] = {"Bearer s3cret", "bearer  s3cret ", "Bearer next=="};
    static const char *const wrong[] = {NULL,
                                        "",
                                        "Bearer",
                                        "Bearer ",
                                        "s3cret",
                                        "Basic s3cret",
                                        "Bearer s3cre",
                                        "Bearer s3cretX",
                                        "Bearer S3CRET",
                                        "Bearer s3cret next=="};
    for (size_t i = 0; i < ARRAY_LEN(right); i++)
        ck_assert_int_eq(access_check(&list, right[i], &why), STATUS_OK);
    for (size_t i = 0; i < ARRAY_LEN(wrong); i++)
        ck_assert_int_eq(access_check(&list, wrong[i], &why), STATUS_UNAUTHORIZED);

    char longer[2 * MAX_TOKEN_BYTES] = "Bearer ";
    memset(longer + strlen(longer), 'x', MAX_TOKEN_BYTES + 1);
    ck_assert_int_eq(access_check(&list, longer, &why), STATUS_UNAUTHORIZED);
}

START_TEST(a_file_saved_as_utf16_holds_the_same_token)
{
    ck_assert_int_eq(access_load(&list, FILE_OF("\xFF\xFEk\0e\0y\0\r\0\n\0"), &why), STATUS_OK);
    ck_assert_int_eq(access_check(&list, "Bearer key", &why), STATUS_OK);
}

START_TEST(an_unusable_file_never_opens_the_server)
{
    ck_assert_int_ne(access_load(&list, FILE_OF(" \n\n"), &why), STATUS_OK);
    ck_assert_int_ne(access_load(&list, FILE_OF("two words"), &why), STATUS_OK);
    ck_assert_ptr_null(strstr(why.detail, "two words"));
    ck_assert_int_ne(access_load(&list, FILE_OF("k\0e\0y\0"), &why), STATUS_OK);
    ck_assert_int_ne(access_load(&list, "tests", &why), STATUS_OK);
    test_server server = server_start("--backend cpu --api-key-file no-such-file");
    ck_assert_int_eq(server_wait(&server), 1);
}

START_TEST(the_token_guards_v1_and_nothing_else)
{
    char flags[128];
    snprintf(flags, sizeof flags, "--backend cpu --api-key-file %s", FILE_OF("s3cret\n"));
    test_server server = server_start(flags);
    http_reply reply = post_photo(&server);
    ck_assert_str_eq(http_header(&reply, "WWW-Authenticate"), "Bearer");
    http_expect_problem(reply, 401, "Authorization: Bearer");
    http_expect_problem(
        http_call(server.port, FEATURES, "Authorization: Bearer s3cre\r\n", photo()), 401, "wrong");
    static const char *const guarded[] = {"/v1/info", "/%761/info", "/v1/nothing"};
    for (size_t i = 0; i < ARRAY_LEN(guarded); i++)
        ck_assert_int_eq(http_get_status(server.port, guarded[i]), 401);
    static const char *const open[] = {"/healthz", "/readyz", "/metrics", "/openapi.yaml", "/"};
    for (size_t i = 0; i < ARRAY_LEN(open); i++)
        ck_assert_int_eq(http_get_status(server.port, open[i]), 200);

    reply = http_call(server.port, FEATURES, "Authorization: Bearer s3cret\r\n", photo());
    ck_assert_int_eq(reply.status, 200);
    ck_assert_ptr_null(strstr(server_log(&server), "s3cre"));
    http_free(&reply);
    server_stop(&server);
}

SUITE(access)
{
    TCase *cases = suite_case(suite, "tokens");
    tcase_add_test(cases, only_a_whole_listed_token_is_let_in);
    tcase_add_test(cases, a_file_saved_as_utf16_holds_the_same_token);
    tcase_add_test(cases, an_unusable_file_never_opens_the_server);
    tcase_add_test(cases, the_token_guards_v1_and_nothing_else);
}
