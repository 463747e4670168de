/* Lucas-Kanade alignment of a translation, on patches scaled to zero mean and unit length.
 * Steps use the mean of both patches' gradients, which also converges when one is blurred. */
#include "fitting/patch_align.h"

enum {
    RADIUS = 7, /* the outermost ring only serves the gradients */
    SIDE = 2 * RADIUS + 1,
    MAX_TAPS = 4,
    MAX_STEPS = 10
};

/* Lengths are in samples, each one pixel of the view that shows the scene smaller. */
static const double MAX_TRAVEL = 5, SETTLED_STEP = 0.02;
static const double MIN_CORRELATION = 0.7;
/* Determinant over squared trace of the structure tensor: 1/4 for a blob, 0 for an edge. */
static const double MIN_ROUNDNESS = 0.02;

typedef struct patch {
    float at[SIDE][SIDE];
} patch;

/* A lattice of samples in one picture. Each averages taps x taps readings, against aliasing. */
typedef struct sampler {
    const image *picture;
    int upsample, taps;
    local_warp axes; /* from one sample to the next, in the corners' frame */
} sampler;

static vec2 moved(vec2 from, local_warp axes, double right, double down)
{
    return (vec2){from.x + right * axes.right.x + down * axes.down.x,
                  from.y + right * axes.right.y + down * axes.down.y};
}

static local_warp scaled(local_warp warp, double factor)
{
    return (local_warp){{warp.right.x * factor, warp.right.y * factor},
                        {warp.down.x * factor, warp.down.y * factor}};
}

static double magnification(local_warp warp)
{
    return sqrt(fabs(warp.right.x * warp.down.y - warp.right.y * warp.down.x));
}

static sampler sampler_for(const image *picture, int upsample, local_warp axes)
{
    return (sampler){picture, upsample, (int)fmin(magnification(axes) + 0.5, MAX_TAPS), axes};
}

static bool lattice_is_inside(const image *picture, vec2 centre, local_warp axes)
{
    const double extent_x = (RADIUS + 0.5) * (fabs(axes.right.x) + fabs(axes.down.x));
    const double extent_y = (RADIUS + 0.5) * (fabs(axes.right.y) + fabs(axes.down.y));
    return centre.x >= extent_x && centre.x + extent_x < picture->width - 1 &&
           centre.y >= extent_y && centre.y + extent_y < picture->height - 1;
}

static float bilinear(const image *picture, vec2 at)
{
    const int x = (int)at.x, y = (int)at.y;
    const float across = (float)(at.x - x), down = (float)(at.y - y);
    const uint8_t *top = image_row(picture, y) + x, *below = top + picture->stride;
    const float upper = (float)top[0] + across * (float)(top[1] - top[0]);
    const float lower = (float)below[0] + across * (float)(below[1] - below[0]);
    return upper + down * (lower - upper);
}

static void add_readings(const image *picture, vec2 centre, local_warp axes, patch *out)
{
    for (int y = 0; y < SIDE; y++) {
        vec2 at = moved(centre, axes, -RADIUS, y - RADIUS);
        for (int x = 0; x < SIDE; x++) {
            out->at[y][x] += bilinear(picture, at);
            at = (vec2){at.x + axes.right.x, at.y + axes.right.y};
        }
    }
}

static bool normalise_contrast(patch *values)
{
    double sum = 0, squares = 0;
    for (int y = 1; y < SIDE - 1; y++) {
        for (int x = 1; x < SIDE - 1; x++) {
            const double value = values->at[y][x];
            sum += value;
            squares += value * value;
        }
    }
    const double mean = sum / ((SIDE - 2) * (SIDE - 2)), spread = squares - sum * mean;
    if (spread < 1) return false;
    const float offset = (float)mean, gain = (float)(1 / sqrt(spread));
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++)
            values->at[y][x] = (values->at[y][x] - offset) * gain;
    return true;
}

/* False if the patch is flat or leaves the picture. */
static bool read_patch(const sampler *source, vec2 position, patch *out)
{
    const vec2 centre = {(position.x + 0.5) * source->upsample - 0.5,
                         (position.y + 0.5) * source->upsample - 0.5};
    const local_warp axes = scaled(source->axes, source->upsample);
    if (!lattice_is_inside(source->picture, centre, axes)) return false;
    *out = (patch){0};
    for (int j = 0; j < source->taps; j++) {
        for (int i = 0; i < source->taps; i++) {
            const vec2 tap =
                moved(centre, axes, (i + 0.5) / source->taps - 0.5, (j + 0.5) / source->taps - 0.5);
            add_readings(source->picture, tap, axes, out);
        }
    }
    return normalise_contrast(out);
}

/* The Gauss-Newton move, in samples, that brings `seen` onto `wanted`. False along an edge. */
static bool next_step(const patch *wanted, const patch *seen, vec2 *step, double *correlation)
{
    float xx = 0, xy = 0, yy = 0, pull_x = 0, pull_y = 0, product = 0;
    for (int y = 1; y < SIDE - 1; y++) {
        for (int x = 1; x < SIDE - 1; x++) {
            const float slope_x = 0.25F * (wanted->at[y][x + 1] - wanted->at[y][x - 1] +
                                           seen->at[y][x + 1] - seen->at[y][x - 1]);
            const float slope_y = 0.25F * (wanted->at[y + 1][x] - wanted->at[y - 1][x] +
                                           seen->at[y + 1][x] - seen->at[y - 1][x]);
            const float difference = wanted->at[y][x] - seen->at[y][x];
            xx += slope_x * slope_x;
            xy += slope_x * slope_y;
            yy += slope_y * slope_y;
            pull_x += slope_x * difference;
            pull_y += slope_y * difference;
            product += wanted->at[y][x] * seen->at[y][x];
        }
    }
    const double determinant = xx * yy - xy * xy;
    if (!(determinant > MIN_ROUNDNESS * (xx + yy) * (xx + yy))) return false;
    *step = (vec2){(yy * pull_x - xy * pull_y) / determinant,
                   (xx * pull_y - xy * pull_x) / determinant};
    *correlation = product;
    return true;
}

bool patch_align(const matched_views *views, local_warp warp, point_pair *pair)
{
    const double zoom = magnification(warp);
    if (!(zoom > 0.01 && zoom < 100)) return false;
    const double spacing = fmax(1, 1 / zoom);
    const local_warp upright = {{spacing, 0}, {0, spacing}};
    const sampler in_a = sampler_for(&views->picture_a, views->upsample, upright);
    const sampler in_b = sampler_for(&views->picture_b, views->upsample, scaled(warp, spacing));

    patch wanted, seen;
    if (!read_patch(&in_a, pair->a, &wanted)) return false;
    const vec2 origin = {0, 0};
    vec2 travel = origin, step;
    double correlation;
    for (int i = 0; i < MAX_STEPS; i++) {
        if (!read_patch(&in_b, moved(pair->b, in_b.axes, travel.x, travel.y), &seen)) return false;
        if (!next_step(&wanted, &seen, &step, &correlation)) return false;
        travel = (vec2){travel.x + step.x, travel.y + step.y};
        if (squared_distance(origin, travel) > MAX_TRAVEL * MAX_TRAVEL) return false;
        if (squared_distance(origin, step) < SETTLED_STEP * SETTLED_STEP) break;
    }
    if (correlation < MIN_CORRELATION) return false;
    pair->b = moved(pair->b, in_b.axes, travel.x, travel.y);
    return true;
}
