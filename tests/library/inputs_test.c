/* However an input is given, the result is that of the equal file. */
#include "tests/library/user.h"
#include "tests/support/gpu_device.h"

#include <stdio.h>
#include <stdlib.h>

#ifdef HAS_CUDA
#include <cuda_runtime_api.h>
#endif

static const struct layout {
    cornerd_pixel_format format;
    size_t channels;
    int red, blue;
} layouts[] = {{CORNERD_GREY, 1, 0, 0},
               {CORNERD_RGB, 3, 0, 2},
               {CORNERD_BGR, 3, 2, 0},
               {CORNERD_RGBA, 4, 0, 2},
               {CORNERD_BGRA, 4, 2, 0}};

static const char lens[] = "camera_matrix: [150, 0, 80, 0, 150, 61, 0, 0, 1]\n"
                           "distortion_coefficients: [-0.25, 0.125, 0, 0, 0]\n";

static size_t extent(const struct layout *layout, size_t stride)
{
    return stride * (HEIGHT - 1) + WIDTH * layout->channels;
}

/* The last row has no gap after it. Gaps and alpha are filled, to show if they are read. */
static cornerd_input laid_out(cornerd_input picture, const struct layout *layout, size_t gap)
{
    const size_t stride = WIDTH * layout->channels + gap;
    uint8_t *pixels = guarded(extent(layout, stride));
    for (size_t i = 0; i < extent(layout, stride); i++)
        pixels[i] = (uint8_t)(i * 37);
    const uint8_t *from = picture.data;
    for (size_t i = 0; i < WIDTH * HEIGHT; i++) {
        uint8_t *to = pixels + i / WIDTH * stride + i % WIDTH * layout->channels;
        to[layout->red] = *from++;
        if (layout->channels == 1) continue;
        to[1] = *from++;
        to[layout->blue] = *from++;
    }
    return cornerd_from_pixels(pixels, layout->format, WIDTH, HEIGHT, stride);
}

static cornerd_input scene_for(const struct layout *layout, int seed)
{
    return scene(layout->channels == 1 ? CORNERD_GREY : CORNERD_RGB, WIDTH, HEIGHT, seed);
}

static void assert_same_picture(cornerd_input input, cornerd_input file, const char *words)
{
    cornerd_picture *got = NULL;
    cornerd_picture *want = NULL;
    ASSERT_OK(cornerd_prepare_image(engine, input, options_of(words), &got, &failure));
    ASSERT_OK(cornerd_prepare_image(engine, file, options_of(words), &want, &failure));
    ck_assert(got->width == WIDTH && got->height == HEIGHT && got->channels == want->channels);
    ck_assert_mem_eq(got->pixels, want->pixels, (size_t)WIDTH * HEIGHT * want->channels);
    ck_assert_ptr_null(got->file);
    cornerd_free(got);
    cornerd_free(want);
}

static void assert_same_dense(cornerd_input input, cornerd_input file)
{
    cornerd_dense *got = NULL;
    cornerd_dense *want = NULL;
    ASSERT_OK(cornerd_describe_densely(engine, input, options_of("stride=8"), &got, &failure));
    ASSERT_OK(cornerd_describe_densely(engine, file, options_of("stride=8"), &want, &failure));
    ck_assert(got->rows == 16 && got->columns == 21 && got->descriptor_bytes == 32);
    ck_assert_mem_eq(got->descriptors, want->descriptors, 16 * 21 * 32);
    cornerd_free(got);
    cornerd_free(want);
}

static void assert_same_results(cornerd_input input, cornerd_input file)
{
    const cornerd_options *sets[] = {NULL, options_of("detector=orb subpixel=true"),
                                     options_of("filter=red upsample=2"),
                                     attaching("", "camera", text_of(lens))};
    ck_assert_int_gt(features_of(file, NULL)->count, 10);
    for (int i = 0; i < COUNT_OF(sets); i++)
        ck_assert_msg(features_equal(features_of(input, sets[i]), features_of(file, sets[i])),
                      "format %d, stride %zu, options %d", input.format, input.stride, i);
    assert_same_picture(input, file, "");
    assert_same_picture(input, file, "color=true draw=true");
    assert_same_dense(input, file);
    const cornerd_options *fitting = options_of("model=homography");
    const cornerd_matches *got = matches_of(input, input, fitting);
    const cornerd_matches *want = matches_of(file, file, fitting);
    ck_assert(matches_equal(got, want) && got->model && want->model);
    ck_assert_mem_eq(got->matrix, want->matrix, 9 * sizeof(double));
}

START_TEST(pixels_equal_their_file)
{
    const cornerd_input picture = scene_for(&layouts[_i], 1);
    cornerd_input packed = laid_out(picture, &layouts[_i], 0);
    packed.stride = 0;
    assert_same_results(packed, pnm_of(picture));
    assert_same_results(laid_out(picture, &layouts[_i], 1), pnm_of(picture));
    assert_same_results(laid_out(picture, &layouts[_i], 4099), pnm_of(picture));
}

START_TEST(a_path_equals_its_bytes)
{
    const cornerd_input file = pnm_of(scene(CORNERD_RGB, WIDTH, HEIGHT, 1));
    assert_same_results(cornerd_from_path(path_of(file)), file);
}

START_TEST(the_smallest_images_are_read_within_their_bounds)
{
    for (int i = 0; i < COUNT_OF(layouts); i++)
        for (int width = 1; width <= 67; width += 33) {
            const void *row = guarded(width * layouts[i].channels);
            const cornerd_features *found =
                features_of(cornerd_from_pixels(row, layouts[i].format, width, 1, 0), NULL);
            ck_assert(found->width == width && found->height == 1 && found->count == 0);
        }
}

/* Allows the left half, through one faint sample of each pixel. */
static cornerd_input half_mask(const struct layout *layout)
{
    const size_t channels = layout->channels == 1 ? 1 : 3;
    const cornerd_input mask = scene_for(layout, 0);
    uint8_t *samples = memset((void *)mask.data, 0, WIDTH * HEIGHT * channels);
    for (size_t i = 0; i < WIDTH * HEIGHT; i++)
        samples[i * channels + i % channels] = i % WIDTH < WIDTH / 2;
    return mask;
}

static void assert_same_masking(cornerd_input mask, cornerd_input file)
{
    const cornerd_input input = scene(CORNERD_GREY, WIDTH, HEIGHT, 1);
    const cornerd_features *want = features_of(input, attaching("", "mask", file));
    ck_assert(want->count > 0 && want->count < features_of(input, NULL)->count);
    ck_assert(features_equal(features_of(input, attaching("", "mask", mask)), want));
}

START_TEST(a_mask_may_be_pixels_or_a_path)
{
    for (int i = 0; i < COUNT_OF(layouts); i++) {
        const cornerd_input mask = half_mask(&layouts[i]);
        assert_same_masking(laid_out(mask, &layouts[i], 5), pnm_of(mask));
        assert_same_masking(cornerd_from_path(path_of(pnm_of(mask))), pnm_of(mask));
    }
}

#ifdef HAS_CUDA
/* The copy is only queued, on a stream that waits for no other. */
static cornerd_input uploaded(cornerd_input pixels, size_t size, cudaStream_t stream)
{
    void *device = NULL;
    ck_assert_int_eq(cudaMalloc(&device, size + 1), cudaSuccess);
    uint8_t *unaligned = (uint8_t *)device + 1;
    ck_assert_int_eq(cudaMemcpyAsync(unaligned, pixels.data, size, cudaMemcpyHostToDevice, stream),
                     cudaSuccess);
    return cornerd_from_device_pixels(unaligned, pixels.format, WIDTH, HEIGHT, pixels.stride,
                                      stream);
}

START_TEST(device_pixels_equal_their_file)
{
    const struct layout *layout = &layouts[_i];
    ck_assert_str_eq(cornerd_engine_backend(engine), "cuda");
    cudaStream_t stream = NULL;
    ck_assert_int_eq(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
    const cornerd_input picture = scene_for(layout, 1);
    const cornerd_input pixels = laid_out(picture, layout, 7);
    const size_t size = extent(layout, pixels.stride);
    const cornerd_input input = uploaded(pixels, size, stream);
    assert_same_results(input, pnm_of(picture));
    const cornerd_input mask = uploaded(laid_out(half_mask(layout), layout, 7), size, stream);
    assert_same_masking(mask, pnm_of(half_mask(layout)));
    cudaFree((uint8_t *)input.data - 1);
    cudaFree((uint8_t *)mask.data - 1);
    cudaStreamDestroy(stream);
}
#endif

START_TEST(points_equal_their_json)
{
    static const float rows[][3] = {{80, 60, 45}, {3, 4, 0}, {100.5F, 70.25F, -10}};
    static const float pairs[][2] = {{80, 60}, {3, 4}, {100.5F, 70.25F}};
    const cornerd_input given[][2] = {
        {cornerd_from_points(*rows, 3, 3), text_of("[[80,60,45], [3,4,0], [100.5,70.25,-10]]")},
        {cornerd_from_points(*pairs, 3, 2), text_of("[[80,60], [3,4], [100.5,70.25]]")},
        {cornerd_from_points(*pairs, 3, 2),
         cornerd_from_path(path_of(text_of("[[80,60], [3,4], [100.5,70.25]]")))}};
    const cornerd_input input = scene(CORNERD_GREY, WIDTH, HEIGHT, 1);
    for (int i = 0; i < COUNT_OF(given); i++) {
        const cornerd_features *found[2];
        for (int form = 0; form < 2; form++)
            found[form] = features_of(input, attaching("descriptor=orb", "points", given[i][form]));
        ck_assert(features_equal(found[0], found[1]));
        ck_assert(found[0]->count == 3 && found[0]->valid[0] && !found[0]->valid[1]);
    }
    const cornerd_input none = cornerd_from_points(NULL, 0, 2);
    ck_assert_int_eq(features_of(input, attaching("", "points", none))->count, 0);
}

static cornerd_input json_of(const cornerd_features *found)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    (void)fputs("{\"descriptor\": \"orb\", \"corners\": [", out);
    for (int i = 0; i < found->count; i++)
        (void)fprintf(out, "%s[%.9g, %.9g]", i ? "," : "", found->corners[2 * i],
                      found->corners[2 * i + 1]);
    (void)fputs("], \"descriptors\": [\"", out);
    for (int i = 0; i < found->count * 32; i++)
        (void)fprintf(out, "%s%02x", i && i % 32 == 0 ? "\",\"" : "", found->descriptors[i]);
    (void)fputs("\"]}", out);
    (void)fclose(out);
    const cornerd_input json = text_of(text);
    free(text);
    return json;
}

static cornerd_input shifted(cornerd_input picture)
{
    return cornerd_from_pixels((const uint8_t *)picture.data + 7, CORNERD_GREY, WIDTH - 7, HEIGHT,
                               WIDTH);
}

static cornerd_options *orb_options(bool on_device)
{
    cornerd_options *settings = options_of("detector=orb max_corners=2000");
    cornerd_options_keep_on_device(settings, on_device);
    return settings;
}

START_TEST(features_match_as_their_image_does)
{
    const cornerd_input a = scene(CORNERD_GREY, WIDTH, HEIGHT, 1);
    const cornerd_input b = shifted(a);
    const cornerd_matches *want = matches_of(a, b, NULL);
    ck_assert_int_gt(want->count, 20);
    const cornerd_features *found = features_of(a, orb_options(_i));
    const cornerd_features *other = features_of(b, orb_options(_i));
    const cornerd_features copy = *found;
    const cornerd_features mine = {.descriptor = "orb",
                                   .descriptor_bytes = 32,
                                   .count = found->count,
                                   .corners = found->corners,
                                   .descriptors = found->descriptors};
    const cornerd_input forms[] = {cornerd_from_features(found),
                                   cornerd_from_features(want->a),
                                   cornerd_from_features(&copy),
                                   cornerd_from_features(&mine),
                                   json_of(found),
                                   cornerd_from_path(path_of(json_of(found)))};
    for (int i = 0; i < COUNT_OF(forms); i++) {
        ck_assert_msg(matches_equal(matches_of(forms[i], b, NULL), want), "form %d", i);
        const cornerd_matches *both = matches_of(forms[i], cornerd_from_features(other), NULL);
        ck_assert_msg(matches_equal(both, want), "form %d with features", i);
        ck_assert_mem_eq(both->a->corners, found->corners, found->count * 2 * sizeof(float));
    }
}

static void assert_each_matches_itself(const cornerd_matches *found, int count, int offset)
{
    ck_assert_int_eq(found->count, count);
    for (int i = 0; i < count; i++)
        ck_assert_int_eq(found->matches[2 * i] + offset, found->matches[2 * i + 1]);
}

START_TEST(a_changed_copy_is_read_afresh)
{
    const cornerd_features *found =
        features_of(scene(CORNERD_GREY, WIDTH, HEIGHT, 1), orb_options(_i));
    const cornerd_input original = cornerd_from_features(found);
    assert_each_matches_itself(matches_of(original, original, NULL), found->count, 0);

    cornerd_features copy = *found;
    copy.count = 10;
    copy.descriptors += 5 * 32;
    assert_each_matches_itself(matches_of(cornerd_from_features(&copy), original, NULL), 10, 5);
    copy.descriptors += 32;
    assert_each_matches_itself(matches_of(cornerd_from_features(&copy), original, NULL), 10, 6);
    const bool valid[10] = {true, false, true};
    copy.valid = valid;
    assert_each_matches_itself(matches_of(cornerd_from_features(&copy), original, NULL), 2, 6);
}

START_TEST(a_result_changed_in_place_is_read_afresh)
{
    const cornerd_input input = scene(CORNERD_GREY, WIDTH, HEIGHT, 1);
    cornerd_features *found = NULL;
    ASSERT_OK(cornerd_find_features(engine, input, orb_options(_i), &found, &failure));
    const cornerd_input side = cornerd_from_features(found);
    assert_each_matches_itself(matches_of(side, input, NULL), found->count, 0);
    found->count = 10;
    assert_each_matches_itself(matches_of(side, input, NULL), 10, 0);
    found->descriptors += 5 * 32;
    assert_each_matches_itself(matches_of(side, input, NULL), 10, 5);
    found->valid = (const bool[10]){true, false, true};
    assert_each_matches_itself(matches_of(side, input, NULL), 2, 5);
    cornerd_free(found);
}

/* A new result often has the address of the one just freed. */
START_TEST(freed_features_leave_nothing_behind)
{
    const cornerd_options *settings = orb_options(_i);
    for (int seed = 0; seed < 8; seed++) {
        const cornerd_input input = scene(CORNERD_GREY, WIDTH, HEIGHT, seed);
        cornerd_features *found = NULL;
        ASSERT_OK(cornerd_find_features(engine, input, settings, &found, &failure));
        assert_each_matches_itself(matches_of(cornerd_from_features(found), input, NULL),
                                   found->count, 0);
        cornerd_free(found);
    }
}

START_TEST(a_batch_mixes_kinds_and_keeps_failures_apart)
{
    const cornerd_input picture = scene(CORNERD_RGB, WIDTH, HEIGHT, 1);
    const cornerd_input file = pnm_of(picture);
    const cornerd_input images[] = {picture, cornerd_from_bytes(file.data, file.size - 1), file,
                                    cornerd_from_path("no-such-file"),
                                    cornerd_from_path(path_of(file))};
    cornerd_batch *batch = NULL;
    ASSERT_OK(cornerd_find_batch(engine, images, 5, NULL, &batch, &failure));
    ck_assert_int_eq(batch->count, 5);
    for (int i = 0; i < 5; i += 2)
        ck_assert(!batch->errors[i] && features_equal(batch->features[i], features_of(file, NULL)));
    ck_assert(!batch->features[1] && batch->errors[1]->status == CORNERD_DAMAGED_IMAGE);
    ck_assert(!batch->features[3] && batch->errors[3]->status == CORNERD_UNREADABLE);
    cornerd_free(batch);
}

START_TEST(options_are_copied_replaced_and_restored)
{
    const cornerd_input input = scene(CORNERD_GREY, WIDTH, HEIGHT, 1);
    cornerd_options *settings = options_of("max_corners=3 max_corners=5");
    ck_assert_int_eq(features_of(input, settings)->count, 5);
    ASSERT_FAILS(cornerd_options_set(settings, "max_corners", "0", &failure), CORNERD_BAD_REQUEST,
                 "max_corners");
    ck_assert_int_eq(features_of(input, settings)->count, 5);
    ASSERT_OK(cornerd_options_set(settings, "max_corners", NULL, &failure));
    ck_assert(features_equal(features_of(input, settings), features_of(input, NULL)));

    cornerd_options *brief = cornerd_options_create();
    ASSERT_OK(cornerd_options_set(brief, "max_corners", "4", &failure));
    ASSERT_OK(cornerd_options_attach(brief, "camera", text_of(lens), &failure));
    cornerd_features *found = NULL;
    cornerd_call *call = cornerd_submit_features(engine, input, brief, &found);
    cornerd_options_destroy(brief);
    ASSERT_OK(cornerd_wait(call, &failure));
    const cornerd_options *same = attaching("max_corners=4", "camera", text_of(lens));
    ck_assert(features_equal(found, features_of(input, same)));
    cornerd_free(found);
}

SUITE(library)
{
    TCase *tests = library_case(suite, "inputs");
    tcase_add_loop_test(tests, pixels_equal_their_file, 0, COUNT_OF(layouts));
    tcase_add_test(tests, a_path_equals_its_bytes);
    tcase_add_test(tests, the_smallest_images_are_read_within_their_bounds);
    tcase_add_test(tests, a_mask_may_be_pixels_or_a_path);
    tcase_add_test(tests, points_equal_their_json);
    tcase_add_loop_test(tests, features_match_as_their_image_does, 0, 2);
    tcase_add_loop_test(tests, a_changed_copy_is_read_afresh, 0, 2);
    tcase_add_loop_test(tests, a_result_changed_in_place_is_read_afresh, 0, 2);
    tcase_add_loop_test(tests, freed_features_leave_nothing_behind, 0, 2);
    tcase_add_test(tests, a_batch_mixes_kinds_and_keeps_failures_apart);
    tcase_add_test(tests, options_are_copied_replaced_and_restored);
    if (!test_gpu_available("device pixels")) return;
#ifdef HAS_CUDA
    tcase_add_loop_test(tests, device_pixels_equal_their_file, 0, COUNT_OF(layouts));
#endif
}
