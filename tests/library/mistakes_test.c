/* A wrong argument gets a status and a message, and harms no other call. */
#include "tests/library/user.h"

#include <errno.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    IMAGE_PLACES = 8
};

static cornerd_input good_image(void)
{
    return scene(CORNERD_GREY, WIDTH, HEIGHT, 1);
}

static const char rig[] = "M1: [150, 0, 80, 0, 150, 61, 0, 0, 1]\nD1: [0, 0, 0, 0, 0]\n"
                          "M2: [150, 0, 80, 0, 150, 61, 0, 0, 1]\nD2: [0, 0, 0, 0, 0]\n"
                          "R: [0, 0, 0]\nT: [-1, 0, 0]\n";

/* Attaching may refuse an input already, or leave that to the call. */
static cornerd_status find_with(const char *part, cornerd_input input)
{
    cornerd_options *options = options_of("");
    cornerd_features *found = NULL;
    cornerd_status status = cornerd_options_attach(options, part, input, &failure);
    if (!status) status = cornerd_find_features(engine, good_image(), options, &found, &failure);
    cornerd_free(found);
    return status;
}

static cornerd_status in_a_batch(cornerd_input image)
{
    const cornerd_input images[] = {good_image(), image};
    cornerd_batch *batch = NULL;
    if (cornerd_find_batch(engine, images, 2, NULL, &batch, &failure)) return failure.status;
    ck_assert(batch->features[0] && batch->errors[1]);
    failure = *batch->errors[1];
    cornerd_free(batch);
    return failure.status;
}

/* Gives a bad `image` to one of the places that take an image. */
static cornerd_status use_as_image(int place, cornerd_input image)
{
    union {
        cornerd_features *features;
        cornerd_picture *picture;
        cornerd_dense *dense;
        cornerd_matches *matches;
        cornerd_stereo *stereo;
        void *any;
    } out = {.any = &out};
    cornerd_status status = CORNERD_OK;
    switch (place) {
    case 0:
        status = cornerd_find_features(engine, image, NULL, &out.features, &failure);
        break;
    case 1:
        status = cornerd_prepare_image(engine, image, NULL, &out.picture, &failure);
        break;
    case 2:
        status = cornerd_describe_densely(engine, image, NULL, &out.dense, &failure);
        break;
    case 3:
        status = cornerd_match(engine, image, good_image(), NULL, &out.matches, &failure);
        break;
    case 4:
        status = cornerd_match(engine, good_image(), image, NULL, &out.matches, &failure);
        break;
    case 5:
        status = cornerd_match_stereo(engine, good_image(), image,
                                      attaching("", "camera", text_of(rig)), &out.stereo, &failure);
        break;
    case 6:
        return find_with("mask", image);
    default:
        return in_a_batch(image);
    }
    ck_assert(status == CORNERD_OK || !out.any);
    return status;
}

static void assert_refused(const cornerd_input *inputs, int count, int place)
{
    for (int i = 0; i < count; i++) {
        failure.message[0] = '\0';
        const cornerd_status status = use_as_image(place, inputs[i]);
        ck_assert_msg(status != CORNERD_OK && status <= CORNERD_UNREADABLE && failure.message[0],
                      "input %d gave %s: %s", i, cornerd_status_name(status), failure.message);
    }
    ck_assert_int_gt(features_of(good_image(), NULL)->count, 0);
}

START_TEST(nonsense_is_no_image)
{
    const void *byte = guarded(1);
    const cornerd_input inputs[] = {
        {0},
        {.kind = (cornerd_input_kind)99, .data = byte, .size = 1},
        cornerd_from_bytes(NULL, 0),
        cornerd_from_bytes(NULL, 100),
        cornerd_from_bytes(byte, 0),
        cornerd_from_bytes(byte, 1),
        cornerd_from_path(NULL),
        cornerd_from_path(""),
        cornerd_from_pixels(NULL, CORNERD_GREY, WIDTH, HEIGHT, 0),
        cornerd_from_pixels(byte, (cornerd_pixel_format)0, WIDTH, HEIGHT, 0),
        cornerd_from_pixels(byte, (cornerd_pixel_format)6, WIDTH, HEIGHT, 0),
        cornerd_from_pixels(byte, (cornerd_pixel_format)-1, WIDTH, HEIGHT, 0),
        cornerd_from_pixels(byte, CORNERD_GREY, 0, HEIGHT, 0),
        cornerd_from_pixels(byte, CORNERD_GREY, WIDTH, 0, 0),
        cornerd_from_pixels(byte, CORNERD_GREY, -WIDTH, -HEIGHT, 0),
        cornerd_from_pixels(byte, CORNERD_RGBA, INT32_MIN, 1, 0),
        cornerd_from_pixels(byte, CORNERD_RGBA, INT32_MAX, INT32_MAX, 0),
        cornerd_from_pixels(byte, CORNERD_GREY, 65536, 65536, 0),
        cornerd_from_pixels(byte, CORNERD_GREY, 70000, 1, 0),
        cornerd_from_pixels(byte, CORNERD_RGB, WIDTH, HEIGHT, 3 * WIDTH - 1),
        cornerd_from_pixels(byte, CORNERD_GREY, WIDTH, HEIGHT, (size_t)-WIDTH),
        cornerd_from_pixels(byte, CORNERD_GREY, WIDTH, HEIGHT, SIZE_MAX / 64),
        cornerd_from_device_pixels(NULL, CORNERD_GREY, WIDTH, HEIGHT, 0, NULL),
        cornerd_from_device_pixels(byte, CORNERD_GREY, WIDTH, HEIGHT, 0, NULL),
        cornerd_from_points((const float[]){1, 2}, 1, 2),
        cornerd_from_sized_features(NULL, sizeof(cornerd_features)),
    };
    assert_refused(inputs, COUNT_OF(inputs), _i);
}

START_TEST(features_are_no_image_outside_a_match)
{
    const cornerd_input features = cornerd_from_features(features_of(good_image(), NULL));
    for (int place = 0; place < IMAGE_PLACES; place++)
        if (place != 3 && place != 4) assert_refused(&features, 1, place);
}

START_TEST(a_path_must_name_a_regular_file)
{
    const char *fifo = path_of(text_of("x"));
    ck_assert(unlink(fifo) == 0 && mkfifo(fifo, S_IRUSR | S_IWUSR) == 0);
    const char *paths[] = {fifo, ".", "no-such-file"};
    for (int i = 0; i < COUNT_OF(paths); i++) {
        const cornerd_input path = cornerd_from_path(paths[i]);
        for (int place = 0; place < IMAGE_PLACES; place++)
            ASSERT_FAILS(use_as_image(place, path), CORNERD_UNREADABLE, paths[i]);
        ASSERT_FAILS(find_with("camera", path), CORNERD_UNREADABLE, paths[i]);
        ASSERT_FAILS(find_with("points", path), CORNERD_UNREADABLE, paths[i]);
        ck_assert_int_ne(failure.system_error, 0);
    }
    ck_assert_int_eq(failure.system_error, ENOENT);
    cornerd_features *found = NULL;
    ck_assert_int_eq(cornerd_find_features(engine, text_of("text"), NULL, &found, &failure),
                     CORNERD_UNSUPPORTED_IMAGE);
    ck_assert_int_eq(failure.system_error, 0);
}

START_TEST(a_huge_file_is_refused)
{
    const char *path = path_of(pnm_of(good_image()));
    ck_assert_int_eq(truncate(path, (off_t)5 << 30), 0);
    ASSERT_FAILS(use_as_image(0, cornerd_from_path(path)), CORNERD_TOO_LARGE, "");
}

START_TEST(nonsense_is_no_points_and_no_calibration)
{
    const float *row = (const float[]){80, 60, 0};
    const cornerd_input inputs[] = {
        {0},
        cornerd_from_points(NULL, 1, 2),
        cornerd_from_points(row, 1, 1),
        cornerd_from_points(row, 1, 5),
        cornerd_from_points(row, 1, -2),
        cornerd_from_points((const float[]){NAN, 1}, 1, 2),
        cornerd_from_points((const float[]){1, -INFINITY}, 1, 2),
        cornerd_from_points((const float[]){1e20F, 1}, 1, 2),
        cornerd_from_points((const float[]){80, 60, INFINITY}, 1, 3),
        cornerd_from_bytes(NULL, 9),
        cornerd_from_path(NULL),
        cornerd_from_features(features_of(good_image(), NULL)),
        good_image(),
    };
    for (int i = 0; i < COUNT_OF(inputs); i++) {
        ck_assert_msg(find_with("points", inputs[i]) == CORNERD_BAD_REQUEST, "points %d", i);
        ck_assert_msg(find_with("camera", inputs[i]) == CORNERD_BAD_REQUEST, "camera %d", i);
    }
    ASSERT_FAILS(find_with("points", cornerd_from_points(row, SIZE_MAX, 2)), CORNERD_TOO_LARGE, "");
    ASSERT_FAILS(find_with("points", cornerd_from_points(row, (size_t)1 << 32, 2)),
                 CORNERD_TOO_LARGE, "");
}

START_TEST(nonsense_is_no_features)
{
    const cornerd_features good = {.descriptor = "orb",
                                   .descriptor_bytes = 32,
                                   .count = 1,
                                   .corners = (const float[]){80, 60},
                                   .descriptors = guarded(32)};
    matches_of(cornerd_from_features(&good), good_image(), NULL);
    cornerd_features bad[13];
    cornerd_input inputs[COUNT_OF(bad) + 2];
    for (int i = 0; i < COUNT_OF(bad); i++) {
        bad[i] = good;
        inputs[i] = cornerd_from_features(&bad[i]);
    }
    bad[0].descriptor = NULL;
    bad[1].descriptor = "none";
    bad[2].descriptor = "nonsense";
    bad[3].descriptor_bytes = 0;
    bad[4].descriptor_bytes = -32;
    bad[5].descriptor_bytes = 64;
    bad[6].count = -1;
    bad[7].count = INT32_MAX;
    bad[8].corners = NULL;
    bad[9].descriptors = NULL;
    bad[10].corners = (const float[]){NAN, 60};
    bad[11].levels = (const uint16_t[]){999};
    bad[12].detector = "nonsense";
    inputs[COUNT_OF(bad)] = cornerd_from_sized_features(&good, 0);
    inputs[COUNT_OF(bad) + 1] = cornerd_from_sized_features(guarded(8), 8);
    assert_refused(inputs, COUNT_OF(inputs), 3);
    assert_refused(inputs, COUNT_OF(inputs), 4);
}

START_TEST(a_null_argument_is_refused_or_accepted)
{
    const cornerd_input image = good_image();
    const cornerd_status bad = CORNERD_BAD_REQUEST;
    cornerd_features *found = NULL;
    cornerd_batch *batch = NULL;
    cornerd_camera *camera = NULL;
    cornerd_options *options = options_of("");
    ASSERT_FAILS(cornerd_find_features(NULL, image, NULL, &found, &failure), bad, "");
    ASSERT_FAILS(cornerd_find_features(engine, image, NULL, NULL, &failure), bad, "");
    ASSERT_FAILS(cornerd_wait(cornerd_submit_dense(NULL, image, NULL, NULL), &failure), bad, "");
    ASSERT_FAILS(cornerd_find_batch(engine, NULL, 2, NULL, &batch, &failure), bad, "");
    ASSERT_FAILS(cornerd_find_batch(engine, &image, 0, NULL, &batch, &failure), bad, "");
    ASSERT_FAILS(cornerd_read_camera(engine, NULL, &camera, &failure), bad, "");
    ASSERT_FAILS(cornerd_engine_open(NULL, NULL, &failure), bad, "");
    ASSERT_FAILS(cornerd_options_set(NULL, "quality", "1", &failure), bad, "");
    ASSERT_FAILS(cornerd_options_set(options, NULL, "1", &failure), bad, "");
    ASSERT_FAILS(cornerd_options_attach(NULL, "mask", image, &failure), bad, "");
    ASSERT_FAILS(cornerd_options_attach(options, NULL, image, &failure), bad, "");
    ASSERT_FAILS(cornerd_wait(NULL, &failure), CORNERD_OVERLOADED, "memory");

    ck_assert_int_eq(cornerd_find_features(engine, text_of("x"), NULL, &found, NULL),
                     CORNERD_UNSUPPORTED_IMAGE);
    ck_assert_int_eq(cornerd_options_set(options, "quality", "7", NULL), bad);
    ck_assert(cornerd_poll(NULL, 0));
    cornerd_cancel(NULL);
    cornerd_free(NULL);
    cornerd_options_keep_on_device(NULL, true);
    cornerd_options_destroy(NULL);
    cornerd_engine_close(NULL);
    ck_assert_ptr_nonnull(cornerd_status_name((cornerd_status)-1));
    ck_assert_ptr_nonnull(cornerd_status_name((cornerd_status)99));
}

static cornerd_status open_with(const char *name, const char *value)
{
    cornerd_options *options = options_of("gpu_memory=512MiB");
    if (cornerd_options_set(options, name, value, &failure)) return failure.status;
    cornerd_engine *opened = engine;
    const cornerd_status status = cornerd_engine_open(options, &opened, &failure);
    ck_assert_ptr_null(opened);
    return status;
}

START_TEST(an_option_must_belong_where_it_is_used)
{
    const cornerd_status bad = CORNERD_BAD_REQUEST;
    ASSERT_FAILS(open_with("host_memory", "lots"), bad, "host-memory");
    ASSERT_FAILS(open_with("threads", "-1"), bad, "threads");
    ASSERT_FAILS(open_with("backend", "abacus"), bad, "backend");
    ASSERT_FAILS(open_with("max_corners", "5"), bad, "max_corners");
    ASSERT_FAILS(open_with("port", "1"), bad, "port");
    ASSERT_FAILS(open_with("cameras", "no-such-folder"), CORNERD_NOT_FOUND, "no-such-folder");

    const cornerd_input image = good_image();
    cornerd_features *found = NULL;
    ASSERT_FAILS(cornerd_find_features(engine, image, options_of("threads=1"), &found, &failure),
                 bad, "threads");
    ASSERT_FAILS(cornerd_find_features(engine, image, options_of("ratio=1"), &found, &failure), bad,
                 "ratio");
    ASSERT_FAILS(find_with("left_map", text_of("x")), bad, "left_map");
    ASSERT_FAILS(find_with("nonsense", image), bad, "nonsense");

    char long_text[5000] = {0};
    memset(long_text, 'x', sizeof long_text - 1);
    ASSERT_FAILS(open_with(long_text, "1"), bad, "xxx");
    ASSERT_FAILS(cornerd_options_set(options_of(""), "camera", long_text, &failure), bad, "camera");
    ASSERT_FAILS(use_as_image(0, cornerd_from_path(long_text)), CORNERD_UNREADABLE, "xxx");
}

START_TEST(a_missing_gpu_is_unavailable)
{
    cornerd_engine *opened = NULL;
    ASSERT_FAILS(cornerd_engine_open(options_of("backend=cuda gpu=1000"), &opened, &failure),
                 CORNERD_UNAVAILABLE, "");
    ck_assert_int_gt(features_of(good_image(), NULL)->count, 0);
}

SUITE(library)
{
    TCase *tests = library_case(suite, "mistakes");
    tcase_add_loop_test(tests, nonsense_is_no_image, 0, IMAGE_PLACES);
    tcase_add_test(tests, features_are_no_image_outside_a_match);
    tcase_add_test(tests, a_path_must_name_a_regular_file);
    tcase_add_test(tests, a_huge_file_is_refused);
    tcase_add_test(tests, nonsense_is_no_points_and_no_calibration);
    tcase_add_test(tests, nonsense_is_no_features);
    tcase_add_test(tests, a_null_argument_is_refused_or_accepted);
    tcase_add_test(tests, an_option_must_belong_where_it_is_used);
    tcase_add_test(tests, a_missing_gpu_is_unavailable);
}
