/* The rules of a task, followed to the letter with whole images and full sorts. It is slow, and
 * shares only core/ with the CPU back end, whose strips, pools and passes it checks. */
#pragma once

#include "core/plan.h"
#include "tests/support/fixture.h"

/* Packed, zeroed and for free(); aborts if memory runs out. */
void *naive_allocate(size_t count, size_t size);
image naive_image(int width, int height, int channels);

/* Returns the chosen corners' rank keys, for free(), strongest first. */
uint64_t *naive_choose(const image *grey, const level_plan *level, const plan *layout,
                       const options *settings, int *count);

/* With METRIC_L2, the ratio is a whole number of thousandths. */
void naive_match(const features *a, const features *b, int bytes, matching rule, match *out);

/* Returns the input's source at 8 bits, for free(), and sets what it measured. */
image naive_range(fixture_input *input, sample_range range);

/* In place, on a packed grey or RGB picture. */
void naive_equalize(const image *picture, const equalization *how);

void naive_sift(const image *grey, const options *settings, fixture_input *input);

/* The inputs have their features already. */
void naive_flow(fixture *self);

void naive_run(fixture *self);
