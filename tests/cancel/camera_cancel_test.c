/* Reading a calibration, building its map and waiting for another thread's build can all stop. */
#include "tests/cancel/polls.h"
#include "tests/support/cameras.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>

static status get(const void *query)
{
    const camera_view *view = NULL;
    problem why;
    const status outcome = camera_cache_get(test_cameras, query, &view, &why);
    camera_view_release(view);
    return outcome;
}

static status get_or_leave_nothing(const void *query)
{
    const status outcome = get(query);
    const camera_cache_counts counts = camera_cache_count(test_cameras);
    ck_assert(outcome == STATUS_OK || (counts.views == 0 && counts.bytes == 0));
    return outcome;
}

static int polls_to_get(calibration_file file, bool points_only)
{
    camera_query query = query_for(&file, 1);
    query.points_only = points_only;
    return cancel_at_every_poll(get_or_leave_nothing, &query);
}

START_TEST(a_map_stops_at_any_row_of_its_table_or_its_sweeps)
{
    const calibration_file with_fill = shifting_map(LENS_WIDTH, LENS_HEIGHT, (vec2){3, 0});
    ck_assert_int_ge(polls_to_get(with_fill, false), 3 * LENS_HEIGHT);
    free((void *)with_fill.content.data);
}
END_TEST

START_TEST(each_reader_stops_at_any_number)
{
    const char *texts[] = {KALIBR_CAMERA("cam0"), "1 OPENCV 160 120 99 99 80 60 0 0 0 0"};
    ck_assert_int_ge(polls_to_get(text_file(NULL, texts[_i]), true), 10);
}
END_TEST

START_TEST(long_yaml_stops_while_it_is_parsed)
{
    const int short_polls = polls_to_get(text_file(NULL, OPENCV_CAMERA), true);
    camera_cache_trim(test_cameras);
    static char text[10 << 14];
    memset(text, '\n', sizeof text - 1);
    memcpy(text, OPENCV_CAMERA, sizeof OPENCV_CAMERA - 1);
    ck_assert_int_ge(polls_to_get(text_file(NULL, text), true), short_polls + 10);
}
END_TEST

/* The builder starts the waiter from inside its build, and goes on once the waiter has got far
 * enough. The waiter's first poll is in its wait. */
static struct {
    calibration_file file;
    camera_query query;
    pthread_t waiter;
    status waiter_outcome;
    sem_t waiting;
    cancellation builder;
} meeting;

static void note_waiting(void)
{
    sem_post(&meeting.waiting);
}

static void *wait_for_view(void *gives_up)
{
    polls_begin(0, gives_up ? NULL : note_waiting);
    meeting.waiter_outcome = get(&meeting.query);
    polls_end();
    return NULL;
}

static void cancel_once_waited_for(void)
{
    ck_assert_int_eq(pthread_create(&meeting.waiter, NULL, wait_for_view, NULL), 0);
    sem_wait(&meeting.waiting);
    cancellation_trigger(&meeting.builder);
    cancellation_watch(&meeting.builder);
}

static void outlast_a_cancelled_waiter(void)
{
    ck_assert_int_eq(pthread_create(&meeting.waiter, NULL, wait_for_view, &meeting), 0);
    pthread_join(meeting.waiter, NULL);
}

static status build_with(void (*interruption)(void))
{
    meeting.file = text_file(NULL, OPENCV_CAMERA);
    meeting.query = query_for(&meeting.file, 1);
    polls_begin(LENS_HEIGHT / 2, interruption);
    const status outcome = get(&meeting.query);
    polls_end();
    return outcome;
}

START_TEST(a_waiter_takes_over_from_a_cancelled_builder)
{
    sem_init(&meeting.waiting, 0, 0);
    ck_assert_int_eq(build_with(cancel_once_waited_for), STATUS_CANCELLED);
    pthread_join(meeting.waiter, NULL);
    sem_destroy(&meeting.waiting);
    ck_assert_int_eq(meeting.waiter_outcome, STATUS_OK);
    const camera_cache_counts counts = camera_cache_count(test_cameras);
    ck_assert(counts.builds == 2 && counts.views == 1);
}
END_TEST

START_TEST(a_cancelled_waiter_leaves_before_the_build_ends)
{
    ck_assert_int_eq(build_with(outlast_a_cancelled_waiter), STATUS_OK);
    ck_assert_int_eq(meeting.waiter_outcome, STATUS_CANCELLED);
    const camera_cache_counts counts = camera_cache_count(test_cameras);
    ck_assert(counts.builds == 1 && counts.views == 1);
}
END_TEST

SUITE(cancel_camera)
{
    TCase *tests = camera_case(suite, "polls");
    tcase_add_test(tests, a_map_stops_at_any_row_of_its_table_or_its_sweeps);
    tcase_add_loop_test(tests, each_reader_stops_at_any_number, 0, 2);
    tcase_add_test(tests, long_yaml_stops_while_it_is_parsed);
    tcase_add_test(tests, a_waiter_takes_over_from_a_cancelled_builder);
    tcase_add_test(tests, a_cancelled_waiter_leaves_before_the_build_ends);
}
