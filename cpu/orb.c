/* ORB at one corner: its Harris tensor, the moments that give its intensity centroid, and its
 * descriptor. Only the patch that a descriptor reads is blurred. */
#include "cpu/orb.h"

const struct orb_pattern orb_pattern = {
    {
#define PAIR(px, py, qx, qy) px,
#include "core/orb_pairs.inc"
#undef PAIR
    },
    {
#define PAIR(px, py, qx, qy) py,
#include "core/orb_pairs.inc"
#undef PAIR
    },
    {
#define PAIR(px, py, qx, qy) qx,
#include "core/orb_pairs.inc"
#undef PAIR
    },
    {
#define PAIR(px, py, qx, qy) qy,
#include "core/orb_pairs.inc"
#undef PAIR
    },
};

tensor orb_tensor_c(const uint8_t *centre, ptrdiff_t stride)
{
    const int radius = ORB_HARRIS_BLOCK / 2;
    tensor sums = {0, 0, 0};
    for (int y = -radius; y <= radius; y++) {
        const uint8_t *row = centre + y * stride;
        for (int x = -radius; x <= radius; x++) {
            const gradient slope = sobel(row - stride, row, row + stride, x - 1, x, x + 1);
            sums =
                tensor_sum(sums, (tensor){slope.x * slope.x, slope.x * slope.y, slope.y * slope.y});
        }
    }
    return sums;
}

moments orb_moments_c(const uint8_t *centre, ptrdiff_t stride)
{
    moments sums = {0, 0};
    for (int v = -ORB_DISC_RADIUS; v <= ORB_DISC_RADIUS; v++) {
        const int extent = orb_disc_extent(max_int(v, -v));
        for (int u = -extent; u <= extent; u++) {
            sums.x += u * centre[v * stride + u];
            sums.y += v * centre[v * stride + u];
        }
    }
    return sums;
}

/* Blurs across every row, and stores the result by column, as orb_blur_down() reads it. */
static void blur_across(const uint8_t *corner, ptrdiff_t stride, float (*columns)[ORB_SOURCE_SIDE])
{
    for (int y = 0; y < ORB_SOURCE_SIDE; y++) {
        float row[ORB_SOURCE_SIDE];
        for (int x = 0; x < ORB_SOURCE_SIDE; x++)
            row[x] = corner[y * stride + x];
        for (int x = 0; x < ORB_PATCH_SIDE; x++)
            columns[x][y] = orb_blur_across(&row[x]);
    }
}

static float blurred_sample(float (*columns)[ORB_SOURCE_SIDE], steering turn, int u, int v)
{
    return rintf(orb_blur_down(&columns[ORB_SAMPLE_RADIUS + steered_x(turn, u, v)]
                                       [ORB_SAMPLE_RADIUS + steered_y(turn, u, v)]));
}

void orb_describe_c(const uint8_t *centre, ptrdiff_t stride, steering turn, uint8_t *out)
{
    float columns[ORB_PATCH_SIDE][ORB_SOURCE_SIDE];
    blur_across(centre - ORB_SOURCE_SIDE / 2 * (stride + 1), stride, columns);
    memset(out, 0, ORB_BYTES);
    for (int i = 0; i < ORB_PAIRS; i++) {
        const bool less =
            blurred_sample(columns, turn, (int)orb_pattern.px[i], (int)orb_pattern.py[i]) <
            blurred_sample(columns, turn, (int)orb_pattern.qx[i], (int)orb_pattern.qy[i]);
        out[i / 8] |= (uint8_t)(less << i % 8);
    }
}
