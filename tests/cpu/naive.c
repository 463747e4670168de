#include "tests/cpu/naive.h"

#include "core/match_math.h"
#include "core/orb_math.h"
#include "core/patterns.h"
#include "core/pixel_math.h"
#include "core/subpixel_math.h"

#include <stdlib.h>

#define PAIR(px, py, qx, qy) {px, py, qx, qy},
static const sample_pair brief_pairs[] = {
#include "core/brief_pairs.inc"
};
static const sample_pair orb_pairs[] = {
#include "core/orb_pairs.inc"
};

void *naive_allocate(size_t count, size_t size)
{
    void *memory = calloc(count + 1, size);
    if (!memory) abort();
    return memory;
}

image naive_image(int width, int height, int channels)
{
    return (image){naive_allocate((size_t)width * (size_t)height, (size_t)channels),
                   (ptrdiff_t)width * channels, width, height, channels};
}

static uint8_t *pixel(const image *picture, int x, int y)
{
    return image_row(picture, y) + x * picture->channels;
}

static void replace(image *picture, image next)
{
    free(picture->pixels);
    *picture = next;
}

static image filtered(const image *source, filter_kind filter, int channels)
{
    const image out = naive_image(source->width, source->height, channels);
    for (int y = 0; y < out.height; y++)
        for (int x = 0; x < out.width; x++) {
            const uint8_t *from = pixel(source, x, y);
            const int step = source->channels / 3;
            const rgb colour = filter_colour((rgb){from[0], from[step], from[2 * step]}, filter);
            const uint8_t values[4] = {colour.red, colour.green, colour.blue, grey_of(colour)};
            memcpy(pixel(&out, x, y), channels == 3 ? values : values + 3, (size_t)channels);
        }
    return out;
}

static image remapped(const image *source, const lens_map *map)
{
    const image out = naive_image(map->width, map->height, source->channels);
    for (int i = 0; i < map->width * map->height * out.channels; i++)
        out.pixels[i] = remap_sample(source, map->entries[i / out.channels], i % out.channels);
    return out;
}

static image resized(const image *source, int width, int height, bool nearest)
{
    const image out = naive_image(width, height, source->channels);
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++) {
            const resize_tap u =
                nearest ? (resize_tap){x / 2, 0} : resize_tap_at(x, source->width, width);
            const resize_tap v =
                nearest ? (resize_tap){y / 2, 0} : resize_tap_at(y, source->height, height);
            for (int channel = 0; channel < out.channels; channel++) {
                int rows[2];
                for (int i = 0; i < 2; i++)
                    rows[i] = resize_across(
                        sample_or_zero(source, u.index, v.index + i, channel),
                        sample_or_zero(source, u.index + 1, v.index + i, channel), u.weight);
                pixel(&out, x, y)[channel] = resize_down(rows[0], rows[1], v.weight);
            }
        }
    return out;
}

static image prepared(fixture_input *input, const options *settings)
{
    image out = input->sample_bytes ? naive_range(input, settings->range)
                                    : filtered(&input->source, settings->filter,
                                               input->picture.channels == 3 ? 3 : 1);
    if (settings->equalize.kind != EQUALIZE_NONE) naive_equalize(&out, &settings->equalize);
    if (input->map) replace(&out, remapped(&out, input->map));
    if (settings->upsample == 2)
        replace(&out, resized(&out, 2 * out.width, 2 * out.height, settings->nearest));
    for (int y = 0; input->picture.pixels && y < out.height; y++)
        memcpy(image_row(&input->picture, y), image_row(&out, y), (size_t)out.stride);
    return out;
}

/* An image with what its descriptors sample: box sums for BRIEF, or ORB's blur. */
typedef struct sampled {
    const image *grey;
    const options *settings;
    int *values;
} sampled;

static int box_sum(const image *grey, int x, int y)
{
    x = min_int(x, grey->width - 1 - BRIEF_BOX_RADIUS);
    y = min_int(y, grey->height - 1 - BRIEF_BOX_RADIUS);
    int sum = 0;
    for (int v = -BRIEF_BOX_RADIUS; v <= BRIEF_BOX_RADIUS; v++)
        for (int u = -BRIEF_BOX_RADIUS; u <= BRIEF_BOX_RADIUS; u++)
            sum += *pixel(grey, x + u, y + v);
    return sum;
}

static int blurred(const image *grey, int x, int y)
{
    float column[7];
    for (int v = 0; v < 7; v++) {
        float row[7];
        for (int u = 0; u < 7; u++)
            row[u] = *pixel(grey, x + u - 3, y + v - 3);
        column[v] = orb_blur_across(row);
    }
    return (int)rintf(orb_blur_down(column));
}

static sampled sampled_of(const image *grey, const options *settings)
{
    return (sampled){grey, settings, naive_allocate(image_area(grey), sizeof(int))};
}

static int sample(const sampled *source, int x, int y)
{
    int *value = &source->values[y * source->grey->width + x]; /* one more than it is, once known */
    const bool brief = source->settings->descriptor == DESCRIPTOR_BRIEF;
    if (!*value) *value = 1 + (brief ? box_sum : blurred)(source->grey, x, y);
    return *value;
}

static void describe(const sampled *source, int x, int y, float angle, uint8_t *rows, size_t index)
{
    const int bytes = source->settings->descriptor_bytes;
    const bool brief = source->settings->descriptor == DESCRIPTOR_BRIEF;
    const steering turn = orb_steering(brief ? 0 : angle);
    for (int i = 0; i < 8 * bytes; i++) {
        sample_pair pair = brief ? brief_pairs[i] : orb_pairs[i];
        if (!brief)
            pair =
                (sample_pair){steered_x(turn, pair.px, pair.py), steered_y(turn, pair.px, pair.py),
                              steered_x(turn, pair.qx, pair.qy), steered_y(turn, pair.qx, pair.qy)};
        const int less =
            sample(source, x + pair.px, y + pair.py) < sample(source, x + pair.qx, y + pair.qy);
        uint8_t *byte = &rows[index * (size_t)bytes + (size_t)i / 8];
        *byte = (i % 8 ? *byte : 0) | less << (brief ? 7 - i % 8 : i % 8);
    }
}

static float angle_at(const image *grey, int x, int y)
{
    int moment_x = 0;
    int moment_y = 0;
    for (int v = -ORB_DISC_RADIUS; v <= ORB_DISC_RADIUS; v++)
        for (int u = -orb_disc_extent(abs(v)); u <= orb_disc_extent(abs(v)); u++) {
            moment_x += u * *pixel(grey, x + u, y + v);
            moment_y += v * *pixel(grey, x + u, y + v);
        }
    return orb_angle(moment_x, moment_y);
}

static position refined(const image *grey, const plan *layout, bool by_parabola, int x, int y)
{
    if (by_parabola) {
        float offsets[2];
        for (int down = 0; down < 2; down++)
            offsets[down] = parabola_offset(parabola_sample(grey, x - !down, y - down),
                                            parabola_sample(grey, x, y),
                                            parabola_sample(grey, x + !down, y + down));
        return (position){refined_in_base(x, offsets[0], grey->width, layout->levels[0].width),
                          refined_in_base(y, offsets[1], grey->height, layout->levels[0].height)};
    }
    position at = {x, y};
    bool going = true;
    for (int step = 0; going && step < SUBPIXEL_ITERATIONS; step++) {
        float patch[SUBPIXEL_PATCH * SUBPIXEL_PATCH];
        for (int i = 0; i < (int)ARRAY_LEN(patch); i++)
            patch[i] = subpixel_sample(grey, at, i % SUBPIXEL_PATCH, i / SUBPIXEL_PATCH);
        window_sums sums = {0};
        for (int i = 0; i < SUBPIXEL_SIDE; i++)
            subpixel_add(&sums, subpixel_column(patch, layout->subpixel_weights, i));
        going = subpixel_step(grey, sums, &at);
    }
    return subpixel_result((position){x, y}, at);
}

static void detect_level(const image *grey, const plan *layout, int depth, const options *settings,
                         features *out)
{
    const level_plan *level = &layout->levels[depth];
    const sampled source = sampled_of(grey, settings);
    int count = 0;
    uint64_t *keys = naive_choose(grey, level, layout, settings, &count);
    for (int i = 0; i < count && out->count < settings->max_corners; i++) {
        const int x = (int)(uint32_t)keys[i] % grey->width;
        const int y = (int)(uint32_t)keys[i] / grey->width;
        position at = {(float)x * level->scale, (float)y * level->scale};
        if (settings->subpixel)
            at = refined(grey, layout, settings->detector >= DETECTOR_FAST, x, y);
        keypoint corner = {to_reply_frame(at.x, settings->upsample),
                           to_reply_frame(at.y, settings->upsample),
                           rank_key_score(keys[i]) * layout->score_scale, .level = depth};
        if (settings->detector == DETECTOR_ORB || settings->descriptor == DESCRIPTOR_ORB)
            corner.angle = angle_at(grey, x, y);
        describe(&source, x, y, corner.angle, out->descriptors, (size_t)out->count);
        out->corners[out->count++] = corner;
    }
    free(keys);
    free(source.values);
}

static void detect(image *grey, plan *layout, const options *settings, fixture_input *input)
{
    image mask = naive_image(grey->width, grey->height, 1);
    for (int i = 0; i < (int)image_area(&mask); i++)
        mask.pixels[i] = mask_value(&input->mask, &layout->roi, settings->upsample, i % mask.width,
                                    i / mask.width);
    input->found.count = 0;
    for (int depth = 0; depth < layout->level_count; depth++) {
        level_plan *level = &layout->levels[depth];
        if (depth) replace(grey, resized(grey, level->width, level->height, false));
        if (depth) replace(&mask, resized(&mask, level->width, level->height, false));
        for (size_t i = 0; i < image_area(&mask); i++)
            if (mask.pixels[i] < 255) mask.pixels[i] = 0;
        level->allowed.mask = mask.pixels;
        level->allowed.mask_stride = mask.stride;
        detect_level(grey, layout, depth, settings, &input->found);
    }
    free(mask.pixels);
}

static void describe_point(const sampled *source, const plan *layout, keypoint *point,
                           uint8_t *rows, size_t index)
{
    const options *settings = source->settings;
    const size_t bytes = (size_t)settings->descriptor_bytes;
    int x = 0;
    int y = 0;
    point->undescribed =
        !locate_point(point, &layout->levels[0], settings->upsample, settings->descriptor, &x, &y);
    const bool measured = !point->undescribed && settings->descriptor == DESCRIPTOR_ORB;
    if (isnan(point->angle)) point->angle = measured ? angle_at(source->grey, x, y) : 0;
    memset(rows + index * bytes, 0, bytes);
    if (!point->undescribed) describe(source, x, y, point->angle, rows, index);
}

static void run_input(const options *settings, fixture_input *input)
{
    image grey = prepared(input, settings);
    if (settings->detector == DETECTOR_SIFT) {
        naive_sift(&grey, settings, input);
        free(grey.pixels);
        return;
    }
    plan layout = input->wanted == FEATURES_DETECTED
                      ? plan_for_detection(settings, &grey, input->map, input->mask.pixels)
                      : plan_for_points(settings, &grey, input->map);
    const sampled source = sampled_of(&grey, settings);
    for (int i = 0; input->wanted == FEATURES_AT_POINTS && i < input->found.count; i++)
        describe_point(&source, &layout, &input->found.corners[i], input->found.descriptors,
                       (size_t)i);
    size_t entry = 0;
    for (int y = 0; input->dense && y < grey.height; y += settings->dense_stride)
        for (int x = 0; x < grey.width; x += settings->dense_stride)
            describe_point(&source, &layout, &(keypoint){.x = x, .y = y}, input->dense, entry++);
    free(source.values);
    if (input->wanted == FEATURES_DETECTED) detect(&grey, &layout, settings, input);
    free(grey.pixels);
}

void naive_run(fixture *self)
{
    for (int i = 0; i < self->input_count; i++)
        if (self->inputs[i].wanted != FEATURES_STORED) run_input(&self->settings, &self->inputs[i]);
    for (int k = 0; k < self->matching_count; k++)
        naive_match(&self->inputs[0].found, &self->inputs[1].found, self->settings.descriptor_bytes,
                    fixture_rule(self, k), self->matchings[k].matches);
    if (self->flow.hop_count) naive_flow(self);
}
