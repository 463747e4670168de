/* The library is a guest in its process. */
#include "tests/library/user.h"
#include "tests/support/waiting.h"

#include <fcntl.h>
#include <glob.h>
#include <jansson.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static void *programs_allocator(size_t size)
{
    return malloc(size);
}

/* The caller frees the text. */
static char *process_state(void)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    for (char **variable = environ; *variable; variable++)
        (void)fprintf(out, "%s\n", *variable);
    sigset_t blocked;
    pthread_sigmask(SIG_SETMASK, NULL, &blocked);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action = {0};
        sigaction(number, NULL, &action);
        (void)fprintf(out, "signal %d: %p %d\n", number, (void *)action.sa_handler,
                      sigismember(&blocked, number));
    }
    for (int resource = 0; resource < RLIM_NLIMITS; resource++) {
        struct rlimit limit = {0};
        getrlimit(resource, &limit);
        (void)fprintf(out, "limit %d: %ju\n", resource, (uintmax_t)limit.rlim_cur);
    }
    json_malloc_t allocate = NULL;
    json_get_alloc_funcs(&allocate, NULL);
    const mode_t mask = umask(0);
    umask(mask);
    (void)fprintf(out, "jansson: %p\nlocale: %s %p\numask: %o\n", (void *)allocate,
                  setlocale(LC_ALL, NULL), (void *)uselocale(NULL), mask);
    (void)fclose(out);
    return text;
}

static void assert_state_is(const char *before)
{
    char *now = process_state();
    size_t at = 0;
    while (before[at] && before[at] == now[at])
        at++;
    ck_assert_msg(before[at] == now[at], "the state changed, after '%.40s' to '%.40s'",
                  before + (at < 40 ? 0 : at - 40), now + at);
    free(now);
}

/* Reaches each library that would print or allocate by itself, with good and damaged input. */
static void use_every_part(void)
{
    const cornerd_input image = scene(CORNERD_RGB, WIDTH, HEIGHT, 1);
    static const char *const formats[] = {"format=jpeg", "format=png"};
    cornerd_features *found = NULL;
    for (int i = 0; i < COUNT_OF(formats); i++) {
        cornerd_picture *picture = NULL;
        ASSERT_OK(cornerd_prepare_image(engine, image, options_of(formats[i]), &picture, &failure));
        features_of(cornerd_from_bytes(picture->file, picture->file_size), NULL);
        const cornerd_input cut = cornerd_from_bytes(picture->file, picture->file_size / 2);
        ASSERT_FAILS(cornerd_find_features(engine, cut, NULL, &found, &failure),
                     CORNERD_DAMAGED_IMAGE, "");
        cornerd_free(picture);
    }
    features_of(image, attaching("quality=0.5", "points", text_of("[[80.5, 60]]")));
    const cornerd_options *broken = attaching("", "camera", text_of("camera_matrix: [1, {"));
    ASSERT_FAILS(cornerd_find_features(engine, image, broken, &found, &failure),
                 CORNERD_BAD_REQUEST, "");
    matches_of(image, image, options_of("model=homography"));
    cornerd_free(cornerd_engine_info(engine));
}

START_TEST(nothing_changes_and_nothing_is_printed)
{
    const char *printed = path_of(text_of("."));
    const int file = open(printed, O_WRONLY | O_TRUNC);
    const int error_stream = dup(STDERR_FILENO);
    ck_assert(dup2(file, STDOUT_FILENO) >= 0 && dup2(file, STDERR_FILENO) >= 0);
    json_set_alloc_funcs(programs_allocator, free);
    ck_assert_int_eq(setenv("CORNERD_MAX_PIXELS", "1", 1), 0); /* only the server reads this */
    char *before = process_state();

    engine = open_engine("");
    use_every_part();
    assert_state_is(before);
    cornerd_engine_close(engine);
    engine = NULL;
    assert_state_is(before);

    free(before);
    ck_assert(fflush(NULL) == 0 && dup2(error_stream, STDERR_FILENO) >= 0);
    ck_assert_int_eq(lseek(file, 0, SEEK_END), 0);
}

/* A thread that had one of these unblocked would take it, and the process would die. */
START_TEST(signals_are_left_to_the_programs_threads)
{
    engine = open_engine("");
    use_every_part();
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGPIPE, SIGPROF};
    for (int i = 0; i < COUNT_OF(numbers); i++) {
        sigset_t one;
        sigemptyset(&one);
        sigaddset(&one, numbers[i]);
        ck_assert(signal(numbers[i], SIG_DFL) != SIG_ERR);
        pthread_sigmask(SIG_BLOCK, &one, NULL);
        kill(getpid(), numbers[i]);
        features_of(scene(CORNERD_GREY, WIDTH, HEIGHT, i), NULL);
        ck_assert_int_eq(sigtimedwait(&one, NULL, &(struct timespec){0}), numbers[i]);
    }
}

static size_t count_paths(const char *pattern)
{
    glob_t found;
    ck_assert_int_eq(glob(pattern, 0, NULL, &found), 0);
    const size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

/* The first engine starts what the CUDA driver or a sanitizer keeps. */
START_TEST(closing_leaves_no_thread_and_no_open_file)
{
    engine = open_engine("");
    const cornerd_input path = cornerd_from_path(path_of(pnm_of(scene(CORNERD_GREY, 9, 9, 1))));
    features_of(path, NULL);
    const size_t threads = count_paths("/proc/self/task/*");
    const size_t files = count_paths("/proc/self/fd/*");
    for (int i = 0; i < 3; i++) {
        reopen_engine("");
        features_of(path, NULL);
    }
    WAIT_UNTIL(count_paths("/proc/self/task/*") <= threads);
    ck_assert_uint_le(count_paths("/proc/self/fd/*"), files);
}

static bool fails_in_child(cornerd_input image, const cornerd_features *earlier)
{
    cornerd_features *found = NULL;
    cornerd_matches *matches = NULL;
    const cornerd_input side = cornerd_from_features(earlier);
    const bool failed =
        cornerd_find_features(engine, image, NULL, &found, &failure) != CORNERD_OK &&
        strstr(failure.message, "fork") &&
        cornerd_wait(cornerd_submit_match(engine, side, side, NULL, &matches), NULL) != CORNERD_OK;
    cornerd_free(earlier);
    cornerd_engine_close(engine);
    return failed;
}

START_TEST(a_forked_child_gets_an_error)
{
    engine = open_engine("");
    const cornerd_input image = scene(CORNERD_GREY, WIDTH, HEIGHT, 1);
    cornerd_options *options = options_of("");
    cornerd_options_keep_on_device(options, true);
    const cornerd_features *before = features_of(image, options);
    const pid_t child = fork();
    if (child == 0) _exit(fails_in_child(image, before) ? EXIT_SUCCESS : EXIT_FAILURE);
    int status = -1;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_int_eq(status, 0);
    ck_assert(features_equal(features_of(image, NULL), before));
}

SUITE(library)
{
    TCase *tests = suite_case(suite, "process");
    tcase_add_checked_fixture(tests, NULL, release_all);
    tcase_add_test(tests, nothing_changes_and_nothing_is_printed);
    tcase_add_test(tests, signals_are_left_to_the_programs_threads);
    tcase_add_test(tests, closing_leaves_no_thread_and_no_open_file);
    tcase_add_test(tests, a_forked_child_gets_an_error);
}
