/* Newton's method with each model's own derivatives, and a fixed number of steps, so that a group
 * of points goes through the processor side by side. What does not settle is left to the search. */
#include "camera/lens_inverse.h"

enum {
    NEWTON_STEPS = 6,
    ANGLE_HALVINGS = 4
};

static const double SETTLED = 1e-16; /* the square of a last step */

/* On the plane z = 1. */
typedef struct group {
    double seen_x[LENS_GROUP], seen_y[LENS_GROUP];
    double x[LENS_GROUP], y[LENS_GROUP];
    double last_step[LENS_GROUP]; /* squared */
} group;

static void step_radial_tangential(const lens_model *lens, group *restrict points)
{
    const double *k = lens->terms;
    for (int i = 0; i < LENS_GROUP; i++) {
        const double x = points->x[i];
        const double y = points->y[i];
        const double q = x * x + y * y;
        const double shrink = 1 / (1 + ((k[7] * q + k[6]) * q + k[5]) * q);
        const double gain = (1 + ((k[4] * q + k[1]) * q + k[0]) * q) * shrink;
        const double slope =
            2 * shrink *
            ((3 * k[4] * q + 2 * k[1]) * q + k[0] - gain * ((3 * k[7] * q + 2 * k[6]) * q + k[5]));
        const double scale = gain + 2 * k[2] * y + 2 * k[3] * x;
        const double miss_x = x * scale + k[3] * q - points->seen_x[i];
        const double miss_y = y * scale + k[2] * q - points->seen_y[i];
        const double xx = scale + x * (slope * x + 4 * k[3]);
        const double yy = scale + y * (slope * y + 4 * k[2]);
        const double xy = slope * x * y + 2 * k[2] * x + 2 * k[3] * y;
        const double per_area = 1 / (xx * yy - xy * xy);
        const double step_x = (yy * miss_x - xy * miss_y) * per_area;
        const double step_y = (xx * miss_y - xy * miss_x) * per_area;
        points->x[i] = x - step_x;
        points->y[i] = y - step_y;
        points->last_step[i] = step_x * step_x + step_y * step_y;
    }
}

/* Of an angle up to a right one. libm's differs between machines in the last bit. */
static double portable_tan(double angle)
{
    static const double series[] = {1382.0 / 155925, 62.0 / 2835, 17.0 / 315, 2.0 / 15, 1.0 / 3, 1};
    const double small = angle / (1 << ANGLE_HALVINGS);
    double rise = 0;
    for (size_t i = 0; i < ARRAY_LEN(series); i++)
        rise = rise * (small * small) + series[i];
    rise *= small;
    double run = 1;
    for (int i = 0; i < ANGLE_HALVINGS; i++) {
        const double doubled = 2 * rise * run;
        run = run * run - rise * rise;
        rise = doubled;
    }
    return rise / run;
}

static void solve_fisheye(const lens_model *lens, group *restrict points)
{
    const double *k = lens->terms;
    double seen[LENS_GROUP];
    double angles[LENS_GROUP];
    for (int i = 0; i < LENS_GROUP; i++)
        angles[i] = seen[i] = sqrt(points->x[i] * points->x[i] + points->y[i] * points->y[i]);
    for (int round = 0; round < NEWTON_STEPS; round++)
        for (int i = 0; i < LENS_GROUP; i++) {
            const double z = angles[i] * angles[i];
            const double bent = angles[i] * (1 + (((k[3] * z + k[2]) * z + k[1]) * z + k[0]) * z);
            const double step =
                (bent - seen[i]) /
                (1 + (((9 * k[3] * z + 7 * k[2]) * z + 5 * k[1]) * z + 3 * k[0]) * z);
            angles[i] -= step;
            points->last_step[i] = step * step;
        }
    for (int i = 0; i < LENS_GROUP; i++) {
        const bool is_ahead = angles[i] > 0 && angles[i] < M_PI_2;
        const double gain = is_ahead ? portable_tan(angles[i]) / seen[i] : NAN;
        points->x[i] *= gain;
        points->y[i] *= gain;
    }
}

void lens_unproject_group(const lens_model *lens, double valid_radius, vec2 pixels[LENS_GROUP])
{
    group points;
    for (int i = 0; i < LENS_GROUP; i++) {
        const vec2 seen = pinhole_plane(&lens->sensor, pixels[i]);
        points.x[i] = points.seen_x[i] = seen.x;
        points.y[i] = points.seen_y[i] = seen.y;
        points.last_step[i] = INFINITY;
    }
    if (lens->kind == LENS_FISHEYE) solve_fisheye(lens, &points);
    for (int round = 0; lens->kind == LENS_RADIAL_TANGENTIAL && round < NEWTON_STEPS; round++)
        step_radial_tangential(lens, &points);
    for (int i = 0; i < LENS_GROUP; i++) {
        const vec2 found = {points.x[i], points.y[i]};
        if (points.last_step[i] < SETTLED &&
            found.x * found.x + found.y * found.y < valid_radius * valid_radius)
            pixels[i] = found;
        else if (!isnan(pixels[i].x))
            pixels[i] = lens_unproject(lens, valid_radius, pixels[i]);
    }
}
