#include "engine/draw.h"

enum {
    MARK_RADIUS = 5,
    PIXELS_FOR_EACH_STROKE = 1500 /* of a picture's longer side, for each pixel of a line's width */
};

typedef struct ring {
    int least, most; /* squared distances from the corner */
    uint8_t grey, colour[3];
} ring;

static void draw_ring(const image *picture, int centre_x, int centre_y, const ring *style)
{
    const rect whole = rect_inside_border(picture->width, picture->height, 0);
    const uint8_t *ink = picture->channels == 1 ? &style->grey : style->colour;
    for (int down = -MARK_RADIUS; down <= MARK_RADIUS; down++) {
        for (int across = -MARK_RADIUS; across <= MARK_RADIUS; across++) {
            const int distance = across * across + down * down;
            const int x = centre_x + across;
            const int y = centre_y + down;
            if (distance < style->least || distance > style->most || !rect_holds(&whole, x, y))
                continue;
            memcpy(image_row(picture, y) + (ptrdiff_t)x * picture->channels, ink,
                   (size_t)picture->channels);
        }
    }
}

static int picture_coordinate(float coordinate, int upsample)
{
    return (int)lrint(((double)coordinate + 0.5) * upsample - 0.5);
}

void draw_corners(const image *picture, const features *found, int upsample)
{
    /* All edges go first, so that none cuts a neighbour's ring. */
    static const ring layers[] = {{16, 26, 0, {0, 0, 0}}, {8, 13, 255, {0, 255, 0}}};
    for (size_t layer = 0; layer < ARRAY_LEN(layers); layer++)
        for (int i = 0; i < found->count; i++)
            draw_ring(picture, picture_coordinate(found->corners[i].x, upsample),
                      picture_coordinate(found->corners[i].y, upsample), &layers[layer]);
}

colour scale_colour(float share)
{
    static const colour stops[] = {{{50, 40, 170}},  {{40, 130, 255}}, {{20, 220, 200}},
                                   {{130, 250, 70}}, {{250, 210, 40}}, {{250, 110, 20}},
                                   {{190, 20, 10}}};
    const int last = (int)ARRAY_LEN(stops) - 1;
    const float place = (share > 0 ? (share < 1 ? share : 1) : 0) * (float)last;
    const int below = min_int((int)place, last - 1);
    const float weight = place - (float)below;
    colour mixed;
    for (int i = 0; i < 3; i++)
        mixed.rgb[i] = (uint8_t)((1 - weight) * (float)stops[below].rgb[i] +
                                 weight * (float)stops[below + 1].rgb[i] + 0.5F);
    return mixed;
}

static float stroke_of(const image *picture)
{
    return fmaxf(1, (float)max_int(picture->width, picture->height) / PIXELS_FOR_EACH_STROKE);
}

static bool is_inside(const image *picture, const float point[2])
{
    return point[0] >= -1 && point[0] <= (float)picture->width && point[1] >= -1 &&
           point[1] <= (float)picture->height;
}

static void blend(const image *picture, int x, int y, colour ink, float cover)
{
    const rect whole = rect_inside_border(picture->width, picture->height, 0);
    if (cover <= 0 || !rect_holds(&whole, x, y)) return;
    cover = fminf(cover, 1);
    uint8_t *pixel = image_row(picture, y) + 3 * (ptrdiff_t)x;
    for (int i = 0; i < 3; i++)
        pixel[i] = (uint8_t)((1 - cover) * (float)pixel[i] + cover * (float)ink.rgb[i] + 0.5F);
}

static void draw_disc(const image *picture, const float centre[2], float radius, colour ink)
{
    const int reach = (int)radius + 2;
    for (int y = (int)centre[1] - reach; y <= (int)centre[1] + reach; y++) {
        for (int x = (int)centre[0] - reach; x <= (int)centre[0] + reach; x++) {
            const float across = (float)x - centre[0], down = (float)y - centre[1];
            blend(picture, x, y, ink, radius + 0.5F - sqrtf(across * across + down * down));
        }
    }
}

void draw_dot(const image *picture, const float centre[2], colour ink)
{
    if (!is_inside(picture, centre)) return;
    const float stroke = stroke_of(picture);
    draw_disc(picture, centre, 3 * stroke, (colour){{0, 0, 0}});
    draw_disc(picture, centre, 2.2F * stroke, ink);
}

/* It steps along the longer axis, and covers the pixels across by how near they are. */
void draw_line(const image *picture, const float from[2], const float to[2], colour ink)
{
    if (!is_inside(picture, from) || !is_inside(picture, to)) return;
    const int along = fabsf(to[1] - from[1]) > fabsf(to[0] - from[0]);
    const float length = to[along] - from[along];
    if (fabsf(length) < 1) return;
    const float slope = (to[!along] - from[!along]) / length;
    const float half = stroke_of(picture) * sqrtf(1 + slope * slope) / 2;
    const int end = (int)floorf(fmaxf(from[along], to[along]));
    int at[2];
    for (at[along] = (int)ceilf(fminf(from[along], to[along])); at[along] <= end; at[along]++) {
        const float middle = from[!along] + slope * ((float)at[along] - from[along]);
        for (at[!along] = (int)(middle - half); at[!along] <= (int)(middle + half) + 1;
             at[!along]++)
            blend(picture, at[0], at[1], ink, half + 0.5F - fabsf((float)at[!along] - middle));
    }
}
