/* The CPU back end against OpenCV's answers, which opencv/record.py wrote down. */
#include "tests/support/fixture_parts.h"
#include "tests/support/suite.h"

#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>

enum {
    WIDTH = 331,
    HEIGHT = 243,
    SEED = 1,
    POINTS = 24,
    LINE_BYTES = 512
};

static const rect roi = {50, 40, 290, 200};

static fixture *start(detector_kind detector, int channels)
{
    fixture *self = fixture_create(detector, 0);
    const fixture_input *input = fixture_add_image(self, PICTURE_FLAT, WIDTH, HEIGHT, channels);
    picture_paint(&input->source, PICTURE_SCENE, SEED);
    self->settings.max_corners = 60;
    return self;
}

/* Runs the fixture, and opens its answers past their heading. */
static FILE *run_and_open(fixture *self, const char *name)
{
    fixture_run_at(self, SIMD_NONE);
    char line[LINE_BYTES];
    snprintf(line, sizeof line, "tests/cpu/opencv/%s.txt", name);
    FILE *answers = fopen(line, "r");
    ck_assert_msg(answers, "cannot read %s: run the tests from the project's root", line);
    ck_assert_ptr_nonnull(fgets(line, sizeof line, answers));
    return answers;
}

/* Returns the rest of the line. */
static const char *check_corner(const keypoint *got, const options *settings, char *line)
{
    /* OpenCV rounds the gradients of Shi-Tomasi and Harris, and adds up cornerSubPix otherwise. */
    const float score_error = settings->detector <= DETECTOR_HARRIS ? 1e-4F : 0;
    const float place_error = settings->subpixel ? 0.01F : 0;
    char *rest = line;
    const float x = strtof(rest, &rest);
    const float y = strtof(rest, &rest);
    const float score = strtof(rest, &rest);
    const float angle = strtof(rest, &rest);
    const long level = strtol(rest, &rest, 10);
    ck_assert_msg(fabsf(got->x - x) <= place_error && fabsf(got->y - y) <= place_error &&
                      fabsf(got->score - score) <= score_error * score && got->angle == angle &&
                      got->level == level,
                  "got %.9g %.9g %.9g %.9g %d, want %s", got->x, got->y, got->score, got->angle,
                  got->level, line);
    return rest + 1;
}

static void check_features(fixture *self, const char *name)
{
    const options *settings = &self->settings;
    fixture_input *input = &self->inputs[0];
    if (input->wanted == FEATURES_NONE) fixture_want_corners(self, input);
    FILE *answers = run_and_open(self, name);
    const int bytes = settings->descriptor_bytes;
    char line[LINE_BYTES];
    int count = 0;
    for (; fgets(line, sizeof line, answers); count++) {
        ck_assert_int_lt(count, input->found.count);
        const char *descriptor = check_corner(&input->found.corners[count], settings, line);
        char hex[2 * MAX_DESCRIPTOR_BYTES + 2] = "-\n";
        for (int i = 0; i < bytes; i++)
            snprintf(hex + 2 * i, 4, "%02x\n", input->found.descriptors[count * bytes + i]);
        ck_assert_str_eq(hex, descriptor);
    }
    ck_assert_int_ge(count, POINTS);
    ck_assert_int_eq(count, input->found.count);
    fclose(answers);
    fixture_destroy(self);
}

static void check_picture(fixture *self, int channels, const char *name)
{
    fixture_want_picture(self, &self->inputs[0], channels);
    FILE *answers = run_and_open(self, name);
    const image *picture = &self->inputs[0].picture;
    uLong sum = 0;
    for (int y = 0; y < picture->height; y++)
        sum = crc32(sum, image_row(picture, y), (uInt)(picture->width * channels));
    char line[LINE_BYTES];
    ck_assert_ptr_nonnull(fgets(line, sizeof line, answers));
    ck_assert_uint_eq(sum, strtoul(line, NULL, 10));
    fclose(answers);
    fixture_destroy(self);
}

static fixture *start_undescribed(detector_kind detector, bool in_roi)
{
    fixture *self = start(detector, 1);
    set_descriptor(self, DESCRIPTOR_NONE);
    self->settings.has_roi = in_roi;
    self->settings.roi = roi;
    return self;
}

static fixture *start_at_points(descriptor_kind descriptor, int bytes)
{
    fixture *self = start(DETECTOR_SHI_TOMASI, 1);
    self->settings.descriptor = descriptor;
    self->settings.descriptor_bytes = bytes;
    keypoint *points = fixture_add_points(self, &self->inputs[0], POINTS);
    for (int i = 0; i < POINTS; i++)
        points[i] = (keypoint){.x = 40 + 10.25F * i, .y = 200 - 6.5F * i, .angle = 15.5F * i};
    return self;
}

START_TEST(good_features_to_track)
{
    check_features(start(DETECTOR_SHI_TOMASI, 1), "shi_tomasi_brief");
    check_features(start_undescribed(DETECTOR_HARRIS, false), "harris");
    fixture *self = start_undescribed(DETECTOR_SHI_TOMASI, true);
    self->settings.block_size = 6;
    self->settings.min_distance = 4.5;
    check_features(self, "even_block_in_roi");
}
END_TEST

START_TEST(corner_sub_pix)
{
    fixture *self = start_undescribed(DETECTOR_SHI_TOMASI, true);
    self->settings.subpixel = true;
    check_features(self, "subpixel");
}
END_TEST

START_TEST(fast)
{
    fixture *self = start_undescribed(DETECTOR_FAST, false);
    self->settings.max_corners = 100;
    check_features(self, "fast");
}
END_TEST

START_TEST(orb)
{
    fixture *self = start(DETECTOR_ORB, 1);
    self->settings.max_corners = 120;
    check_features(self, "orb");
    self = start_undescribed(DETECTOR_ORB, true);
    set_descriptor(self, DESCRIPTOR_ORB);
    self->settings.max_corners = 50;
    self->settings.scale_factor = 1.5F;
    self->settings.levels = 3;
    check_features(self, "orb_in_roi");
}
END_TEST

START_TEST(descriptors_at_points)
{
    check_features(start_at_points(DESCRIPTOR_ORB, ORB_BYTES), "orb_at_points");
    check_features(start_at_points(DESCRIPTOR_BRIEF, 64), "long_brief_at_points");
}
END_TEST

START_TEST(grey_and_upsampling)
{
    check_picture(start(DETECTOR_SHI_TOMASI, 3), 1, "grey");
    for (int channels = 1; channels <= 3; channels += 2) {
        fixture *self = start(DETECTOR_SHI_TOMASI, channels);
        self->settings.upsample = 2;
        self->settings.nearest = channels == 3;
        check_picture(self, channels, channels == 3 ? "upsample_nearest" : "upsample");
    }
}
END_TEST

START_TEST(remap)
{
    fixture *self = start(DETECTOR_SHI_TOMASI, 1);
    map_entry *entries = fixture_add_map(self, &self->inputs[0], WIDTH, HEIGHT);
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            *entries++ = (map_entry){35 * x + 3 * y - 700, 33 * y - 2 * x + 100};
    fixture_finish_map(self, &self->inputs[0]);
    check_picture(self, 1, "remap");
}
END_TEST

SUITE(opencv)
{
    TCase *tests = suite_case(suite, "answers");
    tcase_add_test(tests, good_features_to_track);
    tcase_add_test(tests, corner_sub_pix);
    tcase_add_test(tests, fast);
    tcase_add_test(tests, orb);
    tcase_add_test(tests, descriptors_at_points);
    tcase_add_test(tests, grey_and_upsampling);
    tcase_add_test(tests, remap);
}
