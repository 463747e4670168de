/* A task that owns its buffers. Reading past an input faults, and writing outside an output is
 * caught by fixture_differs(). Everything here aborts if memory runs out. */
#pragma once

#include "core/task.h"
#include "cpu/cpu.h"
#include "tests/support/pictures.h"
#include "tests/support/random.h"

enum {
    MAX_FIXTURE_BUFFERS = 24,
    REPORT_BYTES = 1024
};

typedef struct fixture_buffer {
    const char *name;
    uint8_t *mapping, *data;
    size_t mapped, size;
    bool is_output;
} fixture_buffer;

typedef struct fixture {
    task work;
    rng random;
    bool may_need_cpu; /* crowded or huge: a lane may answer TASK_NEEDS_CPU */
    picture_kind pictures[MAX_TASK_INPUTS];
    lens_map maps[MAX_TASK_INPUTS];
    int buffer_count;
    fixture_buffer buffers[MAX_FIXTURE_BUFFERS];
} fixture;

/* With the detector's default options, and no input yet. */
fixture *fixture_create(detector_kind detector, uint64_t seed);
void fixture_destroy(fixture *self);

void *fixture_input_buffer(fixture *self, const char *name, size_t bytes);
void *fixture_output_buffer(fixture *self, const char *name, size_t bytes);

/* Each adds an input. An image's rows may have gaps between them. */
task_input *fixture_add_image(fixture *self, picture_kind kind, int width, int height,
                              int channels);
task_input *fixture_add_stored(fixture *self, int count);

/* These follow the options, so set those first, and a map before the rest. The caller fills in
 * what they return. */
map_entry *fixture_add_map(fixture *self, task_input *input, int width, int height);
const image *fixture_add_mask(fixture *self, task_input *input);
keypoint *fixture_add_points(fixture *self, task_input *input, int count);

/* Works out the clearance of the input's map from its entries. */
void fixture_finish_map(fixture *self, task_input *input);

void fixture_want_corners(fixture *self, task_input *input);
void fixture_want_picture(fixture *self, task_input *input, int channels);
void fixture_want_dense(fixture *self, task_input *input);
void fixture_want_matches(fixture *self, float band, float min_disparity);

/* Runs it on the CPU back end, with exactly the scratch that it asks for, full of rubbish. */
void fixture_run_at(fixture *self, simd_level level);

/* Compares two fixtures that were built alike and have run. Puts the first difference, and what the
 * task was, in `report`. */
bool fixture_differs(const fixture *want, const fixture *got, char report[REPORT_BYTES]);

/* Folds all results into `digest`. */
uint64_t fixture_digest(const fixture *self, uint64_t digest);
