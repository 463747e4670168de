#include "codec/row_sink.h"

#include "core/pixel_math.h"

#include <stdlib.h>

enum {
    TILE = 8,
    TRANSPOSED_ROWS = 64 /* so that each destination row gets a whole cache line at a time */
};

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "tiles are transposed inside words");

static image strip_shape(int stored_width, int channels, int orientation)
{
    image strip = {.width = stored_width, .channels = channels};
    /* An odd number of cache lines keeps a column's rows out of each other's cache sets. */
    strip.stride = (ptrdiff_t)(round_up((size_t)stored_width * channels, CACHE_LINE) | CACHE_LINE);
    if (orientation == 2 || orientation == 3) strip.height = 1;
    if (orientation_transposes(orientation)) strip.height = TRANSPOSED_ROWS;
    return strip;
}

size_t row_sink_bytes(int stored_width, int channels, int orientation)
{
    const image strip = strip_shape(stored_width, channels, orientation);
    return (size_t)strip.stride * strip.height;
}

bool row_sink_open(row_sink *sink, const image *out, int orientation)
{
    const bool from_right = orientation % 4 >= 2;
    const bool from_bottom = (orientation - 1) % 4 >= 2;
    const ptrdiff_t across = from_right ? -out->channels : out->channels;
    const ptrdiff_t down = from_bottom ? -out->stride : out->stride;
    const bool transposes = orientation_transposes(orientation);
    *sink = (row_sink){
        .width = transposes ? out->height : out->width,
        .height = transposes ? out->width : out->height,
        .channels = out->channels,
        .origin = image_row(out, from_bottom ? out->height - 1 : 0) +
                  (from_right ? (out->width - 1) * out->channels : 0),
        .step_x = transposes ? down : across,
        .step_y = transposes ? across : down,
        .transposes = transposes,
    };
    sink->strip = strip_shape(sink->width, sink->channels, orientation);
    if (sink->strip.height == 0) return true;
    sink->strip.pixels = malloc(row_sink_bytes(sink->width, sink->channels, orientation));
    return sink->strip.pixels != NULL;
}

void row_sink_close(row_sink *sink)
{
    free(sink->strip.pixels);
    sink->strip.pixels = NULL;
}

uint8_t *row_sink_row(const row_sink *sink, int y)
{
    if (sink->strip.pixels) return image_row(&sink->strip, y % sink->strip.height);
    return sink->origin + y * sink->step_y;
}

/* Places any part of the strip, pixel by pixel. `to` is where its pixel (0, 0) goes. */
static void place_pixels(const row_sink *sink, uint8_t *to, rect part)
{
    const row_sink at = *sink; /* a copy, which the byte stores cannot alias */
    for (ptrdiff_t x = part.left; x < part.right; x++) {
        for (int y = part.top; y < part.bottom; y++) {
            const uint8_t *pixel = image_row(&at.strip, y) + x * at.channels;
            uint8_t *place = to + x * at.step_x + y * at.step_y;
            if (at.channels == 1)
                *place = *pixel;
            else if (at.channels == 3)
                memcpy(place, pixel, 3);
            else
                memcpy(place, pixel, (size_t)at.channels);
        }
    }
}

/* Exchanges the off-diagonal squares of `side` pixels in each square of twice that side. */
static inline void exchange_squares(uint64_t rows[TILE], int side, uint64_t left_squares)
{
#pragma GCC unroll 8
    for (int y = 0; y < TILE; y++) {
        if (y & side) continue;
        const uint64_t change = (rows[y] >> 8 * side ^ rows[y + side]) & left_squares;
        rows[y] ^= change << 8 * side;
        rows[y + side] ^= change;
    }
}

static void transpose_tile(const uint8_t *from, ptrdiff_t from_step, uint8_t *to, ptrdiff_t to_step)
{
    uint64_t rows[TILE];
#pragma GCC unroll 8
    for (int y = 0; y < TILE; y++)
        memcpy(&rows[y], from + y * from_step, TILE);
    exchange_squares(rows, 4, 0x00000000FFFFFFFF);
    exchange_squares(rows, 2, 0x0000FFFF0000FFFF);
    exchange_squares(rows, 1, 0x00FF00FF00FF00FF);
#pragma GCC unroll 8
    for (int y = 0; y < TILE; y++)
        memcpy(to + y * to_step, &rows[y], TILE);
}

/* These two place the grey strip's whole tiles or words, and return the part that they covered. */
static rect place_transposed(const row_sink *sink, uint8_t *to, int rows)
{
    const rect part = {0, 0, sink->width / TILE * TILE, rows / TILE * TILE};
    const int leftmost = sink->step_y < 0 ? TILE - 1 : 0;
    for (int x = 0; x < part.right; x += TILE)
        for (int y = leftmost; y < part.bottom; y += TILE)
            transpose_tile(image_row(&sink->strip, y) + x, sink->strip.stride * sink->step_y,
                           to + x * sink->step_x + y * sink->step_y, sink->step_x);
    return part;
}

static rect place_mirrored(const row_sink *sink, uint8_t *to)
{
    const rect part = {0, 0, sink->width / TILE * TILE, 1};
    const uint8_t *row = sink->strip.pixels;
    for (int x = 0; x < part.right; x += TILE) {
        uint64_t word;
        memcpy(&word, row + x, TILE);
        word = __builtin_bswap64(word);
        memcpy(to - x - (TILE - 1), &word, TILE);
    }
    return part;
}

void row_sink_commit(const row_sink *sink, int y)
{
    if (!sink->strip.pixels) return;
    const int rows = y % sink->strip.height + 1;
    if (rows < sink->strip.height && y + 1 < sink->height) return;

    uint8_t *to = sink->origin + (y + 1 - rows) * sink->step_y;
    rect done = {0};
    if (sink->channels == 1)
        done = sink->transposes ? place_transposed(sink, to, rows) : place_mirrored(sink, to);
    place_pixels(sink, to, (rect){done.right, 0, sink->width, rows});
    if (done.bottom < rows) place_pixels(sink, to, (rect){0, done.bottom, done.right, rows});
}

void row_sink_put_mask(const row_sink *sink, int y, const uint8_t *row, int pixel_bytes,
                       int colour_bytes)
{
    uint8_t *to = row_sink_row(sink, y);
    const size_t width = (size_t)sink->width;
    if (sink->survey) mask_survey_row(sink->survey, row, sink->width, pixel_bytes, colour_bytes);
    if (pixel_bytes == 1)
        memcpy(to, row, width);
    else
        for (size_t x = 0; x < width; x++)
            to[x] = colour_bits(row + x * pixel_bytes, colour_bytes);
    row_sink_commit(sink, y);
}

void row_sink_put(const row_sink *sink, int y, const uint8_t *row, int row_channels)
{
    if (sink->as_mask) {
        row_sink_put_mask(sink, y, row, row_channels, row_channels);
        return;
    }
    uint8_t *to = row_sink_row(sink, y);
    const size_t width = (size_t)sink->width;
    if (row_channels == sink->channels) {
        memcpy(to, row, width * row_channels);
    } else if (row_channels == 1) {
        for (size_t x = 0; x < width; x++)
            memset(to + 3 * x, row[x], 3);
    } else {
        for (size_t x = 0; x < width; x++)
            to[x] = (uint8_t)grey_of((rgb){row[3 * x], row[3 * x + 1], row[3 * x + 2]});
    }
    row_sink_commit(sink, y);
}
