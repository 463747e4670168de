#include "tests/support/pictures.h"

#include "tests/support/random.h"

enum {
    PIXELS_FOR_EACH_SHAPE = 250,
    LARGEST_SHAPE = 24
};

const char *picture_kind_name(picture_kind kind)
{
    static const char *const names[PICTURE_KIND_COUNT] = {
        "scene", "noise", "extremes", "faint", "flat", "ramp", "checkerboard", "tiles"};
    return names[kind];
}

typedef struct pattern {
    picture_kind kind;
    uint64_t seed;
    int period, dark, light;
} pattern;

static int noise_at(uint64_t seed, int x, int y, int channel)
{
    rng random = {seed ^ ((uint64_t)y << 34 | (uint64_t)x << 2 | (uint64_t)channel)};
    return (int)(rng_next(&random) & 255);
}

static int pattern_at(const pattern *look, int x, int y, int channel)
{
    switch (look->kind) {
    case PICTURE_NOISE:
        return noise_at(look->seed, x, y, channel);
    case PICTURE_EXTREMES:
        return noise_at(look->seed, x / 2, y / 2, channel) & 1 ? 255 : 0;
    case PICTURE_FAINT:
        return look->dark + noise_at(look->seed, x, y, channel) % 3;
    case PICTURE_RAMP:
        return (x * look->period + y * (channel + 1)) & 255;
    case PICTURE_CHECKERBOARD:
        return (x / look->period + y / look->period + channel) % 2 ? look->light : look->dark;
    case PICTURE_TILES:
        return noise_at(look->seed, x % (look->period + 4), y % (look->period + 3), channel);
    default:
        return channel == 1 ? look->dark : look->light;
    }
}

/* A slanted rectangle or ellipse. */
static void paint_shape(const image *canvas, rng *random)
{
    const int centre_x = rng_between(random, 0, canvas->width - 1);
    const int centre_y = rng_between(random, 0, canvas->height - 1);
    const int a = rng_between(random, 2, LARGEST_SHAPE);
    const int b = rng_between(random, 2, LARGEST_SHAPE);
    const int slant = rng_between(random, -8, 8);
    const uint64_t colour = rng_next(random);
    const bool round = colour >> 62 == 0;
    const int bound = 2 * LARGEST_SHAPE;
    const rect area = rect_intersection(
        (rect){centre_x - bound, centre_y - bound, centre_x + bound, centre_y + bound},
        rect_inside_border(canvas->width, canvas->height, 0));
    for (int y = area.top; y < area.bottom; y++)
        for (int x = area.left; x < area.right; x++) {
            const int u = (8 * (x - centre_x) + slant * (y - centre_y)) * 16 / a;
            const int v = (8 * (y - centre_y) - slant * (x - centre_x)) * 16 / b;
            if ((round ? u * u + v * v : max_int(u * u, v * v)) > 128 * 128) continue;
            for (int channel = 0; channel < canvas->channels; channel++)
                image_row(canvas, y)[x * canvas->channels + channel] =
                    (uint8_t)(colour >> 8 * channel);
        }
}

/* Softens each pixel with the ones to its right and below, and adds grain. */
static void soften(const image *canvas, uint64_t seed)
{
    const int length = canvas->width * canvas->channels;
    for (int y = 0; y < canvas->height; y++) {
        uint8_t *row = image_row(canvas, y);
        const uint8_t *below = image_row(canvas, min_int(y + 1, canvas->height - 1));
        for (int i = 0; i < length; i++) {
            const int next = i + canvas->channels < length ? i + canvas->channels : i;
            const int mean = (row[i] + row[next] + below[i] + below[next]) / 4;
            row[i] = (uint8_t)clamp_int(mean + noise_at(seed, i, y, 0) % 9 - 4, 0, 255);
        }
    }
}

void picture_paint(const image *canvas, picture_kind kind, uint64_t seed)
{
    rng random = {seed};
    pattern look = {.kind = kind, .seed = rng_next(&random)};
    look.period = rng_between(&random, 1, 9);
    look.dark = max_int(rng_between(&random, -100, 100), 0);
    look.light = min_int(rng_between(&random, 155, 355), 255);
    for (int y = 0; y < canvas->height; y++)
        for (int x = 0; x < canvas->width; x++)
            for (int channel = 0; channel < canvas->channels; channel++)
                image_row(canvas, y)[x * canvas->channels + channel] =
                    (uint8_t)pattern_at(&look, x, y, channel);
    if (kind != PICTURE_SCENE) return;
    for (size_t i = 0; i <= image_area(canvas) / PIXELS_FOR_EACH_SHAPE; i++)
        paint_shape(canvas, &random);
    soften(canvas, look.seed);
}
