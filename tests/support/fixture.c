#include "tests/support/fixture.h"

#include "tests/support/fixture_guard.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

fixture *fixture_create(detector_kind detector, uint64_t seed)
{
    fixture *self = calloc(1, sizeof *self);
    if (!self) abort();
    self->settings = options_for(detector);
    self->random.state = seed;
    return self;
}

void fixture_destroy(fixture *self)
{
    for (int i = 0; i < self->buffer_count; i++)
        munmap(self->buffers[i].mapping, self->buffers[i].mapped);
    for (int i = 0; i < MAX_FIXTURE_INPUTS; i++)
        free((void *)self->compact_maps[i].offsets);
    free(self);
}

/* The buffer ends, after its guard if it has one, at a page that cannot be touched. */
static fixture_buffer fenced_buffer(const char *name, size_t bytes, bool is_output)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    const size_t guard = is_output ? GUARD_BYTES : 0;
    const size_t usable = round_up(bytes + 2 * guard, page);
    uint8_t *mapping =
        mmap(NULL, usable + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED || mprotect(mapping + usable, page, PROT_NONE) != 0) abort();
    if (is_output) memset(mapping, GUARD_VALUE, usable);
    return (fixture_buffer){name,          mapping, mapping + usable - guard - bytes,
                            usable + page, bytes,   is_output};
}

static void *add_buffer(fixture *self, const char *name, size_t bytes, bool is_output)
{
    if (self->buffer_count == MAX_FIXTURE_BUFFERS) abort();
    self->buffers[self->buffer_count] = fenced_buffer(name, bytes, is_output);
    return self->buffers[self->buffer_count++].data;
}

void *fixture_input_buffer(fixture *self, const char *name, size_t bytes)
{
    return add_buffer(self, name, bytes, false);
}

void *fixture_output_buffer(fixture *self, const char *name, size_t bytes)
{
    return add_buffer(self, name, bytes, true);
}

static image add_plane(fixture *self, const char *name, int width, int height, int channels,
                       bool is_output)
{
    const ptrdiff_t length = (ptrdiff_t)width * channels;
    const ptrdiff_t stride = length + max_int(rng_between(&self->random, -20, 20), 0);
    const size_t bytes = (size_t)(stride * (height - 1) + length);
    return (image){add_buffer(self, name, bytes, is_output), stride, width, height, channels};
}

fixture_input *fixture_add_image(fixture *self, picture_kind kind, int width, int height,
                                 int channels)
{
    self->pictures[self->input_count] = kind;
    fixture_input *input = &self->inputs[self->input_count++];
    input->source = add_plane(self, "source", width, height, channels, false);
    picture_paint(&input->source, kind, rng_next(&self->random));
    return input;
}

static void add_features(fixture *self, fixture_input *input, feature_source wanted, int room)
{
    const bool is_output = wanted != FEATURES_STORED;
    const size_t bytes = (size_t)room * (size_t)self->settings.descriptor_bytes;
    input->wanted = wanted;
    input->found.count = wanted == FEATURES_DETECTED ? -1 : room;
    input->found.corners = add_buffer(self, "corners", (size_t)room * sizeof(keypoint), is_output);
    if (self->settings.descriptor_bytes)
        input->found.descriptors = add_buffer(self, "descriptors", bytes, is_output);
}

fixture_input *fixture_add_stored(fixture *self, int count)
{
    fixture_input *input = &self->inputs[self->input_count++];
    add_features(self, input, FEATURES_STORED, count);
    return input;
}

keypoint *fixture_add_points(fixture *self, fixture_input *input, int count)
{
    add_features(self, input, FEATURES_AT_POINTS, count);
    memset(input->found.corners, 0, (size_t)count * sizeof(keypoint));
    return input->found.corners;
}

const image *fixture_add_mask(fixture *self, fixture_input *input)
{
    input->mask =
        add_plane(self, "mask", input_frame_width(input), input_frame_height(input), 1, false);
    return &input->mask;
}

map_entry *fixture_add_map(fixture *self, fixture_input *input, int width, int height)
{
    map_entry *entries =
        fixture_input_buffer(self, "map", (size_t)width * (size_t)height * sizeof(map_entry));
    lens_map *map = &self->maps[input - self->inputs];
    *map = (lens_map){.width = width, .height = height, .entries = entries};
    input->map = map;
    return entries;
}

static bool leaves_source(int32_t coordinate, int size)
{
    return coordinate < 0 || coordinate > (size - 1) * MAP_ONE;
}

/* One of the two sweeps of a distance transform; `step` is 1 or -1. */
static void sweep_clearance(uint16_t *clearance, int width, int height, int step)
{
    const rect whole = rect_inside_border(width, height, 0);
    const int behind[4][2] = {{-step, 0}, {-1, -step}, {0, -step}, {1, -step}};
    for (int i = step > 0 ? 0 : width * height - 1; i >= 0 && i < width * height; i += step)
        for (int k = 0; k < 4; k++) {
            const int x = i % width + behind[k][0];
            const int y = i / width + behind[k][1];
            if (rect_holds(&whole, x, y))
                clearance[i] = (uint16_t)min_int(clearance[i], clearance[y * width + x] + 1);
        }
}

void fixture_finish_map(fixture *self, fixture_input *input)
{
    lens_map *map = &self->maps[input - self->inputs];
    const size_t area = (size_t)map->width * (size_t)map->height;
    uint16_t *clearance = fixture_input_buffer(self, "clearance", area * sizeof(uint16_t));
    rng hash = {(uint64_t)input->source.width << 32 | (uint64_t)input->source.height};
    hash.state = rng_next(&hash) ^ (uint64_t)map->width;
    for (size_t i = 0; i < area; i++) {
        const map_entry from = map->entries[i];
        const bool fill = leaves_source(from.x, input->source.width) ||
                          leaves_source(from.y, input->source.height);
        clearance[i] = fill ? 0 : UINT16_MAX;
        if (fill) map->clearance = clearance;
        hash.state = rng_next(&hash) ^ ((uint64_t)(uint32_t)from.x << 32 | (uint32_t)from.y);
    }
    map->id =
        rng_next(&hash) | 1; /* by content, so that a repeated fixture meets a device's cache */
    sweep_clearance(clearance, map->width, map->height, 1);
    sweep_clearance(clearance, map->width, map->height, -1);
}

void fixture_want_corners(fixture *self, fixture_input *input)
{
    add_features(self, input, FEATURES_DETECTED, self->settings.max_corners);
}

void fixture_want_picture(fixture *self, fixture_input *input, int channels)
{
    const int factor = self->settings.upsample;
    input->picture = add_plane(self, "picture", input_frame_width(input) * factor,
                               input_frame_height(input) * factor, channels, true);
}

void fixture_want_dense(fixture *self, fixture_input *input)
{
    input->dense = fixture_output_buffer(
        self, "dense",
        dense_bytes(input_frame_width(input), input_frame_height(input), &self->settings));
}

void fixture_want_matches(fixture *self, float band, float min_disparity)
{
    const size_t bytes = (size_t)input_capacity(&self->inputs[0], &self->settings) * sizeof(match);
    self->matchings[self->matching_count++] =
        (fixture_matching){band, min_disparity, fixture_output_buffer(self, "matches", bytes)};
}

/* Three maps in four go as offsets, if they fit. */
static const lens_map *map_for_task(fixture *self, int index)
{
    const lens_map *map = self->inputs[index].map;
    if (!map || map->id % 8 == 1) return map;
    lens_map *compact = &self->compact_maps[index];
    free((void *)compact->offsets);
    map_offset *offsets = calloc((size_t)map->width * (size_t)map->height, sizeof *offsets);
    if (!offsets) abort();
    *compact = (lens_map){map->id, map->width, map->height, NULL, map->clearance, offsets};
    for (int i = 0; i < map->width * map->height; i++) {
        const int x = i % map->width;
        const int y = i / map->width;
        const map_entry entry = map->entries[i];
        offsets[i] = (map_offset){(int16_t)((int64_t)entry.x - x * MAP_ONE),
                                  (int16_t)((int64_t)entry.y - y * MAP_ONE)};
        if (entry.x == MAP_NOWHERE && entry.y == MAP_NOWHERE) offsets[i].x = OFFSET_NOWHERE;
        const map_entry back = entry_from_offset(offsets[i], x, y);
        if (back.x != entry.x || back.y != entry.y) return map;
    }
    return compact;
}

static const operation *add_operations(fixture *self, int index)
{
    struct task *task = &self->task;
    fixture_input *input = &self->inputs[index];
    if (input->wanted == FEATURES_STORED)
        return task_recall(task, input->found, self->settings.descriptor_bytes, 0);
    const feature_arguments how = {&self->settings, map_for_task(self, index)};
    const operation *mask = input->mask.pixels ? task_load_pixels(task, input->mask, false) : NULL;
    operation *source = task_load_pixels(task, input->source, false);
    if (input->sample_bytes)
        source = task_range(
            task, source,
            (range_arguments){self->settings.range, input->sample_bytes, &input->measured});
    operation *prepared =
        task_prepare(task, source, &self->settings, how.map, input->picture.channels == 3 ? 3 : 1);
    if (input->picture.pixels) prepared->result.picture = input->picture;
    if (input->dense) task_describe_densely(task, prepared, how, input->dense);
    if (input->wanted == FEATURES_AT_POINTS)
        return task_describe(task, prepared, how, input->found);
    return input->wanted == FEATURES_DETECTED ? task_detect(task, prepared, mask, how, input->found)
                                              : NULL;
}

matching fixture_rule(const fixture *self, int index)
{
    const fixture_matching *wanted = &self->matchings[index];
    const options *settings = &self->settings;
    return (matching){wanted->band, wanted->min_disparity, settings->ratio, settings->cross_check,
                      .metric = DESCRIPTORS[settings->descriptor].metric};
}

struct task *fixture_task(fixture *self)
{
    task_clear(&self->task);
    for (int i = 0; i < self->input_count; i++)
        self->finders[i] = add_operations(self, i);
    for (int i = 0; i < self->matching_count; i++)
        task_match(&self->task, self->finders[0], self->finders[1], fixture_rule(self, i),
                   self->matchings[i].matches);
    if (self->flow.hop_count) add_flow_operations(self);
    return &self->task;
}

void fixture_collect(fixture *self)
{
    for (int i = 0; i < self->input_count; i++)
        if (self->finders[i])
            self->inputs[i].found.count = self->finders[i]->result.features.found.count;
}

void run_task_at(simd_level level, struct task *task)
{
    const fixture_buffer scratch = fenced_buffer("scratch", cpu_scratch_bytes(task), false);
    memset(scratch.data, 0xFF - 0x3B * (int)level, scratch.size);
    cpu_run_at(level, task, scratch.data);
    munmap(scratch.mapping, scratch.mapped);
}

void fixture_run_at(fixture *self, simd_level level)
{
    run_task_at(level, fixture_task(self));
    fixture_collect(self);
}
