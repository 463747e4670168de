#include "server/settings.h"
#include "tests/support/suite.h"

#include <stdlib.h>

static problem why;

static status read_one(settings *out, const char *word)
{
    char *words[] = {(char *)word};
    int count = 1;
    return settings_read(out, words, &count, &why);
}

START_TEST(sizes_are_read_as_people_type_them)
{
    static const char *const spellings[] = {"536870912", "512MiB", "512M",     "512mb",
                                            "512Mi",     "0.5g",   " 512 MB ", "524288k\r\n"};
    for (size_t i = 0; i < ARRAY_LEN(spellings); i++) {
        char word[64];
        snprintf(word, sizeof word, "--host-memory=%s", spellings[i]);
        settings read;
        ck_assert_msg(read_one(&read, word) == STATUS_OK, "%s", why.detail);
        ck_assert_uint_eq(read.engine.host_memory, 512 << 20);
    }
}

START_TEST(durations_take_units)
{
    static const char *const words[] = {"--drain-delay=90", "--drain-delay=90s",
                                        "--drain-delay=1.5m", "--drain-delay=90000ms"};
    settings read;
    ck_assert_int_eq(read_one(&read, words[_i]), STATUS_OK);
    ck_assert_int_eq(read.drain_delay, 90 * SECOND);
}

START_TEST(a_bad_flag_is_named)
{
    static const char *const words[] = {
        "--host-memory=512", "--host-memory=1x",  "--host-memory=1,5G",
        "--port=65536",      "--port=-1",         "--port=80.5",
        "--port=0x50",       "--port=auto",       "--port=",
        "--threads=0",       "--drain-delay=nan", "--drain-delay=1e1",
        "--backend=opencl",  "--api-key-file=",   "--port",
        "--prot=80"};
    for (size_t i = 0; i < ARRAY_LEN(words); i++) {
        settings read;
        ck_assert_msg(read_one(&read, words[i]) == STATUS_BAD_REQUEST, "%s was taken", words[i]);
        ck_assert_ptr_nonnull(
            memmem(why.detail, strlen(why.detail), words[i], strcspn(words[i], "=")));
    }
}

START_TEST(a_flag_beats_its_variable_which_beats_the_default)
{
    setenv("CORNERD_MAX_BATCH_IMAGES", "7", 1);
    setenv("CORNERD_GPU", "1", 1);
    setenv("CORNERD_BACKEND", " CPU\r", 1);
    setenv("CORNERD_HOST", "", 1);
    setenv("CORNERD_PORT", "tcp://cornerd:80", 1);
    char *words[] = {"detect", "--gpu", "2", "-", "--", "--odd.jpg"};
    int count = ARRAY_LEN(words);
    settings read;
    ck_assert_int_eq(settings_read(&read, words, &count, &why), STATUS_OK);
    ck_assert(read.engine.max_batch_images == 7 && read.engine.gpu == 2 &&
              read.engine.backend == BACKEND_CPU);
    ck_assert(!strcmp(read.host, "127.0.0.1") && read.port == 8080);
    ck_assert(count == 3 && !strcmp(words[1], "-") && !strcmp(words[2], "--odd.jpg"));

    setenv("CORNERD_THREADS", "many", 1);
    ck_assert_int_eq(read_one(&read, "serve"), STATUS_BAD_REQUEST);
    ck_assert_ptr_nonnull(strstr(why.detail, "CORNERD_THREADS"));
}

START_TEST(connections_keep_to_their_share_of_any_budget)
{
    static const char *const words[] = {"--host-memory=64M", "--host-memory=512M", "serve",
                                        "--connection-memory=1M", "--max-connections=8000"};
    settings read;
    ck_assert_int_eq(read_one(&read, words[_i]), STATUS_OK);
    settings_complete(&read);
    ck_assert_uint_le((size_t)read.max_connections * read.connection_memory,
                      read.engine.host_memory / 8);
    ck_assert_int_ge(read.max_connections, _i == 1 || _i == 2 ? 2000 : 256);
}

SUITE(settings)
{
    TCase *cases = suite_case(suite, "flags");
    tcase_add_test(cases, sizes_are_read_as_people_type_them);
    tcase_add_loop_test(cases, durations_take_units, 0, 4);
    tcase_add_test(cases, a_bad_flag_is_named);
    tcase_add_test(cases, a_flag_beats_its_variable_which_beats_the_default);
    tcase_add_loop_test(cases, connections_keep_to_their_share_of_any_budget, 0, 5);
}
