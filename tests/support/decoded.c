#include "tests/support/decoded.h"

#include <stdlib.h>

decode_settings test_decode_settings(int channels, bool upright)
{
    return (decode_settings){.channels = channels,
                             .upright = upright,
                             .max_pixels = {1 << 24, "max_pixels"},
                             .max_jpeg_scans = {DEFAULT_MAX_JPEG_SCANS, "max_jpeg_scans"}};
}

decoded decode_with(span file, const decode_settings *settings)
{
    decoded out = {0};
    if (image_probe(file, settings, &out.header, &out.layout, &out.why) != STATUS_OK) return out;
    image picture = {NULL, out.header.width * out.header.pixel_bytes, out.header.width,
                     out.header.height, out.header.pixel_bytes};
    picture.pixels = malloc(image_area(&picture) * picture.channels);
    if (!picture.pixels) abort();
    if (image_decode(&out.header, &picture, &out.why) == STATUS_OK)
        out.picture = picture;
    else
        free(picture.pixels);
    return out;
}

decoded decode_upright(span file, int channels)
{
    const decode_settings settings = test_decode_settings(channels, true);
    return decode_with(file, &settings);
}

status decode_status(span file, problem *why)
{
    const decoded result = decode_upright(file, 1);
    free(result.picture.pixels);
    if (why) *why = result.why;
    return result.why.code;
}

bool decode_alike(span first, span second, int channels)
{
    const image a = decode_upright(first, channels).picture;
    const image b = decode_upright(second, channels).picture;
    const bool alike = same_picture(&a, &b);
    free(a.pixels);
    free(b.pixels);
    return alike;
}

bool same_picture(const image *a, const image *b)
{
    if (!a->pixels || !b->pixels) return false;
    if (a->width != b->width || a->height != b->height || a->channels != b->channels) return false;
    for (int y = 0; y < a->height; y++)
        if (memcmp(image_row(a, y), image_row(b, y), (size_t)a->width * a->channels) != 0)
            return false;
    return true;
}
