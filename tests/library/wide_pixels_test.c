/* Pixels of 16 bits, on the host and on the device, and the warnings of results. */
#include "tests/library/user.h"
#include "tests/support/gpu_device.h"

#ifdef HAS_CUDA
#include <cuda_runtime_api.h>
#endif

enum {
    GAIN = 12,
    OFFSET = 700
};

#define RESTORING "range=700,3760"

static const struct layout {
    cornerd_pixel_format format;
    size_t channels, red;
} layouts[] = {{CORNERD_GREY16, 1, 0},
               {CORNERD_RGB16, 3, 0},
               {CORNERD_BGR16, 3, 2},
               {CORNERD_RGBA16, 4, 0},
               {CORNERD_BGRA16, 4, 2}};

static cornerd_input scene_for(const struct layout *layout)
{
    return scene(layout->channels == 1 ? CORNERD_GREY : CORNERD_RGB, WIDTH, HEIGHT, 1);
}

/* The stride is odd, so that half of the rows are not aligned. Gaps and alpha are white. */
static cornerd_input widened(cornerd_input picture, const struct layout *layout, int offset)
{
    const size_t pixel_bytes = 2 * layout->channels;
    const size_t stride = WIDTH * pixel_bytes + 3;
    const size_t size = stride * HEIGHT - 3;
    uint8_t *pixels = memset(guarded(size), 0xFF, size);
    const uint8_t *from = picture.data;
    for (size_t i = 0; i < WIDTH * HEIGHT; i++) {
        uint8_t *to = pixels + i / WIDTH * stride + i % WIDTH * pixel_bytes;
        for (size_t colour = 0; colour < (layout->channels == 1 ? 1 : 3); colour++) {
            const uint16_t sample = GAIN * *from++ + offset;
            memcpy(to + 2 * (layout->red ? 2 - colour : colour), &sample, sizeof sample);
        }
    }
    return cornerd_from_pixels(pixels, layout->format, WIDTH, HEIGHT, stride);
}

/* `part` starts the detail. Returns the next. */
static const cornerd_warning *assert_narrow(const cornerd_warning *first, const char *part)
{
    ck_assert_ptr_nonnull(first);
    ck_assert_str_eq(first->type, "narrow-range");
    ck_assert(strstr(first->detail, part) == first->detail && strstr(first->detail, "range="));
    return first->next;
}

static void assert_restored(cornerd_input wide, cornerd_input picture)
{
    const char *const pairs[][2] = {{RESTORING, ""},
                                    {RESTORING " equalize=clahe", "equalize=clahe"},
                                    {"range=auto", "range=auto"}};
    for (int i = 0; i < COUNT_OF(pairs); i++) {
        const cornerd_features *found = features_of(wide, options_of(pairs[i][0]));
        ck_assert(found->count > 5 && !found->warnings);
        ck_assert_msg(features_equal(found, features_of(picture, options_of(pairs[i][1]))), "%s",
                      pairs[i][0]);
    }
    ck_assert_ptr_null(assert_narrow(features_of(wide, NULL)->warnings, "the image"));
}

START_TEST(a_range_restores_the_picture)
{
    for (int i = 0; i < COUNT_OF(layouts); i++) {
        const cornerd_input picture = scene_for(&layouts[i]);
        assert_restored(widened(picture, &layouts[i], OFFSET), picture);
    }
}

START_TEST(a_mask_allows_what_is_not_zero_in_either_byte)
{
    for (int i = 0; i < COUNT_OF(layouts); i += 2) {
        const cornerd_input picture = scene_for(&layouts[0]);
        const cornerd_input mask = scene_for(&layouts[i]);
        const size_t row_bytes = layouts[i].channels == 1 ? WIDTH : 3 * WIDTH;
        uint8_t *samples = memset((void *)mask.data, 0, row_bytes * HEIGHT);
        memset(samples, 1, row_bytes * (HEIGHT / 3));
        memset(samples + row_bytes * (HEIGHT / 3), 64, row_bytes * (HEIGHT / 3));
        const cornerd_features *found =
            features_of(picture, attaching("", "mask", widened(mask, &layouts[i], 0)));
        ck_assert(features_equal(found, features_of(picture, attaching("", "mask", mask))));
        ck_assert(found->count < features_of(picture, NULL)->count && !found->warnings);
    }
}

START_TEST(a_mask_that_varies_and_allows_all_is_warned_of)
{
    const cornerd_input picture = scene_for(&layouts[0]);
    for (int i = 0; i < COUNT_OF(layouts); i++) {
        const size_t pixel_bytes = 2 * layouts[i].channels;
        const cornerd_input mask = widened(scene_for(&layouts[i]), &layouts[i], 0);
        uint8_t *pixels = memset((void *)mask.data, 0xFF, mask.stride * HEIGHT - 3);
        uint8_t *changed = pixels + 7 * mask.stride + (WIDTH - 1) * pixel_bytes;
        ck_assert_ptr_null(features_of(picture, attaching("", "mask", mask))->warnings);
        changed[pixel_bytes - 1] = 0;
        const cornerd_warning *first = features_of(picture, attaching("", "mask", mask))->warnings;
        ck_assert(first && strcmp(first->type, "mask-allows-all") == 0 && !first->next);
        memset(changed, 0, layouts[i].channels == 1 ? 2 : 6);
        ck_assert_ptr_null(features_of(picture, attaching("", "mask", mask))->warnings);
    }
}
END_TEST

START_TEST(every_result_has_its_warnings)
{
    const cornerd_input plain = scene_for(&layouts[0]);
    const cornerd_input narrow = widened(plain, &layouts[0], OFFSET);
    const cornerd_matches *pair = matches_of(narrow, narrow, NULL);
    ck_assert_ptr_null(assert_narrow(assert_narrow(pair->warnings, "part 'a'"), "part 'b'"));
    ck_assert(!pair->a->warnings && !matches_of(plain, plain, NULL)->warnings);

    cornerd_batch *batch = NULL;
    cornerd_picture *picture = NULL;
    cornerd_dense *dense = NULL;
    ASSERT_OK(
        cornerd_find_batch(engine, (cornerd_input[]){plain, narrow}, 2, NULL, &batch, &failure));
    ASSERT_OK(cornerd_prepare_image(engine, narrow, NULL, &picture, &failure));
    ASSERT_OK(cornerd_describe_densely(engine, narrow, options_of("stride=16"), &dense, &failure));
    reopen_engine("backend=cpu");
    ck_assert(!batch->warnings && !batch->features[0]->warnings);
    assert_narrow(batch->features[1]->warnings, "the image");
    assert_narrow(picture->warnings, "the image");
    assert_narrow(dense->warnings, "the image");
    const cornerd_input stored = cornerd_from_features(batch->features[1]);
    ck_assert_ptr_null(matches_of(stored, stored, NULL)->a->warnings);
    cornerd_free(batch);
    cornerd_free(picture);
    cornerd_free(dense);
}

#ifdef HAS_CUDA
START_TEST(a_range_restores_the_picture_on_the_device)
{
    const cornerd_input picture = scene_for(&layouts[_i]);
    const cornerd_input wide = widened(picture, &layouts[_i], OFFSET);
    const size_t size = wide.stride * HEIGHT - 3;
    cudaStream_t stream = NULL;
    ck_assert_int_eq(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
    void *device = NULL;
    ck_assert_int_eq(cudaMalloc(&device, size), cudaSuccess);
    ck_assert_int_eq(cudaMemcpyAsync(device, wide.data, size, cudaMemcpyHostToDevice, stream),
                     cudaSuccess);
    assert_restored(
        cornerd_from_device_pixels(device, wide.format, WIDTH, HEIGHT, wide.stride, stream),
        picture);
    cudaFree(device);
    cudaStreamDestroy(stream);
}
#endif

SUITE(library)
{
    TCase *tests = library_case(suite, "wide_pixels");
    tcase_add_test(tests, a_range_restores_the_picture);
    tcase_add_test(tests, a_mask_allows_what_is_not_zero_in_either_byte);
    tcase_add_test(tests, a_mask_that_varies_and_allows_all_is_warned_of);
    tcase_add_test(tests, every_result_has_its_warnings);
    if (!test_gpu_available("wide device pixels")) return;
#ifdef HAS_CUDA
    tcase_add_loop_test(tests, a_range_restores_the_picture_on_the_device, 0, 2);
#endif
}
