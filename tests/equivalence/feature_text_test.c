/* The JSON that the device writes, against the host's. */
#include "formats/features.h"
#include "tests/support/fixture.h"
#include "tests/support/gpu_device.h"
#include "tests/support/suite.h"

#include <stdlib.h>

enum {
    ROOM = 256 << 10
};

static char device_text[ROOM], host_text[ROOM];

static void run_with_text(fixture *self, feature_text *text)
{
    struct task *task = fixture_task(self);
    task->operations[task_index_of(task, self->finders[0])].result.features.text = text;
    test_gpu_run(0, &task, 1);
    ck_assert_int_eq(task->outcome, TASK_DONE);
    fixture_collect(self);
}

static void assert_hosts_text(const fixture *self, const feature_text *text)
{
    const feature_set set = {.descriptor = self->settings.descriptor,
                             .descriptor_bytes = self->settings.descriptor_bytes,
                             .found = self->inputs[0].found,
                             .has_scores = true,
                             .has_angles = text->fields.angle,
                             .has_levels = text->fields.level,
                             .has_sizes = text->fields.size};
    document doc;
    document_begin(&doc, FORMAT_JSON, host_text);
    features_write(&doc, &set);
    *doc.at = '\0';
    text->start[text->size] = '\0';
    ck_assert_str_eq(text->start, strstr(host_text, ",\"corners\""));
}

static fixture *detection(int seed)
{
    fixture *self = fixture_create((detector_kind)(seed % DETECTOR_COUNT), (uint64_t)seed);
    self->settings.max_corners = 600;
    self->settings.subpixel = seed / DETECTOR_COUNT == 1;
    const int side = seed / DETECTOR_COUNT == 2 ? 8 : 260; /* the small one has no corners */
    fixture_want_corners(self, fixture_add_image(self, PICTURE_NOISE, side, side, 1));
    return self;
}

START_TEST(every_detectors_text_is_the_hosts)
{
    fixture *want = detection(_i);
    fixture *got = detection(_i);
    fixture_run_at(want, SIMD_NONE);
    const options *settings = &want->settings;
    feature_text text = {detected_fields(settings), .start = device_text};
    text.room = feature_text_room(text.fields, settings->max_corners, settings->descriptor_bytes);
    run_with_text(got, &text);
    ck_assert_int_eq(got->inputs[0].found.count, want->inputs[0].found.count);
    assert_hosts_text(want, &text);
    fixture_destroy(want);
    fixture_destroy(got);
}
END_TEST

/* Of either sign and any size between those powers of ten, and sometimes whole. */
static float draw_number(rng *random, int least, int most)
{
    const double size = pow(10, least + (most - least) * rng_unit(random));
    const double rounded = rng_between(random, 0, 3) ? size : ceil(size);
    return (float)(rng_between(random, 0, 3) ? rounded : -rounded);
}

/* Points that are not described pass through as they are, and so can hold any numbers. */
static fixture *invented_points(int seed, int count)
{
    fixture *self = fixture_create(DETECTOR_FAST, (uint64_t)seed);
    self->settings.descriptor = DESCRIPTOR_NONE;
    self->settings.descriptor_bytes = 0;
    fixture_input *input = fixture_add_image(self, PICTURE_NOISE, 8, 8, 1);
    keypoint *points = fixture_add_points(self, input, count);
    rng *random = &self->random;
    for (int i = 0; i < count; i++) {
        points[i] = (keypoint){.x = draw_number(random, -5, 6), .level = (uint8_t)i};
        points[i].y = draw_number(random, -5, 6);
        points[i].score = draw_number(random, -14, 4);
        points[i].angle = draw_number(random, -4, 3);
        points[i].size = pack_size(fabsf(draw_number(random, -1, 5)));
    }
    return self;
}

START_TEST(numbers_of_every_size_are_the_hosts)
{
    static const int counts[] = {1, 511, 512, 513, 2500};
    fixture *self = invented_points(_i, counts[_i]);
    feature_text text = {{true, true, true}, .start = device_text, .room = ROOM - 1};
    run_with_text(self, &text);
    assert_hosts_text(self, &text);
    fixture_destroy(self);
}
END_TEST

START_TEST(what_the_device_cannot_write_is_left_to_the_host)
{
    static const keypoint odd[] = {{.score = 0},
                                   {.score = 1e-20F},
                                   {.score = 123456.5F},
                                   {.score = 0.99999994F},
                                   {.score = 1, .x = 1e8F},
                                   {.score = 1, .y = NAN},
                                   {.score = 1}};
    fixture *self = invented_points(_i, 600);
    self->inputs[0].found.corners[550] = odd[_i];
    const bool lacks_room = _i == (int)ARRAY_LEN(odd) - 1;
    feature_text text = {.start = device_text, .room = lacks_room ? 1000 : ROOM};
    run_with_text(self, &text);
    ck_assert_int_eq(text.size, 0);
    fixture_destroy(self);
}
END_TEST

SUITE(gpu_feature_text)
{
    if (!test_gpu_available("gpu_feature_text")) return;
    TCase *tests = suite_case(suite, "text");
    tcase_add_loop_test(tests, every_detectors_text_is_the_hosts, 0, 3 * DETECTOR_COUNT);
    tcase_add_loop_test(tests, numbers_of_every_size_are_the_hosts, 0, 5);
    tcase_add_loop_test(tests, what_the_device_cannot_write_is_left_to_the_host, 0, 7);
}
