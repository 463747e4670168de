#include "tests/support/fixture.h"

#include "tests/support/fixture_guard.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

fixture *fixture_create(detector_kind detector, uint64_t seed)
{
    fixture *self = calloc(1, sizeof *self);
    if (!self) abort();
    self->work.settings = options_for(detector);
    self->random.state = seed;
    return self;
}

void fixture_destroy(fixture *self)
{
    for (int i = 0; i < self->buffer_count; i++)
        munmap(self->buffers[i].mapping, self->buffers[i].mapped);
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

task_input *fixture_add_image(fixture *self, picture_kind kind, int width, int height, int channels)
{
    self->pictures[self->work.input_count] = kind;
    task_input *input = &self->work.inputs[self->work.input_count++];
    input->source = add_plane(self, "source", width, height, channels, false);
    picture_paint(&input->source, kind, rng_next(&self->random));
    return input;
}

static void add_features(fixture *self, task_input *input, feature_source wanted, int room)
{
    const bool is_output = wanted != FEATURES_STORED;
    const size_t bytes = (size_t)room * (size_t)self->work.settings.descriptor_bytes;
    input->wanted = wanted;
    input->found.count = wanted == FEATURES_DETECTED ? -1 : room;
    input->found.corners = add_buffer(self, "corners", (size_t)room * sizeof(keypoint), is_output);
    if (self->work.settings.descriptor_bytes)
        input->found.descriptors = add_buffer(self, "descriptors", bytes, is_output);
}

task_input *fixture_add_stored(fixture *self, int count)
{
    task_input *input = &self->work.inputs[self->work.input_count++];
    add_features(self, input, FEATURES_STORED, count);
    return input;
}

keypoint *fixture_add_points(fixture *self, task_input *input, int count)
{
    add_features(self, input, FEATURES_AT_POINTS, count);
    memset(input->found.corners, 0, (size_t)count * sizeof(keypoint));
    return input->found.corners;
}

const image *fixture_add_mask(fixture *self, task_input *input)
{
    input->mask =
        add_plane(self, "mask", input_frame_width(input), input_frame_height(input), 1, false);
    return &input->mask;
}

map_entry *fixture_add_map(fixture *self, task_input *input, int width, int height)
{
    map_entry *entries =
        fixture_input_buffer(self, "map", (size_t)width * (size_t)height * sizeof(map_entry));
    lens_map *map = &self->maps[input - self->work.inputs];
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

void fixture_finish_map(fixture *self, task_input *input)
{
    lens_map *map = &self->maps[input - self->work.inputs];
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

void fixture_want_corners(fixture *self, task_input *input)
{
    add_features(self, input, FEATURES_DETECTED, self->work.settings.max_corners);
}

void fixture_want_picture(fixture *self, task_input *input, int channels)
{
    const int factor = self->work.settings.upsample;
    input->picture = add_plane(self, "picture", input_frame_width(input) * factor,
                               input_frame_height(input) * factor, channels, true);
}

void fixture_want_dense(fixture *self, task_input *input)
{
    input->dense =
        fixture_output_buffer(self, "dense", input_dense_bytes(input, &self->work.settings));
}

void fixture_want_matches(fixture *self, float band, float min_disparity)
{
    task *work = &self->work;
    const size_t bytes = (size_t)input_capacity(&work->inputs[0], &work->settings) * sizeof(match);
    work->matchings[work->matching_count++] =
        (matching){band, min_disparity, fixture_output_buffer(self, "matches", bytes)};
}

void fixture_run_at(fixture *self, simd_level level)
{
    const fixture_buffer scratch = fenced_buffer("scratch", cpu_scratch_bytes(&self->work), false);
    memset(scratch.data, 0xFF - 0x3B * (int)level, scratch.size);
    cpu_run_at(level, &self->work, scratch.data);
    munmap(scratch.mapping, scratch.mapped);
}
