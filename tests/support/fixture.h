/* One or two images with what is wanted of them, in buffers of their own, and the task that does
 * it. Reading past an input faults, and writing outside an output is caught by fixture_differs().
 * Everything here aborts if memory runs out. */
#pragma once

#include "core/task.h"
#include "cpu/cpu.h"
#include "tests/support/fixture_flow.h"
#include "tests/support/pictures.h"
#include "tests/support/random.h"

enum {
    MAX_FIXTURE_BUFFERS = 24,
    MAX_FIXTURE_INPUTS = 2,
    MAX_FIXTURE_MATCHINGS = 2,
    REPORT_BYTES = 1024
};

typedef struct fixture_buffer {
    const char *name;
    uint8_t *mapping, *data;
    size_t mapped, size;
    bool is_output;
} fixture_buffer;

typedef enum feature_source {
    FEATURES_NONE,
    FEATURES_DETECTED,
    FEATURES_AT_POINTS,
    FEATURES_STORED
} feature_source;

typedef struct fixture_input {
    image source; /* RGB if and only if there is a colour filter or the picture is RGB */
    /* Unless 0, the source has any pixel format with samples of this size, and its picture is that
     * through the settings' range. */
    int sample_bytes;
    sample_extent measured;
    const lens_map *map;
    image mask;
    feature_source wanted;
    features found;
    image picture; /* wanted if it has pixels. An RGB one excludes features and `dense`. */
    uint8_t *dense;
} fixture_input;

typedef struct fixture_matching {
    float band, min_disparity;
    match *matches;
} fixture_matching;

typedef struct fixture {
    options settings;
    int input_count, matching_count;
    fixture_input inputs[MAX_FIXTURE_INPUTS];
    fixture_matching matchings[MAX_FIXTURE_MATCHINGS];
    fixture_flow flow;

    struct task task;
    const operation *finders[MAX_FIXTURE_INPUTS];
    lens_map compact_maps[MAX_FIXTURE_INPUTS]; /* the task's, where it reads offsets */

    rng random;
    bool has_huge_side; /* which a lane leaves to the CPU */
    picture_kind pictures[MAX_FIXTURE_INPUTS];
    lens_map maps[MAX_FIXTURE_INPUTS];
    int buffer_count;
    fixture_buffer buffers[MAX_FIXTURE_BUFFERS];
} fixture;

/* With the detector's default options, and no input yet. */
fixture *fixture_create(detector_kind detector, uint64_t seed);
void fixture_destroy(fixture *self);

void *fixture_input_buffer(fixture *self, const char *name, size_t bytes);
void *fixture_output_buffer(fixture *self, const char *name, size_t bytes);

/* Each adds an input. An image's rows may have gaps between them. */
fixture_input *fixture_add_image(fixture *self, picture_kind kind, int width, int height,
                                 int channels);
fixture_input *fixture_add_stored(fixture *self, int count);

/* These follow the options, so set those first, and a map before the rest. The caller fills in
 * what they return. */
map_entry *fixture_add_map(fixture *self, fixture_input *input, int width, int height);
const image *fixture_add_mask(fixture *self, fixture_input *input);
keypoint *fixture_add_points(fixture *self, fixture_input *input, int count);

/* Works out the clearance of the input's map from its entries. */
void fixture_finish_map(fixture *self, fixture_input *input);

void fixture_want_corners(fixture *self, fixture_input *input);
void fixture_want_picture(fixture *self, fixture_input *input, int channels);
void fixture_want_dense(fixture *self, fixture_input *input);
void fixture_want_matches(fixture *self, float band, float min_disparity);

/* Makes the task. Once that has run, fixture_collect() copies its counts to the inputs. */
struct task *fixture_task(fixture *self);
void fixture_collect(fixture *self);

/* These run on the CPU back end, with exactly the scratch that it asks for, full of rubbish. */
void run_task_at(simd_level level, struct task *task);
void fixture_run_at(fixture *self, simd_level level);

/* Compares two fixtures that were built alike and have run. Puts the first difference, and what the
 * task was, in `report`. */
bool fixture_differs(const fixture *want, const fixture *got, char report[REPORT_BYTES]);

/* Folds all results into `digest`. */
uint64_t fixture_digest(const fixture *self, uint64_t digest);

/* The size after the map and before upsampling. */
static inline int input_frame_width(const fixture_input *input)
{
    return input->map ? input->map->width : input->source.width;
}

static inline int input_frame_height(const fixture_input *input)
{
    return input->map ? input->map->height : input->source.height;
}

static inline int input_capacity(const fixture_input *input, const options *settings)
{
    return input->wanted == FEATURES_DETECTED ? settings->max_corners : input->found.count;
}

matching fixture_rule(const fixture *self, int index);
