#include "engine/draw.h"

enum {
    MARK_RADIUS = 5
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
