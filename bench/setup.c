#include "bench/setup.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

void *allocate(setup *self, size_t bytes)
{
    void *memory = aligned_alloc(64, round_up(bytes + 1, 64));
    if (!memory || self->buffer_count == MAX_SETUP_BUFFERS) errx(EXIT_FAILURE, "out of memory");
    return self->buffers[self->buffer_count++] = memory;
}

void release(setup *self)
{
    while (self->buffer_count > 0)
        free(self->buffers[--self->buffer_count]);
}

image allocate_image(setup *self, int width, int height, int channels)
{
    const ptrdiff_t stride = (ptrdiff_t)width * channels;
    return (image){allocate(self, (size_t)(stride * height)), stride, width, height, channels};
}

span read_photo(setup *self, const char *path)
{
    struct stat facts;
    FILE *file = fopen(path, "rb");
    if (!file || fstat(fileno(file), &facts) != 0) err(EXIT_FAILURE, "%s", path);
    uint8_t *bytes = allocate(self, (size_t)facts.st_size);
    const size_t size = fread(bytes, 1, (size_t)facts.st_size, file);
    fclose(file);
    return (span){bytes, size};
}

static status probe(span file, int channels, image_header *header, jpeg_layout *layout,
                    problem *why)
{
    const decode_settings settings = {.channels = channels,
                                      .upright = true,
                                      .max_pixels = {UINT32_MAX / 16, "max_pixels"},
                                      .max_jpeg_scans = {DEFAULT_MAX_JPEG_SCANS, "max_jpeg_scans"}};
    return image_probe(file, &settings, header, layout, why);
}

image_header probe_photo(span file, int channels, jpeg_layout *layout)
{
    image_header header;
    problem why;
    if (probe(file, channels, &header, layout, &why) != STATUS_OK)
        errx(EXIT_FAILURE, "%s", why.detail);
    return header;
}

image decode_photo(setup *self, const char *path, int channels)
{
    image_header header;
    problem why;
    if (probe(read_photo(self, path), channels, &header, NULL, &why) != STATUS_OK)
        errx(EXIT_FAILURE, "%s: %s", path, why.detail);
    const image pixels = allocate_image(self, header.width, header.height, channels);
    if (image_decode(&header, &pixels, &why) != STATUS_OK)
        errx(EXIT_FAILURE, "%s: %s", path, why.detail);
    return pixels;
}

image decode_other_frame(setup *self, char *const *paths, int count, int index)
{
    if (!getenv("CORNERD_BENCH_PAIRS")) return (image){0};
    if (count % 2) errx(EXIT_FAILURE, "CORNERD_BENCH_PAIRS needs an even number of photos");
    return decode_photo(self, paths[index ^ 1], 1);
}

image cut_image(setup *self, const image *from, int width, int height, int flips)
{
    const int channels = from->channels;
    const image part = allocate_image(self, width, height, channels);
    for (int y = 0; y < height; y++) {
        const uint8_t *row =
            image_row(from, mirror_index(flips & 2 ? height - 1 - y : y, from->height));
        for (int x = 0; x < width; x++) {
            const int column = mirror_index(flips & 1 ? width - 1 - x : x, from->width);
            for (int c = 0; c < channels; c++)
                image_row(&part, y)[x * channels + c] = row[column * channels + c];
        }
    }
    return part;
}
