/* Random but awkward parts of a fixture. Each statement draws from the generator at most once, or
 * in a defined order, so that every compiler makes the same fixture from a seed. */
#pragma once

#include "tests/support/fixture.h"

static inline int draw(fixture *self, int low, int high)
{
    return rng_between(&self->random, low, high);
}

static inline bool one_in(fixture *self, int chances)
{
    return draw(self, 1, chances) == 1;
}

#define DRAW_FROM(self, array) ((array)[draw((self), 0, (int)ARRAY_LEN(array) - 1)])

typedef struct extent {
    int width, height;
} extent;

/* Around the edges of vectors, tiles and strips; mostly with both sides at least `usual_least`. */
extent draw_size(fixture *self, int usual_least);

picture_kind draw_picture(fixture *self);

void draw_detector_options(fixture *self);
void draw_descriptor(fixture *self);
void set_descriptor(fixture *self, descriptor_kind descriptor);
void draw_spacing(fixture *self);
void draw_grid(fixture *self);
void draw_roi(fixture *self, const fixture_input *input);

void draw_mask(fixture *self, fixture_input *input);
void draw_map(fixture *self, fixture_input *input, extent size);
void draw_points(fixture *self, fixture_input *input);

/* Two inputs of stored features, with near and exact repeats between and within them. */
void draw_stored_pair(fixture *self);

void draw_matchings(fixture *self);
