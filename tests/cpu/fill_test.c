/* The plan's margin around a lens map's fill: what lies in the fill must change no result. */
#include "tests/support/fixture_parts.h"
#include "tests/support/suite.h"

enum {
    WIDTH = 300,
    HEIGHT = 240,
    SEEDS = 48
};

static void draw_options(fixture *self)
{
    options *settings = &self->settings;
    set_descriptor(self, DESCRIPTOR_NONE);
    if (one_in(self, 2)) draw_descriptor(self);
    settings->min_distance = 0;
    settings->max_corners = 5000;
    settings->block_size = draw(self, 2, 12);
    settings->scale_factor = (float)draw(self, 105, 200) / 100;
    settings->upsample = draw(self, 1, 2);
    settings->subpixel = settings->detector >= DETECTOR_FAST && one_in(self, 2);
}

/* A map that moves nothing, but whose clearance calls a patch of `filling` its fill. */
static fixture *run_with_fill(int seed, picture_kind filling)
{
    fixture *self = fixture_create((detector_kind)(seed % (DETECTOR_ORB + 1)), (uint64_t)seed);
    draw_options(self);
    fixture_input *input = fixture_add_image(self, PICTURE_NOISE, WIDTH, HEIGHT, 1);
    const int left = draw(self, 0, 100);
    const int top = draw(self, 0, 80);
    const rect fill = {left, top, left + 30, top + 20};
    map_entry *entries = fixture_add_map(self, input, WIDTH, HEIGHT);
    for (int i = 0; i < WIDTH * HEIGHT; i++)
        entries[i].x = rect_holds(&fill, i % WIDTH, i / WIDTH) ? MAP_NOWHERE : 0;
    fixture_finish_map(self, input);
    for (int i = 0; i < WIDTH * HEIGHT; i++)
        entries[i] = (map_entry){i % WIDTH * MAP_ONE, i / WIDTH * MAP_ONE};

    const image patch = {image_row(&input->source, top) + left, input->source.stride,
                         fill.right - left, fill.bottom - top, 1};
    picture_paint(&patch, filling, 0);
    fixture_want_corners(self, input);
    fixture_run_at(self, SIMD_NONE);
    return self;
}

START_TEST(no_result_depends_on_the_fill)
{
    fixture *plain = run_with_fill(_i, PICTURE_FLAT);
    fixture *harsh = run_with_fill(_i, PICTURE_EXTREMES);
    ck_assert_int_gt(plain->inputs[0].found.count, 100);
    ck_assert_uint_eq(fixture_digest(plain, 0), fixture_digest(harsh, 0));
    fixture_destroy(plain);
    fixture_destroy(harsh);
}
END_TEST

SUITE(cpu_fill)
{
    tcase_add_loop_test(suite_case(suite, "margin"), no_result_depends_on_the_fill, 0, SEEDS);
}
