/* `range` and `equalize` from their descriptions, without core/contrast_math.h. */
#include "core/pixel_math.h"
#include "tests/cpu/naive.h"

#include <stdlib.h>

static int sample_of(const fixture_input *input, int index, int y)
{
    uint16_t sample = 0;
    memcpy(&sample, image_row(&input->source, y) + index * input->sample_bytes,
           (size_t)input->sample_bytes);
    return sample;
}

image naive_range(fixture_input *input, sample_range range)
{
    const image *source = &input->source;
    const image out =
        naive_image(source->width, source->height, source->channels / input->sample_bytes);
    const int across = (int)out.stride;
    sample_extent ends = {UINT16_MAX, 0};
    for (int i = 0; i < across * out.height; i++) {
        if (out.channels == 4 && i % 4 == 3) continue;
        ends.least = min_int(ends.least, sample_of(input, i % across, i / across));
        ends.greatest = max_int(ends.greatest, sample_of(input, i % across, i / across));
    }
    if (range.kind == RANGE_GIVEN) ends = range.ends;
    input->measured = ends;
    for (int i = 0; i < across * out.height; i++) {
        const int sample = sample_of(input, i % across, i / across);
        const double exact = 255.0 * (sample - ends.least) / max_int(ends.greatest - ends.least, 1);
        out.pixels[i] = range.kind == RANGE_NONE ? sample / 256 : clamp_int(lround(exact), 0, 255);
    }
    return out;
}

static void equalize_globally(const image *grey, const image *out)
{
    const int area = grey->width * grey->height;
    int up_to[256] = {0};
    int least = 255;
    for (int i = 0; i < area; i++) {
        up_to[grey->pixels[i]]++;
        least = min_int(least, grey->pixels[i]);
    }
    for (int level = 1; level < 256; level++)
        up_to[level] += up_to[level - 1];
    for (int i = 0; i < area; i++) {
        const float brighter = up_to[grey->pixels[i]] - up_to[least];
        out->pixels[i] =
            up_to[least] == area ? least : lrintf(brighter * (255.0F / (area - up_to[least])));
    }
}

static void tile_curve(const image *grey, rect tile, double clip_limit, uint8_t curve[256])
{
    int counts[256] = {0};
    for (int y = tile.top; y < tile.bottom; y++)
        for (int x = tile.left; x < tile.right; x++)
            counts[image_row(grey, mirror_index(y, grey->height))[mirror_index(x, grey->width)]]++;
    const int area = (tile.right - tile.left) * (tile.bottom - tile.top);
    const int clip = clip_limit > 0 ? max_int((int)(clip_limit * area / 256), 1) : area;
    int excess = 0;
    for (int level = 0; level < 256; level++)
        for (; counts[level] > clip; excess++)
            counts[level]--;
    for (int i = 0; i < excess % 256; i++)
        counts[i * (256 / (excess % 256))]++;
    for (int level = 0, sum = 0; level < 256; level++) {
        sum += counts[level] + excess / 256;
        curve[level] = lrintf(sum * (255.0F / area));
    }
}

static void equalize_adaptively(const image *grey, const equalization *how, const image *out)
{
    const int columns = how->tile_columns;
    const int rows = how->tile_rows;
    const bool divides = grey->width % columns == 0 && grey->height % rows == 0;
    const int width = (grey->width + (divides ? 0 : columns - grey->width % columns)) / columns;
    const int height = (grey->height + (divides ? 0 : rows - grey->height % rows)) / rows;
    uint8_t(*curves)[256] = naive_allocate((size_t)columns * rows, sizeof *curves);
    for (int i = 0; i < columns * rows; i++) {
        const int left = i % columns * width;
        const int top = i / columns * height;
        tile_curve(grey, (rect){left, top, left + width, top + height}, how->clip_limit, curves[i]);
    }
    for (int i = 0; i < grey->width * grey->height; i++) {
        const int y = i / grey->width;
        const float u = (float)(i % grey->width) * (1.0F / width) - 0.5F;
        const float v = (float)y * (1.0F / height) - 0.5F;
        const float shares[2][2] = {{1 - (u - floorf(u)), u - floorf(u)},
                                    {1 - (v - floorf(v)), v - floorf(v)}};
        float blended = 0;
        for (int down = 0; down < 2; down++) {
            float sum = 0;
            for (int across = 0; across < 2; across++) {
                const int tile = clamp_int((int)floorf(v) + down, 0, rows - 1) * columns +
                                 clamp_int((int)floorf(u) + across, 0, columns - 1);
                sum += curves[tile][grey->pixels[i]] * shares[0][across];
            }
            blended += sum * shares[1][down];
        }
        out->pixels[i] = lrintf(blended);
    }
    free(curves);
}

static int grey_at(const image *picture, int index)
{
    const uint8_t *from = picture->pixels + index * picture->channels;
    return picture->channels == 1 ? *from : grey_of((rgb){from[0], from[1], from[2]});
}

void naive_equalize(const image *picture, const equalization *how)
{
    const image before = naive_image(picture->width, picture->height, 1);
    const image after = naive_image(picture->width, picture->height, 1);
    const int area = picture->width * picture->height;
    for (int i = 0; i < area; i++)
        before.pixels[i] = grey_at(picture, i);
    if (how->kind == EQUALIZE_GLOBAL)
        equalize_globally(&before, &after);
    else
        equalize_adaptively(&before, how, &after);
    for (int i = 0; i < area * picture->channels; i++) {
        const int at = i / picture->channels;
        picture->pixels[i] =
            clamp_int(picture->pixels[i] + after.pixels[at] - before.pixels[at], 0, 255);
    }
    free(before.pixels);
    free(after.pixels);
}
