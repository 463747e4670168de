/* Lists of operations that the scenarios do not make: pixel formats, unusual orders, and results
 * that stay on the device. */
#include "core/pixel_math.h"
#include "tests/support/fixture_parts.h"
#include "tests/support/gpu_device.h"
#include "tests/support/suite.h"

#include <stdlib.h>

static void run_on_cpu(struct task *task)
{
    simd_level level;
    problem why;
    ck_assert_int_eq(simd_level_chosen(&level, &why), STATUS_OK);
    run_task_at(level, task);
}

static void run_on_gpu(struct task *task)
{
    static int lane;
    test_gpu_run(lane++, &task, 1);
    ck_assert_int_eq(task->outcome, TASK_DONE);
}

static void keep_picture(fixture *self, operation *last)
{
    image *picture = &last->result.picture;
    picture->pixels = fixture_output_buffer(self, "picture", image_bytes(picture));
}

static int expected_sample(const uint8_t *pixel, int channels, unpack_arguments how, int wanted,
                           int channel)
{
    if (channels == 1) return *pixel;
    const rgb colour = {pixel[how.is_bgr ? 2 : 0], pixel[1], pixel[how.is_bgr ? 0 : 2]};
    if (wanted == 3) return (int[]){colour.red, colour.green, colour.blue}[channel];
    return how.as_mask ? colour.red | colour.green | colour.blue : grey_of(colour);
}

static void check_unpacking(int seed, void (*run)(struct task *))
{
    static const int formats[] = {1, 3, 4};
    fixture *self = fixture_create(DETECTOR_FAST, (uint64_t)seed);
    const int channels = formats[seed % 3];
    const int wanted = seed / 3 % 2 ? 3 : 1;
    const unpack_arguments how = {.is_bgr = seed / 6 % 2, .as_mask = wanted == 1 && seed / 12 % 2};
    const extent size = draw_size(self, 1);
    image source =
        fixture_add_image(self, PICTURE_NOISE, size.width * channels, size.height, 1)->source;
    source.width = size.width;
    source.channels = channels;
    struct task *task = &self->task;
    operation *unpacked = task_unpack(task, task_load_pixels(task, source, false), how, wanted);
    keep_picture(self, unpacked);
    run(task);
    for (int y = 0; y < size.height; y++)
        for (int x = 0; x < size.width * wanted; x++)
            if (image_row(&unpacked->result.picture, y)[x] !=
                expected_sample(image_row(&source, y) + x / wanted * channels, channels, how,
                                wanted, x % wanted))
                ck_abort_msg("sample %d of row %d differs", x, y);
    fixture_destroy(self);
}

START_TEST(the_cpu_unpacks_every_pixel_format)
{
    check_unpacking(_i, run_on_cpu);
}

START_TEST(the_gpu_unpacks_every_pixel_format)
{
    check_unpacking(_i, run_on_gpu);
}

static void check_cropping(int seed, void (*run)(struct task *))
{
    static const int pixel_bytes[] = {1, 2, 3, 4, 6, 8};
    fixture *self = fixture_create(DETECTOR_FAST, (uint64_t)seed);
    const int channels = pixel_bytes[seed % ARRAY_LEN(pixel_bytes)];
    const extent size = draw_size(self, 1);
    image source =
        fixture_add_image(self, PICTURE_NOISE, size.width * channels, size.height, 1)->source;
    source.width = size.width;
    source.channels = channels;
    rect area = {.left = draw(self, 0, size.width - 1), .right = size.width, .bottom = size.height};
    area.top = draw(self, 0, size.height - 1);
    if (one_in(self, 2)) area.right = draw(self, area.left + 1, size.width);
    if (one_in(self, 2)) area.bottom = draw(self, area.top + 1, size.height);
    operation *part = task_crop(&self->task, task_load_pixels(&self->task, source, false), area);
    keep_picture(self, part);
    run(&self->task);
    for (int y = area.top; y < area.bottom; y++)
        if (memcmp(image_row(&part->result.picture, y - area.top),
                   image_row(&source, y) + (ptrdiff_t)area.left * channels,
                   (size_t)(area.right - area.left) * (size_t)channels) != 0)
            ck_abort_msg("row %d differs", y);
    fixture_destroy(self);
}

START_TEST(the_cpu_crops_every_pixel_format)
{
    check_cropping(_i, run_on_cpu);
}

START_TEST(the_gpu_crops_every_pixel_format)
{
    check_cropping(_i, run_on_gpu);
}

/* Each step runs in a stage no later than that of the step before, and so needs a further pass. */
static uint64_t digest_of_backward_steps(int seed, void (*run)(struct task *))
{
    fixture *self = fixture_create(DETECTOR_FAST, (uint64_t)seed);
    fixture_input *input = fixture_add_image(self, PICTURE_SCENE, 70, 50, 3);
    draw_map(self, input, (extent){90, 60});
    struct task *task = &self->task;
    const operation *doubled =
        task_upsample(task, task_load_pixels(task, input->source, false), false);
    const operation *grey =
        task_filter(task, task_remap(task, doubled, input->map), FILTER_NONE, 1);
    keep_picture(self, task_upsample(task, task_upsample(task, grey, false), true));
    run(task);
    const uint64_t digest = fixture_digest(self, 0);
    fixture_destroy(self);
    return digest;
}

START_TEST(operations_may_come_in_any_order)
{
    ck_assert_uint_eq(digest_of_backward_steps(_i, run_on_gpu),
                      digest_of_backward_steps(_i, run_on_cpu));
}

static int count_matches(const feature_buffer *a, uint64_t a_id, const feature_buffer *b)
{
    match *matches = calloc((size_t)a->found.count, sizeof *matches);
    struct task task = {0};
    const operation *first = task_recall(&task, a->found, a->descriptor_bytes, a_id);
    const operation *second = task_recall(&task, b->found, b->descriptor_bytes, 0);
    task_match(&task, first, second, (matching){-1, 0, 1, true, .metric = METRIC_HAMMING}, matches);
    run_on_gpu(&task);
    int count = 0;
    for (int i = 0; i < a->found.count; i++)
        count += matches[i].partner == i && matches[i].distance == 0;
    free(matches);
    return count;
}

/* The host's copy is spoilt, so only the device's can still match. It is kept either when it is
 * found, or when it is first matched. */
START_TEST(features_with_an_id_stay_on_the_device)
{
    const uint64_t id = 1000 + (uint64_t)_i;
    fixture *twins[2];
    feature_buffer *found[2];
    for (int i = 0; i < 2; i++) {
        twins[i] = fixture_create(DETECTOR_ORB, 1);
        fixture_want_corners(twins[i], fixture_add_image(twins[i], PICTURE_NOISE, 200, 150, 1));
        struct task *task = fixture_task(twins[i]);
        found[i] = &task->operations[task->count - 1].result.features;
        if (i == 0 && _i == 0) found[i]->id = id;
        run_on_gpu(task);
    }
    const int count = found[0]->found.count;
    ck_assert_int_gt(count, 100);
    if (_i == 1) ck_assert_int_eq(count_matches(found[0], id, found[1]), count);
    memset(found[0]->found.descriptors, 0, (size_t)count * ORB_BYTES);
    ck_assert_int_eq(count_matches(found[0], id, found[1]), count);
    ck_assert_int_eq(count_matches(found[0], 0, found[1]), 0);
    fixture_destroy(twins[0]);
    fixture_destroy(twins[1]);
}

/* Every pixel of a fine checkerboard ties, which gives far more candidates than a lane keeps. */
START_TEST(a_crowded_task_is_handed_back_and_keeps_nothing)
{
    fixture *self = fixture_create(DETECTOR_SHI_TOMASI, 1);
    fixture_input *input = fixture_add_image(self, PICTURE_FLAT, 800, 600, 1);
    for (int y = 0; y < 600; y++)
        for (int x = 0; x < 800; x++)
            image_row(&input->source, y)[x] = (x / 2 + y / 2) % 2 ? 255 : 0;
    fixture_want_corners(self, input);
    struct task *task = fixture_task(self);
    feature_buffer *found = &task->operations[task->count - 1].result.features;
    found->id = 2000;
    test_gpu_run(0, &task, 1);
    ck_assert_int_eq(task->outcome, TASK_NEEDS_CPU);

    run_on_cpu(task);
    for (int i = 0; i < found->found.count; i++)
        memcpy(found->found.descriptors + i * found->descriptor_bytes, &i, sizeof i);
    ck_assert_int_eq(count_matches(found, found->id, found), 1000);
    fixture_destroy(self);
}

SUITE(operations)
{
    tcase_add_loop_test(suite_case(suite, "unpack"), the_cpu_unpacks_every_pixel_format, 0, 24);
    tcase_add_loop_test(suite_case(suite, "crop"), the_cpu_crops_every_pixel_format, 0, 24);
}

SUITE(gpu_operations)
{
    if (!test_gpu_available("gpu_operations")) return;
    TCase *cases = suite_case(suite, "operations");
    tcase_add_loop_test(cases, the_gpu_unpacks_every_pixel_format, 0, 24);
    tcase_add_loop_test(cases, the_gpu_crops_every_pixel_format, 0, 24);
    tcase_add_loop_test(cases, operations_may_come_in_any_order, 0, 3);
    tcase_add_loop_test(cases, features_with_an_id_stay_on_the_device, 0, 2);
    tcase_add_test(cases, a_crowded_task_is_handed_back_and_keeps_nothing);
}
