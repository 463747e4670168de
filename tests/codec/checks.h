/* What the codec's suites share. */
#pragma once

#include "core/text.h"
#include "tests/support/decoded.h"
#include "tests/support/jpeg_damage.h"
#include "tests/support/suite.h"

#include <stdlib.h>

/* `expected` is a part of the message that names the cause. */
static inline void assert_refused(span file, status code, const char *expected)
{
    problem why;
    const status got = decode_status(file, &why);
    ck_assert_msg(got == code && strstr(why.detail, expected),
                  "%zu bytes: wanted status %d with \"%s\", got %d: %s", file.size, code, expected,
                  got, why.detail);
}

static inline made_file copy_of(span bytes)
{
    made_file copy = {0};
    splice_file(&copy, 0, 0, bytes);
    return copy;
}

/* The first `size` bytes, alone in their allocation. */
static inline void assert_start_refused(made_file file, size_t size, status code,
                                        const char *expected)
{
    const made_file start = copy_of((span){file.data, size});
    assert_refused(file_span(start), code, expected);
    free(start.data);
}

/* Noise, with a gap after each row. */
static inline image noise_picture(int width, int height, int channels, uint64_t seed)
{
    image picture = {NULL, width * channels + 3, width, height, channels};
    const size_t bytes = (size_t)picture.stride * height;
    picture.pixels = malloc(bytes);
    if (!picture.pixels) abort();
    rng random = {seed};
    for (size_t i = 0; i < bytes; i++)
        picture.pixels[i] = (uint8_t)rng_next(&random);
    return picture;
}
