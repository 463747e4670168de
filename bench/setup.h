/* Photos and buffers for the benchmarks. Every failure here ends the program with its reason. */
#pragma once

#include "codec/decode.h"
#include "core/task.h"

enum {
    MAX_SETUP_BUFFERS = 16
};

/* A task on one photo, and the buffers that were allocated for it. */
typedef struct setup {
    options settings;
    struct task task;
    image grey, colour;
    image later; /* a later frame of the same scene, or one without pixels */
    lens_map maps[2];
    void *buffers[MAX_SETUP_BUFFERS];
    int buffer_count;
} setup;

void *allocate(setup *self, size_t bytes);
image allocate_image(setup *self, int width, int height, int channels);
void release(setup *self);

span read_photo(setup *self, const char *path);
/* `layout` may be NULL. */
image_header probe_photo(span file, int channels, jpeg_layout *layout);
image decode_photo(setup *self, const char *path, int channels);
/* With CORNERD_BENCH_PAIRS set, every two photos are frames of one scene, and this decodes the
 * other of that one's pair, in grey. Without, it returns an image with no pixels. */
image decode_other_frame(setup *self, char *const *paths, int count, int index);

/* A part of `from`, mirrored where it is larger. The two bits of `flips` turn it over. */
image cut_image(setup *self, const image *from, int width, int height, int flips);
