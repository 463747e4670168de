#include "codec/mask_survey.h"

enum {
    ROW_STEP = 32
};

static bool has_black_pixel(const uint8_t *row, size_t width, int pixel_bytes, int colour_bytes)
{
    if (pixel_bytes == 1) return memchr(row, 0, width) != NULL;
    for (size_t x = 0; x < width; x++)
        if (!colour_bits(row + x * pixel_bytes, colour_bytes)) return true;
    return false;
}

void mask_survey_row(mask_survey *self, const uint8_t *row, int width, int pixel_bytes,
                     int colour_bytes)
{
    if (self->has_black) return;
    const size_t step = (size_t)pixel_bytes;
    if (!self->has_first) memcpy(self->first, row, step);
    self->has_first = true;
    const bool is_uniform = memcmp(row, row + step, (size_t)(width - 1) * step) == 0;
    self->varies |= !is_uniform || memcmp(row, self->first, step) != 0;
    self->has_black =
        has_black_pixel(row, is_uniform ? 1 : (size_t)width, pixel_bytes, colour_bytes);
}

/* Spread rows come first, so that an ordinary mask shows its black in the first few. */
void mask_survey_image(mask_survey *self, const image *pixels, int colour_bytes)
{
    for (int pass = 0; pass < ROW_STEP && !self->has_black; pass++)
        for (int y = pixels->height - 1 - pass; y >= 0; y -= ROW_STEP)
            mask_survey_row(self, image_row(pixels, y), pixels->width, pixels->channels,
                            colour_bytes);
}
