/* Many calls, threads and engines, and how calls are ended early. */
#include "tests/library/user.h"
#include "tests/support/random.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    SCENES = 5,
    /* Far less than the endless match takes, and far more than stopping it does. */
    PATIENCE_MS = 10000
};

typedef struct pending {
    cornerd_call *call;
    cornerd_features *found;
} pending;

static cornerd_input small_scene(int seed)
{
    return scene(CORNERD_GREY, WIDTH, HEIGHT, seed);
}

/* Together, the calls need many times the engine's memory. */
START_TEST(any_number_of_calls_may_be_submitted)
{
    enum {
        CALLS = 2000
    };
    reopen_engine("host_memory=64MiB lanes=2");
    const cornerd_options *options = options_of("max_corners=5000");
    const cornerd_input picture = scene(CORNERD_RGB, 68, 64, 1);
    const cornerd_input images[] = {picture, pnm_of(scene(CORNERD_GREY, 68, 64, 2)),
                                    cornerd_from_path(path_of(pnm_of(picture)))};
    const cornerd_features *want[3];
    for (int i = 0; i < 3; i++)
        want[i] = features_of(images[i], options);
    static pending calls[CALLS];
    for (int i = 0; i < CALLS; i++)
        calls[i].call = cornerd_submit_features(engine, images[i % 3], options, &calls[i].found);
    /* The last call must not need the first to be waited for, nor its result to be freed. */
    for (int i = CALLS - 1; i >= 0; i--)
        ASSERT_OK(cornerd_wait(calls[i].call, &failure));
    for (int i = 0; i < CALLS; i++) {
        ck_assert(features_equal(calls[i].found, want[i % 3]));
        cornerd_free(calls[i].found);
    }
}

START_TEST(large_calls_wait_for_each_other)
{
    enum {
        CALLS = 24
    };
    reopen_engine("host_memory=64MiB lanes=2");
    const cornerd_input picture = scene(CORNERD_RGB, 1400, 1000, 1);
    const cornerd_input images[] = {picture, cornerd_from_path(path_of(pnm_of(picture)))};
    const cornerd_options *options = options_of("color=true");
    cornerd_call *calls[CALLS];
    cornerd_picture *pictures[CALLS];
    for (int i = 0; i < CALLS; i++)
        calls[i] = cornerd_submit_image(engine, images[i % 2], options, &pictures[i]);
    for (int i = CALLS - 1; i >= 0; i--) {
        ASSERT_OK(cornerd_wait(calls[i], &failure));
        ck_assert(memcmp(pictures[i]->pixels, picture.data, 1400 * 1000 * 3) == 0);
        cornerd_free(pictures[i]);
    }
}

/* Each call needs a lens map of its own, and a batch must not give up on single images. */
START_TEST(batches_and_lens_maps_wait_for_memory)
{
    enum {
        CALLS = 10
    };
    reopen_engine("host_memory=64MiB lanes=2 threads=8");
    const cornerd_input file = pnm_of(scene(CORNERD_RGB, 900, 700, 1));
    const cornerd_input path = cornerd_from_path(path_of(file));
    const cornerd_input images[] = {path, file, path};
    cornerd_call *calls[CALLS];
    cornerd_batch *batches[CALLS];
    for (int i = 0; i < CALLS; i++) {
        char lens[64];
        (void)snprintf(lens, sizeof lens, "1 SIMPLE_RADIAL 900 700 80%d 450 350 0.1", i);
        const cornerd_options *options =
            attaching("filter=red roi=400,300,99,99 max_corners=50000", "camera", text_of(lens));
        calls[i] = cornerd_submit_batch(engine, images, 3, options, &batches[i]);
    }
    for (int i = 0; i < CALLS; i++) {
        ASSERT_OK(cornerd_wait(calls[i], &failure));
        for (int j = 0; j < 3; j++) {
            ck_assert_msg(batches[i]->features[j], "%s", batches[i]->errors[j]->message);
            ck_assert(features_equal(batches[i]->features[j], batches[i]->features[0]));
        }
        cornerd_free(batches[i]);
    }
}

START_TEST(what_can_never_fit_is_too_large)
{
    reopen_engine("host_memory=64MiB lanes=2");
    const cornerd_input wide = cornerd_from_pixels(guarded(4000000), CORNERD_GREY, 2000, 2000, 0);
    cornerd_dense *dense = NULL;
    ASSERT_FAILS(cornerd_describe_densely(engine, wide, NULL, &dense, &failure), CORNERD_TOO_LARGE,
                 "memory");
    cornerd_input images[20];
    for (int i = 0; i < COUNT_OF(images); i++)
        images[i] = small_scene(1);
    cornerd_batch *batch = NULL;
    const cornerd_options *greedy = options_of("max_corners=100000 descriptor_bytes=64");
    ASSERT_FAILS(cornerd_find_batch(engine, images, 20, greedy, &batch, &failure),
                 CORNERD_TOO_LARGE, "memory");
    ck_assert_int_gt(features_of(small_scene(1), NULL)->count, 0);
}

/* Matching these with themselves takes a CPU's plain C minutes. */
static cornerd_features endless_features(void)
{
    enum {
        COUNT = 100000,
        BYTES = 64
    };
    ck_assert_int_eq(setenv("CORNERD_SIMD", "none", 1), 0);
    reopen_engine("backend=cpu threads=1");
    uint64_t *words = guarded(COUNT * BYTES);
    rng random = {1};
    for (size_t i = 0; i < COUNT * BYTES / sizeof *words; i++)
        words[i] = rng_next(&random);
    return (cornerd_features){.descriptor = "brief",
                              .descriptor_bytes = BYTES,
                              .count = COUNT,
                              .corners = guarded(sizeof(float[COUNT][2])),
                              .descriptors = (const uint8_t *)words};
}

static void assert_ends(cornerd_call *call, cornerd_status status)
{
    ck_assert(cornerd_poll(call, PATIENCE_MS));
    ASSERT_FAILS(cornerd_wait(call, &failure), status, "");
}

static void *cancel_call(void *call)
{
    cornerd_cancel(call);
    return NULL;
}

START_TEST(running_and_queued_calls_can_be_ended)
{
    const cornerd_features endless = endless_features();
    const cornerd_input side = cornerd_from_features(&endless);
    cornerd_matches *matches = NULL;
    cornerd_call *running = cornerd_submit_match(engine, side, side, NULL, &matches);
    ck_assert(!cornerd_poll(running, 300));

    /* These wait behind it, for the only thread. */
    cornerd_matches *late = NULL;
    cornerd_call *queued = cornerd_submit_match(engine, side, side, NULL, &late);
    cornerd_cancel(queued);
    cornerd_cancel(queued);
    assert_ends(queued, CORNERD_CANCELLED);
    assert_ends(cornerd_submit_match(engine, side, side, options_of("timeout_ms=20"), &late),
                CORNERD_DEADLINE);
    ck_assert(!late && !cornerd_poll(running, 0));

    pthread_t canceller;
    ck_assert_int_eq(pthread_create(&canceller, NULL, cancel_call, running), 0);
    ck_assert(cornerd_poll(running, PATIENCE_MS));
    pthread_join(canceller, NULL);
    assert_ends(running, CORNERD_CANCELLED);
    assert_ends(cornerd_submit_match(engine, side, side, options_of("timeout_ms=300"), &matches),
                CORNERD_DEADLINE);
    ck_assert_ptr_null(matches);

    revoke_guarded(endless.descriptors, (size_t)endless.count * endless.descriptor_bytes);
    pending next = {0};
    next.call = cornerd_submit_features(engine, small_scene(1), NULL, &next.found);
    ck_assert(cornerd_poll(next.call, PATIENCE_MS));
    cornerd_cancel(next.call);
    ASSERT_OK(cornerd_wait(next.call, &failure));
    cornerd_free(next.found);
}

/* Calls end at every stage, and each one's pixels go as soon as it has been waited for. */
START_TEST(inputs_may_be_freed_once_an_ended_call_returns)
{
    enum {
        CALLS = 60,
        SIDE = 256,
        AREA = SIDE * SIDE
    };
    const bool cancels = _i;
    reopen_engine("host_memory=64MiB lanes=2");
    const cornerd_input picture = scene(CORNERD_GREY, SIDE, SIDE, 1);
    cornerd_options *options = options_of("detector=fast max_corners=40000");
    const cornerd_features *want = features_of(picture, options);
    if (!cancels) ASSERT_OK(cornerd_options_set(options, "timeout_ms", "1", &failure));
    pending calls[CALLS];
    void *copies[CALLS];
    for (int i = 0; i < CALLS; i++)
        copies[i] = memcpy(guarded(AREA), picture.data, AREA);
    for (int i = 0; i < CALLS; i++) {
        const cornerd_input copy = cornerd_from_pixels(copies[i], CORNERD_GREY, SIDE, SIDE, 0);
        calls[i].call = cornerd_submit_features(engine, copy, options, &calls[i].found);
    }
    for (int step = 0; step < CALLS; step++) {
        const int i = step % 2 ? step / 2 : CALLS - 1 - step / 2;
        if (cancels) cornerd_cancel(calls[i].call);
        const cornerd_status status = cornerd_wait(calls[i].call, &failure);
        revoke_guarded(copies[i], AREA);
        if (status == CORNERD_OK)
            ck_assert(features_equal(calls[i].found, want));
        else
            ck_assert(status == (cancels ? CORNERD_CANCELLED : CORNERD_DEADLINE) &&
                      !calls[i].found);
        cornerd_free(calls[i].found);
    }
    ASSERT_OK(cornerd_options_set(options, "timeout_ms", NULL, &failure));
    ck_assert(features_equal(features_of(picture, options), want));
}

typedef struct shared_work {
    cornerd_engine *engines[2];
    const cornerd_options *options;
    cornerd_input images[SCENES];
    const cornerd_features *features[SCENES];
    const cornerd_matches *matches[SCENES];
    _Atomic int turn, wrong;
} shared_work;

static bool takes_its_turn(const shared_work *work, int turn)
{
    cornerd_engine *own = work->engines[turn % 2];
    const int i = turn % SCENES;
    cornerd_features *found = NULL;
    cornerd_matches *matches = NULL;
    const bool right =
        !cornerd_find_features(own, work->images[i], work->options, &found, NULL) &&
        features_equal(found, work->features[i]) &&
        !cornerd_match(own, cornerd_from_features(found), cornerd_from_features(work->features[0]),
                       NULL, &matches, NULL) &&
        matches_equal(matches, work->matches[i]);
    cornerd_free(found);
    cornerd_free(matches);
    cornerd_free(cornerd_engine_info(own));
    return right && cornerd_find_features(own, cornerd_from_bytes("text", 4), NULL, &found, NULL) ==
                        CORNERD_UNSUPPORTED_IMAGE;
}

static void *take_turns(void *context)
{
    shared_work *work = context;
    for (int turn = work->turn++; turn < 160; turn = work->turn++)
        work->wrong += !takes_its_turn(work, turn);
    return NULL;
}

START_TEST(threads_share_engines_options_and_features)
{
    static const char *const second[] = {"", "backend=cpu"};
    cornerd_options *options = options_of("detector=orb levels=2");
    cornerd_options_keep_on_device(options, true);
    shared_work work = {.engines = {engine, open_engine(second[_i])}, .options = options};
    for (int i = 0; i < SCENES; i++) {
        work.images[i] = small_scene(i);
        work.features[i] = features_of(work.images[i], options);
        work.matches[i] = matches_of(cornerd_from_features(work.features[i]),
                                     cornerd_from_features(work.features[0]), NULL);
    }
    pthread_t threads[16];
    for (int i = 0; i < COUNT_OF(threads); i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, take_turns, &work), 0);
    for (int i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
    ck_assert_int_eq(work.wrong, 0);
    cornerd_engine_close(work.engines[1]);
    ck_assert(features_equal(features_of(work.images[1], options), work.features[1]));
}

START_TEST(each_engine_has_its_own_limits)
{
    cornerd_engine *strict = open_engine("backend=cpu max_pixels=1000");
    cornerd_features *found = NULL;
    ASSERT_FAILS(cornerd_find_features(strict, small_scene(1), NULL, &found, &failure),
                 CORNERD_TOO_LARGE, "1000");
    ck_assert_int_gt(features_of(small_scene(1), NULL)->count, 0);
    ck_assert_str_eq(cornerd_engine_backend(strict), "cpu");
    char *info = cornerd_engine_info(strict);
    ck_assert(strstr(info, cornerd_version()) && strstr(info, "\"max_pixels\""));
    cornerd_free(info);
    cornerd_engine_close(strict);
}

START_TEST(results_outlive_their_engine_and_inputs)
{
    const cornerd_input image = small_scene(1);
    cornerd_options *options = options_of("detector=orb");
    cornerd_options_keep_on_device(options, true);
    const cornerd_features *found = features_of(image, options);
    cornerd_features *side = NULL;
    ASSERT_OK(cornerd_find_features(engine, image, options, &side, &failure));
    const cornerd_matches *matches = matches_of(cornerd_from_features(side), image, NULL);
    const cornerd_input lens = text_of("7 SIMPLE_RADIAL 64 48 50 32 24 0.25");
    cornerd_camera *camera = NULL;
    ASSERT_OK(cornerd_read_camera(engine, attaching("", "camera", lens), &camera, &failure));
    cornerd_free(side);
    revoke_guarded(image.data, WIDTH * HEIGHT);
    revoke_guarded(lens.data, lens.size);
    reopen_engine("");

    ck_assert(features_equal(found, features_of(small_scene(1), options)));
    ck_assert_mem_eq(matches->a->descriptors, found->descriptors, (size_t)found->count * 32);
    ck_assert(
        matches_equal(matches_of(cornerd_from_features(found), small_scene(1), NULL), matches));
    ck_assert(!strcmp(camera->name, "7") && camera->distortion[0] == 0.25);
    cornerd_free(camera);
}

SUITE(library)
{
    TCase *tests = library_case(suite, "calls");
    tcase_add_test(tests, any_number_of_calls_may_be_submitted);
    tcase_add_test(tests, large_calls_wait_for_each_other);
    tcase_add_test(tests, batches_and_lens_maps_wait_for_memory);
    tcase_add_test(tests, what_can_never_fit_is_too_large);
    tcase_add_test(tests, running_and_queued_calls_can_be_ended);
    tcase_add_loop_test(tests, inputs_may_be_freed_once_an_ended_call_returns, 0, 2);
    tcase_add_loop_test(tests, threads_share_engines_options_and_features, 0, 2);
    tcase_add_test(tests, each_engine_has_its_own_limits);
    tcase_add_test(tests, results_outlive_their_engine_and_inputs);
}
