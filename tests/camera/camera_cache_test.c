#include "tests/support/cameras.h"
#include "tests/support/random.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
    HEIGHT = 1000, /* so that a map outweighs the memory for parsing */
    MAP_BYTES = 4 * LENS_WIDTH * HEIGHT,
    THREADS = 8
};

#define PLAIN_CAMERA "camera_matrix: " LENS_MATRIX "\ndistortion_model: none\n"

static const calibration_file sizeless = {NULL,
                                          {(const uint8_t *)PLAIN_CAMERA, sizeof PLAIN_CAMERA - 1}};

/* Each number asks for another view, of about MAP_BYTES. */
static camera_query numbered(int number)
{
    camera_query query = query_for(&sizeless, 1);
    query.width += number;
    query.height = HEIGHT;
    return query;
}

static const camera_view *get_numbered(int number)
{
    const camera_query query = numbered(number);
    return view_of(&query);
}

static bool is_ready(camera_query query)
{
    const camera_view *view = camera_cache_find(test_cameras, &query);
    camera_view_release(view);
    return view != NULL;
}

START_TEST(the_same_content_is_found_and_nothing_else)
{
    ck_assert(!is_ready(numbered(0)));
    camera_view_release(get_numbered(0));
    char text[] = PLAIN_CAMERA;
    const calibration_file copy = text_file("another name", text);
    camera_query same = numbered(0);
    same.files = &copy;
    ck_assert(is_ready(same));

    camera_query others[] = {same, same, same, same};
    others[0].height++;
    others[1].points_only = true;
    others[2].camera_id = "cam0";
    others[3].side = RIG_LEFT;
    for (size_t i = 0; i < ARRAY_LEN(others); i++)
        ck_assert(!is_ready(others[i]));
    *strchr(text, '5') = '6';
    ck_assert(!is_ready(same));
    const camera_cache_counts counts = camera_cache_count(test_cameras);
    ck_assert(counts.hits == 1 && counts.builds == 1 && counts.views == 1);
}
END_TEST

START_TEST(equal_digests_are_no_hit)
{
    const calibration_file file = shifting_map(LENS_WIDTH, LENS_HEIGHT, (vec2){0, 0});
    const camera_query query = query_for(&file, 1);
    const camera_view *before = view_of(&query);
    const float changed = 7;
    memcpy((uint8_t *)file.content.data + file.content.size - sizeof changed, &changed,
           sizeof changed);
    ck_assert(!is_ready(query));

    const camera_view *after = view_of(&query);
    /* The digests were equal, so the new view took the old one's place. */
    ck_assert_uint_eq(camera_cache_count(test_cameras).views, 1);
    ck_assert_int_eq(entry_of(camera_view_map(after), LENS_WIDTH - 1, LENS_HEIGHT - 1).y,
                     7 * MAP_ONE);
    ck_assert_int_eq(entry_of(camera_view_map(before), LENS_WIDTH - 1, LENS_HEIGHT - 1).y,
                     (LENS_HEIGHT - 1) * MAP_ONE);
    ck_assert_uint_ne(camera_view_map(before)->id, camera_view_map(after)->id);
    camera_view_release(before);
    camera_view_release(after);
    free((void *)file.content.data);
}
END_TEST

START_TEST(the_stalest_goes_first_and_a_held_view_stays)
{
    configure_test_cameras(&(camera_cache_config){.keep_bytes = 7 * MAP_BYTES / 2});
    const camera_view *held = get_numbered(0);
    camera_view_release(get_numbered(1));
    camera_view_release(get_numbered(2));
    ck_assert(is_ready(numbered(1)));
    camera_view_release(get_numbered(3));
    camera_view_release(get_numbered(3 * LENS_WIDTH)); /* too large to keep */
    ck_assert(is_ready(numbered(0)) && is_ready(numbered(1)) && is_ready(numbered(3)));
    ck_assert(!is_ready(numbered(2)) && !is_ready(numbered(3 * LENS_WIDTH)));

    ck_assert(camera_cache_trim(test_cameras));
    ck_assert(!camera_cache_trim(test_cameras));
    ck_assert_uint_eq(camera_cache_count(test_cameras).views, 1);
    camera_view_release(held);
}
END_TEST

static struct {
    size_t used, peak, limit;
    int calls_until_refusal;
} ledger;

static status reserve(void *context, size_t bytes, problem *why)
{
    (void)context;
    if (--ledger.calls_until_refusal == 0 || ledger.used + bytes > ledger.limit)
        return problem_set(why, STATUS_OVERLOADED, "the budget is spent");
    ledger.used += bytes;
    ledger.peak = max_size(ledger.peak, ledger.used);
    return STATUS_OK;
}

static void release(void *context, size_t bytes)
{
    (void)context;
    ledger.used -= bytes;
}

static void use_budget(size_t limit, int calls_until_refusal)
{
    ledger.limit = limit;
    ledger.calls_until_refusal = calls_until_refusal;
    configure_test_cameras(
        &(camera_cache_config){.keep_bytes = SIZE_MAX, .budget = {reserve, release, NULL}});
}

START_TEST(idle_views_make_way_and_held_ones_do_not)
{
    use_budget(3 * MAP_BYTES / 2, 0);
    const camera_view *held = get_numbered(0);
    ck_assert_uint_gt(ledger.used, MAP_BYTES);
    ck_assert_uint_eq(ledger.used, camera_cache_count(test_cameras).bytes);
    const camera_query other = numbered(1);
    expect_camera_refusal(&other, STATUS_OVERLOADED, "spent");
    camera_view_release(held);
    camera_view_release(view_of(&other));
    ck_assert(!is_ready(numbered(0)));
}
END_TEST

START_TEST(a_short_budget_evicts_no_more_than_it_must)
{
    use_budget(7 * MAP_BYTES / 2, 0);
    for (int i = 0; i < 4; i++)
        camera_view_release(get_numbered(i));
    ck_assert(!is_ready(numbered(0)) && is_ready(numbered(1)) && is_ready(numbered(2)));
}
END_TEST

START_TEST(room_is_made_before_a_map_is_built)
{
    const size_t keep_bytes = 5 * MAP_BYTES / 2;
    ledger.limit = SIZE_MAX;
    configure_test_cameras(
        &(camera_cache_config){.keep_bytes = keep_bytes, .budget = {reserve, release, NULL}});
    const camera_view *held = get_numbered(0);
    ck_assert_uint_eq(camera_view_bytes(held), ledger.used);
    ck_assert_uint_gt(ledger.used, camera_map_least_bytes(LENS_WIDTH, HEIGHT));
    for (int i = 1; i < 4; i++)
        camera_view_release(get_numbered(i));
    ck_assert_uint_le(ledger.peak, keep_bytes);
    ck_assert_uint_eq(camera_cache_count(test_cameras).views, 2);
    camera_view_release(held);
}
END_TEST

START_TEST(a_refused_reservation_leaves_nothing_behind)
{
    use_budget(SIZE_MAX, _i);
    const camera_query query = numbered(0);
    expect_camera_refusal(&query, STATUS_OVERLOADED, "spent");
    ck_assert_uint_eq(ledger.used, 0);
    camera_view_release(view_of(&query));
}
END_TEST

static pthread_barrier_t start_line;
static atomic_int wrong_answers;

static void run_together(void *(*body)(void *))
{
    pthread_t threads[THREADS];
    rng seeds[THREADS];
    pthread_barrier_init(&start_line, NULL, THREADS);
    for (int i = 0; i < THREADS; i++) {
        seeds[i].state = (uint64_t)i;
        ck_assert_int_eq(pthread_create(&threads[i], NULL, body, &seeds[i]), 0);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    pthread_barrier_destroy(&start_line);
    ck_assert_int_eq(wrong_answers, 0);
}

static void ask(camera_query query, status wanted)
{
    problem why;
    const camera_view *view = camera_cache_find(test_cameras, &query);
    const status got = view ? STATUS_OK : camera_cache_get(test_cameras, &query, &view, &why);
    wrong_answers += got != wanted || (view && camera_view_map(view)->width != query.width);
    camera_view_release(view);
}

static void *ask_for_one_view(void *seed)
{
    pthread_barrier_wait(&start_line);
    ask(numbered(400), STATUS_OK);
    return seed;
}

START_TEST(many_askers_share_one_build)
{
    run_together(ask_for_one_view);
    const camera_cache_counts counts = camera_cache_count(test_cameras);
    ck_assert_uint_eq(counts.builds, 1);
    ck_assert_uint_eq(counts.hits, THREADS - 1);
}
END_TEST

static void *ask_at_random(void *seed)
{
    pthread_barrier_wait(&start_line);
    for (int i = 0; i < 300; i++) {
        camera_query query = numbered(rng_between(seed, 0, 5));
        query.height = 8;
        if (i % 7 == 0) query.camera_id = "absent";
        ask(query, query.camera_id ? STATUS_BAD_REQUEST : STATUS_OK);
        if (i % 50 == 0) camera_cache_trim(test_cameras);
    }
    return seed;
}

START_TEST(threads_survive_eviction_and_failure)
{
    const size_t keep_bytes = MAP_BYTES / 32;
    configure_test_cameras(&(camera_cache_config){.keep_bytes = keep_bytes});
    run_together(ask_at_random);
    ck_assert_uint_le(camera_cache_count(test_cameras).bytes, keep_bytes);
}
END_TEST

SUITE(camera_cache)
{
    TCase *tests = camera_case(suite, "cache");
    tcase_add_test(tests, the_same_content_is_found_and_nothing_else);
    tcase_add_test(tests, equal_digests_are_no_hit);
    tcase_add_test(tests, the_stalest_goes_first_and_a_held_view_stays);
    tcase_add_test(tests, idle_views_make_way_and_held_ones_do_not);
    tcase_add_test(tests, a_short_budget_evicts_no_more_than_it_must);
    tcase_add_test(tests, room_is_made_before_a_map_is_built);
    tcase_add_loop_test(tests, a_refused_reservation_leaves_nothing_behind, 1, 5);
    tcase_add_test(tests, many_askers_share_one_build);
    tcase_add_test(tests, threads_survive_eviction_and_failure);
}
