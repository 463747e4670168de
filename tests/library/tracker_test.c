/* Trackers: their memory of frames, side by side, and what happens to one when a call fails. */
#include "tests/library/user.h"
#include "tests/support/gpu_device.h"

#ifdef HAS_CUDA
#include <cuda_runtime_api.h>
#endif

#include <errno.h>
#include <math.h>
#include <stdlib.h>

enum {
    STEP = 3,
    FRAMES = 4,
    CAMERAS = 5,
    CORNERS = 30
};

static const char CAMERA[] = "1 PINHOLE 161 123 100 100 80 61";

/* A window that slides over a wider scene. */
static cornerd_input view_of(cornerd_input wide, int frame)
{
    const size_t stride = wide.stride ? wide.stride : (size_t)wide.width;
    return cornerd_from_pixels((const uint8_t *)wide.data + (ptrdiff_t)STEP * frame, CORNERD_GREY,
                               WIDTH, HEIGHT, stride);
}

static cornerd_input wide_scene(int seed)
{
    return scene(CORNERD_GREY, WIDTH + STEP * 2 * FRAMES, HEIGHT, seed);
}

static cornerd_tracker *tracker_with(const cornerd_options *settings)
{
    cornerd_tracker *tracker = NULL;
    ASSERT_OK(cornerd_tracker_create(engine, settings, &tracker, &failure));
    return tracker;
}

static cornerd_tracks *update(cornerd_tracker *tracker, cornerd_input frame)
{
    cornerd_tracks *tracks = NULL;
    ASSERT_OK(cornerd_tracker_update(tracker, &(cornerd_frame){.image = frame}, &tracks, &failure));
    return tracks;
}

static void assert_equal_and_free(const cornerd_tracks *a, const cornerd_tracks *b)
{
    ck_assert_int_eq(a->count, b->count);
    ck_assert_mem_eq(a->ids, b->ids, a->count * sizeof *a->ids);
    ck_assert_mem_eq(a->ages, b->ages, a->count * sizeof *a->ages);
    ck_assert_mem_eq(a->positions, b->positions, a->count * sizeof(float[2]));
    cornerd_free(a);
    cornerd_free(b);
}

/* Each frame is unreadable by the time of the next. */
START_TEST(a_tracker_needs_nothing_of_an_earlier_frame)
{
    const cornerd_input wide = wide_scene(1);
    char *calibration = strdup(CAMERA);
    cornerd_tracker *tracker = tracker_with(
        attaching("max_corners=30", "camera", cornerd_from_bytes(calibration, strlen(CAMERA))));
    free(calibration);
    float first_x[CORNERS] = {0};
    int followed = 0;
    for (int frame = 0; frame < FRAMES; frame++) {
        uint8_t *pixels = guarded(WIDTH * HEIGHT);
        const cornerd_input view = view_of(wide, frame);
        for (ptrdiff_t y = 0; y < HEIGHT; y++)
            memcpy(pixels + y * WIDTH, (const uint8_t *)view.data + y * view.stride, WIDTH);
        cornerd_tracks *tracks =
            update(tracker, cornerd_from_pixels(pixels, CORNERD_GREY, WIDTH, HEIGHT, 0));
        revoke_guarded(pixels, WIDTH * HEIGHT);
        followed = 0;
        for (ptrdiff_t i = 0; i < tracks->count && tracks->ids[i] < CORNERS; i++) {
            const float x = tracks->positions[2 * i] + (float)(STEP * frame);
            if (frame == 0) first_x[i] = x;
            ck_assert_float_eq_tol(tracks->undistorted[2 * i], tracks->positions[2 * i], 0.001F);
            followed += tracks->ages[i] == frame && fabsf(x - first_x[tracks->ids[i]]) < 0.1F;
        }
        cornerd_free(tracks);
    }
    ck_assert_int_gt(followed, CORNERS / 2);
    cornerd_tracker_destroy(tracker);
}

START_TEST(trackers_that_share_batches_give_what_each_gives_alone)
{
    const cornerd_options *settings = options_of("max_corners=30 grid=3x2");
    cornerd_tracker *together[CAMERAS];
    cornerd_tracker *alone[CAMERAS];
    cornerd_input scenes[CAMERAS];
    for (int i = 0; i < CAMERAS; i++) {
        together[i] = tracker_with(settings);
        alone[i] = tracker_with(settings);
        scenes[i] = wide_scene(i);
    }
    for (int frame = 0; frame < FRAMES; frame++) {
        cornerd_call *calls[CAMERAS];
        cornerd_tracks *tracks[CAMERAS];
        for (int i = 0; i < CAMERAS; i++)
            calls[i] = cornerd_submit_frame(
                together[i], &(cornerd_frame){.image = view_of(scenes[i], frame)}, &tracks[i]);
        for (int i = 0; i < CAMERAS; i++)
            ASSERT_OK(cornerd_wait(calls[i], &failure));
        for (int i = 0; i < CAMERAS; i++) {
            ck_assert_int_eq(tracks[i]->ages[0], frame);
            assert_equal_and_free(tracks[i], update(alone[i], view_of(scenes[i], frame)));
        }
    }
    for (int i = 0; i < CAMERAS; i++) {
        cornerd_tracker_destroy(together[i]);
        cornerd_tracker_destroy(alone[i]);
    }
}

/* A cancelled frame may have freed the last pyramid on the device, which is then built again. */
START_TEST(a_frame_that_fails_leaves_the_tracker_as_it_was)
{
    const cornerd_input wide = wide_scene(1);
    cornerd_tracker *tracker = tracker_with(options_of("max_corners=30"));
    cornerd_tracker *calm = tracker_with(options_of("max_corners=30"));
    for (int frame = 0; frame < 2 * FRAMES; frame++) {
        const cornerd_frame given = {.image = view_of(wide, frame)};
        cornerd_tracks *tracks = NULL;
        cornerd_tracks *other = NULL;
        cornerd_call *call = cornerd_submit_frame(tracker, &given, &tracks);
        ASSERT_FAILS(cornerd_tracker_update(tracker, &given, &other, &failure), CORNERD_BAD_REQUEST,
                     "busy");
        ASSERT_FAILS(cornerd_tracker_reset(tracker, &failure), CORNERD_BAD_REQUEST, "busy");
        cornerd_poll(call, frame);
        cornerd_cancel(call);
        if (cornerd_wait(call, NULL)) tracks = update(tracker, given.image);
        assert_equal_and_free(tracks, update(calm, given.image));
        ASSERT_FAILS(
            cornerd_tracker_update(tracker, &(cornerd_frame){.image = wide}, &other, &failure),
            CORNERD_SIZE_MISMATCH, "one size");
    }
    cornerd_tracker_destroy(tracker);
    cornerd_tracker_destroy(calm);
}

START_TEST(mistakes_with_a_tracker_are_named)
{
    cornerd_tracker *tracker = NULL;
    cornerd_tracks *tracks = NULL;
    const cornerd_frame given = {.image = wide_scene(1)};
    const cornerd_status bad = CORNERD_BAD_REQUEST;
    ASSERT_FAILS(cornerd_tracker_create(NULL, NULL, &tracker, &failure), bad, "engine");
    ASSERT_FAILS(cornerd_tracker_create(engine, NULL, NULL, &failure), bad, "`out`");
    ASSERT_FAILS(cornerd_tracker_create(engine, options_of("refill=0"), &tracker, &failure), bad,
                 "refill");
    ASSERT_FAILS(cornerd_tracker_create(engine, options_of("ratio=1"), &tracker, &failure), bad,
                 "ratio");
    ASSERT_FAILS(
        cornerd_tracker_create(engine, attaching("", "mask", given.image), &tracker, &failure), bad,
        "each frame");
    ASSERT_FAILS(cornerd_tracker_create(engine,
                                        attaching("", "camera", cornerd_from_path("/no/such")),
                                        &tracker, &failure),
                 CORNERD_UNREADABLE, "/no/such");
    ck_assert_int_eq(failure.system_error, ENOENT);
    ck_assert_ptr_null(tracker);
    ASSERT_FAILS(cornerd_tracker_update(NULL, &given, &tracks, &failure), bad, "`tracker`");

    tracker = tracker_with(NULL);
    ASSERT_FAILS(cornerd_tracker_update(tracker, NULL, &tracks, &failure), bad, "`frame`");
    ASSERT_FAILS(cornerd_tracker_update(tracker, &given, NULL, &failure), bad, "`out`");
    ASSERT_FAILS(cornerd_tracker_update(tracker, &(cornerd_frame){0}, &tracks, &failure), bad,
                 "no known kind");
    ASSERT_FAILS(cornerd_tracker_drop(tracker, NULL, 1, &failure), bad, "`ids`");
    cornerd_free(update(tracker, given.image));
    reopen_engine("");
    cornerd_tracker_destroy(tracker);
    cornerd_tracker_destroy(NULL);
}

#ifdef HAS_CUDA
/* One buffer holds each frame in turn. */
START_TEST(frames_on_the_device_give_the_same)
{
    const cornerd_input wide = wide_scene(1);
    cornerd_tracker *on_device = tracker_with(options_of("max_corners=30"));
    cornerd_tracker *on_host = tracker_with(options_of("max_corners=30"));
    cudaStream_t stream = NULL;
    ck_assert_int_eq(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
    void *buffer = NULL;
    ck_assert_int_eq(cudaMalloc(&buffer, WIDTH * HEIGHT), cudaSuccess);
    for (int frame = 0; frame < FRAMES; frame++) {
        const cornerd_input view = view_of(wide, frame);
        ck_assert_int_eq(cudaMemcpy2DAsync(buffer, WIDTH, view.data, view.stride, WIDTH, HEIGHT,
                                           cudaMemcpyHostToDevice, stream),
                         cudaSuccess);
        const cornerd_input given =
            cornerd_from_device_pixels(buffer, CORNERD_GREY, WIDTH, HEIGHT, 0, stream);
        assert_equal_and_free(update(on_device, given), update(on_host, view));
    }
    cudaFree(buffer);
    cudaStreamDestroy(stream);
    cornerd_tracker_destroy(on_device);
    cornerd_tracker_destroy(on_host);
}
#endif

SUITE(library_tracker)
{
    TCase *tests = library_case(suite, "tracker");
    tcase_add_test(tests, a_tracker_needs_nothing_of_an_earlier_frame);
    tcase_add_test(tests, trackers_that_share_batches_give_what_each_gives_alone);
    tcase_add_test(tests, a_frame_that_fails_leaves_the_tracker_as_it_was);
    tcase_add_test(tests, mistakes_with_a_tracker_are_named);
    if (!test_gpu_available("a tracker's device pixels")) return;
#ifdef HAS_CUDA
    tcase_add_test(tests, frames_on_the_device_give_the_same);
#endif
}
