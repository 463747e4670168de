/* Finds out whether a mask was drawn in a way that excludes nothing, as in its alpha alone. */
#pragma once

#include "core/image.h"

enum {
    MAX_MASK_PIXEL_BYTES = 8 /* 16-bit RGBA */
};

/* It starts as zeros. Rows may come in any order, and more than once. */
typedef struct mask_survey {
    bool has_black; /* from then on, rows cost nothing */
    bool varies;
    bool has_first;
    uint8_t first[MAX_MASK_PIXEL_BYTES];
} mask_survey;

/* A pixel's first `colour_bytes` are its colour, and any others its alpha. */
void mask_survey_row(mask_survey *self, const uint8_t *row, int width, int pixel_bytes,
                     int colour_bytes);

/* The `channels` of `pixels` count bytes. */
void mask_survey_image(mask_survey *self, const image *pixels, int colour_bytes);

static inline bool mask_varies_but_allows_all(const mask_survey *self)
{
    return self->varies && !self->has_black;
}

/* 0 only for a black pixel. */
static inline uint8_t colour_bits(const uint8_t *pixel, int colour_bytes)
{
    uint8_t bits = 0;
    for (int i = 0; i < colour_bytes; i++)
        bits |= pixel[i];
    return bits;
}
