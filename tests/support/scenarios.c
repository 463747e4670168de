#include "tests/support/scenarios.h"

#include "tests/support/fixture_parts.h"

#include <stdlib.h>

enum {
    ROOMY_SIDE = 2 * ORB_BORDER + 10, /* has room for described corners */
    TILE_SIDE = 119,                  /* and up: around the edges of a GPU tile */
};

static fixture_input *add_image(fixture *self, extent size, int channels)
{
    return fixture_add_image(self, draw_picture(self), size.width, size.height, channels);
}

static fixture_input *add_grey(fixture *self, int usual_least)
{
    return add_image(self, draw_size(self, usual_least), 1);
}

static void use_detector(fixture *self, detector_kind detector)
{
    self->settings = options_for(detector);
    set_descriptor(self, DESCRIPTOR_NONE);
    draw_detector_options(self);
}

static void use_any_detector(fixture *self)
{
    use_detector(self, (detector_kind)draw(self, DETECTOR_SHI_TOMASI, DETECTOR_ORB));
}

static fixture_input *detect_in_grey(fixture *self, int usual_least)
{
    const options *settings = &self->settings;
    const bool bordered = settings->detector == DETECTOR_ORB || settings->descriptor_bytes;
    if (bordered) usual_least = ROOMY_SIDE;
    fixture_input *input = add_grey(self, one_in(self, 2) ? TILE_SIDE : usual_least);
    fixture_want_corners(self, input);
    return input;
}

static void filter_scenario(fixture *self)
{
    self->settings.filter = (filter_kind)draw(self, FILTER_NONE, FILTER_BLUE);
    const bool grey = self->settings.filter != FILTER_NONE && !one_in(self, 3);
    fixture_want_picture(self, add_image(self, draw_size(self, 1), 3), grey ? 1 : 3);
}

static void remap_scenario(fixture *self)
{
    const int channels = one_in(self, 3) ? 3 : 1;
    fixture_input *input = add_image(self, draw_size(self, 1), channels);
    draw_map(self, input, draw_size(self, 1));
    fixture_want_picture(self, input, channels);
}

static void upsample_scenario(fixture *self)
{
    self->settings.upsample = 2;
    self->settings.nearest = one_in(self, 3);
    const int channels = one_in(self, 3) ? 3 : 1;
    fixture_want_picture(self, add_image(self, draw_size(self, 1), channels), channels);
}

/* Draws the options that all of a task's images share; returns how many channels they need. */
static int draw_preparation(fixture *self, bool may_upsample)
{
    options *settings = &self->settings;
    if (one_in(self, 4)) settings->filter = (filter_kind)draw(self, FILTER_RED, FILTER_BLUE);
    if (may_upsample && one_in(self, 4)) {
        settings->upsample = 2;
        settings->nearest = one_in(self, 3);
    }
    return settings->filter == FILTER_NONE ? 1 : 3;
}

static fixture_input *add_perhaps_mapped(fixture *self, int usual_least, int channels)
{
    const int least = divide_up(usual_least, self->settings.upsample);
    fixture_input *input = add_image(self, draw_size(self, least), channels);
    if (one_in(self, 3)) draw_map(self, input, draw_size(self, least));
    return input;
}

static void picture_scenario(fixture *self)
{
    const int channels = draw_preparation(self, true);
    const bool colour = one_in(self, 2);
    fixture_want_picture(self, add_perhaps_mapped(self, 1, colour ? 3 : channels), colour ? 3 : 1);
}

static sample_extent draw_extent(fixture *self, int white, int least_width)
{
    const int width = max_int(draw(self, 0, white) >> draw(self, 0, 9), least_width);
    const int least = one_in(self, 4) ? white - width : draw(self, 0, white - width);
    return (sample_extent){least, least + width};
}

/* Each end of the samples' extent is often a single sample. Alpha reaches past both. */
static void range_scenario(fixture *self)
{
    static const int formats[] = {1, 1, 3, 4};
    const int channels = DRAW_FROM(self, formats);
    const int bytes = one_in(self, 3) ? 1 : 2;
    const int white = bytes == 1 ? UINT8_MAX : UINT16_MAX;
    const extent size = draw_size(self, 1);
    fixture_input *input =
        fixture_add_image(self, PICTURE_NOISE, size.width * channels * bytes, size.height, 1);
    input->source.width = size.width;
    input->source.channels = channels * bytes;
    input->sample_bytes = bytes;
    const sample_extent used =
        one_in(self, 6) ? (sample_extent){0, white} : draw_extent(self, white, 0);
    const int across = size.width * channels;
    for (int i = 0; i < across * size.height; i++) {
        const bool is_alpha = channels == 4 && i % 4 == 3;
        const uint16_t sample =
            is_alpha ? draw(self, 0, white) : draw(self, used.least, used.greatest);
        memcpy(image_row(&input->source, i / across) + i % across * bytes, &sample, (size_t)bytes);
    }
    sample_range *range = &self->settings.range;
    range->kind = (range_kind)draw(self, bytes == 1 ? RANGE_GIVEN : RANGE_NONE, RANGE_AUTO);
    const int quarter = (used.greatest - used.least) / 4;
    range->ends = quarter && one_in(self, 2)
                      ? (sample_extent){used.least + quarter, used.greatest - quarter}
                      : draw_extent(self, UINT16_MAX, 1);
    fixture_want_picture(self, input, channels);
}

static void draw_equalization(fixture *self)
{
    static const int sides[] = {1, 1, 2, 3, 4, 5, 8, 8, 8, 13};
    static const double limits[] = {0, 0.01, 1, 2.5, 3, 3, 40, 1000};
    equalization *how = &self->settings.equalize;
    how->kind = one_in(self, 3) ? EQUALIZE_GLOBAL : EQUALIZE_CLAHE;
    how->tile_columns = DRAW_FROM(self, sides);
    how->tile_rows = DRAW_FROM(self, sides);
    how->clip_limit = DRAW_FROM(self, limits);
    if (how->tile_rows <= 2 && one_in(self, 2)) how->tile_columns = MAX_GRID_SIDE;
    if (how->tile_columns <= 2 && one_in(self, 2)) how->tile_rows = MAX_GRID_SIDE;
}

/* OpenCV pads unless the tiles divide both sides, and a GPU counts a large tile in bands. */
static void equalize_scenario(fixture *self)
{
    draw_equalization(self);
    equalization *how = &self->settings.equalize;
    extent size = draw_size(self, 1);
    if (one_in(self, 5)) {
        size.width = draw(self, 400, 700);
        size.height = draw(self, 400, 500);
        how->tile_columns = draw(self, 1, 2);
        how->tile_rows = draw(self, 1, 2);
    }
    if (one_in(self, 2)) size.width = (int)round_up(size.width, how->tile_columns);
    if (one_in(self, 2)) size.height = (int)round_up(size.height, how->tile_rows);
    fixture_want_picture(self, add_image(self, size, 1), 1);
}

static void equalized_picture_scenario(fixture *self)
{
    draw_equalization(self);
    picture_scenario(self);
}

static void detect_unspaced(fixture *self, detector_kind detector)
{
    use_detector(self, detector);
    self->settings.min_distance = 0;
    detect_in_grey(self, detector == DETECTOR_FAST ? 14 : 1);
}

static void shi_tomasi_scenario(fixture *self)
{
    detect_unspaced(self, DETECTOR_SHI_TOMASI);
}

static void harris_scenario(fixture *self)
{
    detect_unspaced(self, DETECTOR_HARRIS);
}

static void block_size_scenario(fixture *self)
{
    detect_unspaced(self, one_in(self, 2) ? DETECTOR_HARRIS : DETECTOR_SHI_TOMASI);
    const int largest = one_in(self, 2) ? 8 : MAX_BLOCK_SIZE + 4;
    self->settings.block_size = min_int(draw(self, 2, largest), MAX_BLOCK_SIZE);
}

static void fast_scenario(fixture *self)
{
    detect_unspaced(self, DETECTOR_FAST);
}

static void orb_scenario(fixture *self)
{
    use_detector(self, DETECTOR_ORB);
    if (!one_in(self, 4)) set_descriptor(self, DESCRIPTOR_ORB);
    detect_in_grey(self, 1);
}

static void spacing_scenario(fixture *self)
{
    use_any_detector(self);
    draw_spacing(self);
    detect_in_grey(self, 14);
}

static void grid_scenario(fixture *self)
{
    use_any_detector(self);
    if (one_in(self, 2)) draw_spacing(self);
    draw_grid(self);
    detect_in_grey(self, 14);
}

static void mask_scenario(fixture *self)
{
    use_any_detector(self);
    fixture_input *input = detect_in_grey(self, 14);
    const int parts = draw(self, 1, 3);
    if (parts & 1) draw_mask(self, input);
    if (parts & 2) draw_roi(self, input);
}

static void fill_scenario(fixture *self)
{
    use_any_detector(self);
    if (one_in(self, 2)) draw_descriptor(self);
    fixture_input *input = add_grey(self, ROOMY_SIDE);
    draw_map(self, input, draw_size(self, TILE_SIDE));
    fixture_want_corners(self, input);
}

static void subpixel_scenario(fixture *self)
{
    use_any_detector(self);
    self->settings.subpixel = true;
    self->settings.max_corners = min_int(self->settings.max_corners, 150);
    detect_in_grey(self, 5);
}

static void describe_single_scale(fixture *self, descriptor_kind descriptor)
{
    use_detector(self, (detector_kind)draw(self, DETECTOR_SHI_TOMASI, DETECTOR_FAST));
    set_descriptor(self, descriptor);
    detect_in_grey(self, 1);
}

static void brief_scenario(fixture *self)
{
    describe_single_scale(self, DESCRIPTOR_BRIEF);
}

static void orb_descriptor_scenario(fixture *self)
{
    describe_single_scale(self, DESCRIPTOR_ORB);
}

static void points_scenario(fixture *self)
{
    draw_descriptor(self);
    const int channels = draw_preparation(self, true);
    draw_points(self, add_perhaps_mapped(self, ROOMY_SIDE, channels));
}

static void dense_scenario(fixture *self)
{
    static const int strides[] = {1, 1, 1, 2, 3, 4, 5, 8, 17, 64};
    set_descriptor(self, DESCRIPTOR_BRIEF);
    self->settings.dense_stride = DRAW_FROM(self, strides);
    const int channels = draw_preparation(self, false);
    fixture_want_dense(self, add_perhaps_mapped(self, 2 * BRIEF_BORDER + 1, channels));
}

static void matching_scenario(fixture *self)
{
    draw_descriptor(self);
    draw_stored_pair(self);
    draw_matchings(self);
}

/* Returns how many channels the sources need. */
static int draw_pipeline(fixture *self, bool described)
{
    options *settings = &self->settings;
    use_any_detector(self);
    if (described) draw_descriptor(self);
    if (one_in(self, 2)) draw_spacing(self);
    if (one_in(self, 4)) draw_grid(self);
    if (one_in(self, 4)) settings->block_size = draw(self, 2, 9);
    settings->subpixel = one_in(self, 4);
    settings->max_corners = min_int(settings->max_corners, settings->subpixel ? 150 : 1000);
    return draw_preparation(self, true);
}

static void pipeline_scenario(fixture *self)
{
    const int channels = draw_pipeline(self, !one_in(self, 4));
    fixture_input *input = add_perhaps_mapped(self, TILE_SIDE, channels);
    if (one_in(self, 3)) draw_mask(self, input);
    if (one_in(self, 4)) draw_roi(self, input);
    if (one_in(self, 3)) fixture_want_picture(self, input, 1);
    fixture_want_corners(self, input);
}

static void add_stored_noise(fixture *self)
{
    const features *set = &fixture_add_stored(self, draw(self, 0, 200))->found;
    for (int i = 0; i < set->count * self->settings.descriptor_bytes; i++)
        set->descriptors[i] = (uint8_t)rng_next(&self->random);
}

/* Makes the second source show what the first does, a little to the left, where they overlap. */
static void share_scene(fixture *self)
{
    const image *first = &self->inputs[0].source;
    const image *second = &self->inputs[1].source;
    const int shift = min_int(draw(self, 0, 9), first->width);
    const int length = min_int(first->width - shift, second->width) * first->channels;
    for (int y = 0; y < min_int(first->height, second->height); y++)
        memcpy(image_row(second, y), image_row(first, y) + shift * first->channels, (size_t)length);
    if (self->pictures[0] >= PICTURE_RAMP) self->pictures[1] = self->pictures[0];
}

static void pair_scenario(fixture *self)
{
    const int channels = draw_pipeline(self, true);
    const int stored_side = draw(self, 0, 5);
    const bool with_pictures = one_in(self, 3);
    for (int side = 0; side < MAX_FIXTURE_INPUTS; side++) {
        if (side == stored_side) {
            add_stored_noise(self);
            continue;
        }
        fixture_input *input = add_perhaps_mapped(self, TILE_SIDE, channels);
        if (with_pictures) fixture_want_picture(self, input, 1);
        fixture_want_corners(self, input);
    }
    if (stored_side >= MAX_FIXTURE_INPUTS) share_scene(self);
    draw_matchings(self);
}

/* Far more candidates than corners, so that a bounded ranking runs short. */
static void crowded_scenario(fixture *self)
{
    static const picture_kind kinds[] = {PICTURE_NOISE, PICTURE_CHECKERBOARD, PICTURE_TILES};
    static const double distances[] = {0, 0, 1.5, 4, 25, 120};
    use_any_detector(self);
    options *settings = &self->settings;
    settings->quality = 0.001;
    settings->fast_threshold = 5;
    settings->max_corners = draw(self, 1, 400);
    settings->min_distance = DRAW_FROM(self, distances);
    if (one_in(self, 3)) draw_grid(self);
    const picture_kind kind = DRAW_FROM(self, kinds);
    fixture_want_corners(self, fixture_add_image(self, kind, draw(self, 300, 600), 211, 1));
}

/* Default options on an image of an everyday size. */
static void photo_scenario(fixture *self)
{
    self->settings = options_for(one_in(self, 2) ? DETECTOR_ORB : DETECTOR_SHI_TOMASI);
    fixture_want_corners(self, fixture_add_image(self, PICTURE_SCENE, 640, 480, 1));
}

/* Coordinates that need more than 16 bits. */
static void huge_scenario(fixture *self)
{
    use_detector(self, (detector_kind)draw(self, DETECTOR_SHI_TOMASI, DETECTOR_FAST));
    self->settings.max_corners = 1000;
    const int length = draw(self, 66000, 70000);
    const bool tall = one_in(self, 2);
    fixture_want_corners(
        self, fixture_add_image(self, PICTURE_NOISE, tall ? 8 : length, tall ? length : 8, 1));
    self->has_huge_side = true;
}

static void use_sift(fixture *self)
{
    static const int first_octaves[] = {FIRST_OCTAVE_AUTO, -1, -1, 0, 0, 0, 1};
    static const int limits[] = {1, 7, 33, 100, 100, 250};
    options *settings = &self->settings;
    *settings = options_for(DETECTOR_SIFT);
    settings->first_octave = DRAW_FROM(self, first_octaves);
    settings->max_corners = DRAW_FROM(self, limits);
    settings->pooling = !one_in(self, 3);
}

static void sift_scenario(fixture *self)
{
    use_sift(self);
    if (one_in(self, 6)) set_descriptor(self, DESCRIPTOR_NONE);
    fixture_want_corners(self, add_grey(self, one_in(self, 4) ? 7 : 40));
}

/* The higher first octaves, which need larger images. */
static void sift_shrunk_scenario(fixture *self)
{
    use_sift(self);
    const int octave = self->settings.first_octave = draw(self, 1, MAX_FIRST_OCTAVE);
    const int width = draw(self, 30 << octave, 50 << octave);
    const int height = draw(self, 30 << octave, 40 << octave);
    fixture_want_corners(self, fixture_add_image(self, PICTURE_SCENE, width, height, 1));
}

/* Far more points than are wanted, and many of equal strength. */
static void sift_crowded_scenario(fixture *self)
{
    use_sift(self);
    self->settings.first_octave = -1;
    if (one_in(self, 2)) draw_grid(self);
    const picture_kind kind = one_in(self, 2) ? PICTURE_TILES : PICTURE_NOISE;
    fixture_want_corners(self, fixture_add_image(self, kind, draw(self, 200, 300), 171, 1));
}

static void sift_pipeline_scenario(fixture *self)
{
    use_sift(self);
    if (one_in(self, 3)) draw_grid(self);
    fixture_input *input = add_perhaps_mapped(self, ROOMY_SIDE, draw_preparation(self, true));
    if (self->settings.upsample == 2) self->settings.first_octave = draw(self, 0, 1);
    if (one_in(self, 3)) draw_mask(self, input);
    if (one_in(self, 3)) draw_roi(self, input);
    fixture_want_corners(self, input);
}

static void sift_points_scenario(fixture *self)
{
    static const float sizes[] = {LEAST_SIZE, 0.25F, 0.5F, 1, 64, 200, 1000, MOST_SIZE};
    use_sift(self);
    fixture_input *input = add_perhaps_mapped(self, 30, draw_preparation(self, true));
    if (self->settings.upsample == 2) self->settings.first_octave = draw(self, 0, 1);
    draw_points(self, input);
    for (int i = 0; i < input->found.count; i++)
        input->found.corners[i].size =
            pack_size(one_in(self, 6) ? DRAW_FROM(self, sizes) : (float)draw(self, 10, 300) / 10);
}

const scenario scenarios[] = {
    {"filter", filter_scenario, 24},
    {"remap", remap_scenario, 24},
    {"upsample", upsample_scenario, 24},
    {"picture", picture_scenario, 24},
    {"range", range_scenario, 40},
    {"equalize", equalize_scenario, 32},
    {"equalized_picture", equalized_picture_scenario, 12},
    {"shi_tomasi", shi_tomasi_scenario, 48},
    {"harris", harris_scenario, 32},
    {"block_size", block_size_scenario, 40},
    {"fast", fast_scenario, 48},
    {"orb", orb_scenario, 40},
    {"spacing", spacing_scenario, 48},
    {"grid", grid_scenario, 48},
    {"mask", mask_scenario, 40},
    {"fill", fill_scenario, 24},
    {"subpixel", subpixel_scenario, 32},
    {"brief", brief_scenario, 32},
    {"orb_descriptor", orb_descriptor_scenario, 24},
    {"points", points_scenario, 32},
    {"dense", dense_scenario, 24},
    {"matching", matching_scenario, 40},
    {"pipeline", pipeline_scenario, 48},
    {"pair", pair_scenario, 24},
    {"crowded", crowded_scenario, 16},
    {"photo", photo_scenario, 4},
    {"huge", huge_scenario, 3},
    {"sift", sift_scenario, 24},
    {"sift_shrunk", sift_shrunk_scenario, 6},
    {"sift_crowded", sift_crowded_scenario, 4},
    {"sift_pipeline", sift_pipeline_scenario, 16},
    {"sift_points", sift_points_scenario, 12},
    {"flow", flow_scenario, 48},
    {"flow_window", flow_window_scenario, 32},
    {"flow_warp", flow_warp_scenario, 16},
    {"flow_match", flow_match_scenario, 12},
    {"flow_deep", flow_deep_scenario, 4},
};
const int scenario_count = (int)ARRAY_LEN(scenarios);

fixture *scenario_fixture(const scenario *which, int seed)
{
    rng hash = {(uint64_t)seed};
    for (const char *letter = which->name; *letter; letter++)
        hash.state = rng_next(&hash) + (uint64_t)*letter;
    fixture *self = fixture_create(DETECTOR_SHI_TOMASI, hash.state);
    which->fill(self);
    return self;
}

seed_range seeds_to_run(int usual)
{
    const char *only = getenv("CORNERD_SEED");
    const char *scale = getenv("CORNERD_SEED_SCALE");
    if (only) {
        const int seed = (int)strtol(only, NULL, 10);
        return (seed_range){seed, seed + 1};
    }
    return (seed_range){0, scale ? max_int((int)(usual * strtod(scale, NULL)), 1) : usual};
}

comparison scenario_compare(const scenario *which, fixture_runner *run, const void *context)
{
    comparison result = {.equal = true};
    const seed_range seeds = seeds_to_run(which->seeds);
    for (int seed = seeds.first; result.equal && seed < seeds.end; seed++) {
        fixture *want = scenario_fixture(which, seed);
        fixture *got = scenario_fixture(which, seed);
        fixture_run_at(want, SIMD_NONE);
        run(got, context);
        result.seed = seed;
        result.equal = !fixture_differs(want, got, result.report);
        result.digest = fixture_digest(want, result.digest);
        fixture_destroy(want);
        fixture_destroy(got);
    }
    return result;
}

void run_at_level(fixture *self, const void *context)
{
    fixture_run_at(self, *(const simd_level *)context);
}
