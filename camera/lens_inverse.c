/* Newton's method with each model's own derivatives, and a fixed number of steps, so that a group
 * of points goes through the processor side by side. What does not settle is left to the search. */
#include "camera/lens_inverse.h"

#include "camera/lens_math.h"

enum {
    NEWTON_STEPS = 6,
    ANGLE_HALVINGS = 4
};

static const double SETTLED = 1e-16; /* the square of a last step */

/* The points that the terms apply to. */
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
        const lens_slopes at = radial_tangential_slopes(k, x, y);
        const double miss_x = x * at.scale + k[3] * q - points->seen_x[i];
        const double miss_y = y * at.scale + k[2] * q - points->seen_y[i];
        const double per_area = 1 / (at.xx * at.yy - at.xy * at.xy);
        const double step_x = (at.yy * miss_x - at.xy * miss_y) * per_area;
        const double step_y = (at.xx * miss_y - at.xy * miss_x) * per_area;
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

void lens_unproject_group(const bounded_lens *lens, const vec2 pixels[LENS_GROUP],
                          vec3 rays[LENS_GROUP])
{
    const lens_model *model = &lens->model;
    group points;
    for (int i = 0; i < LENS_GROUP; i++) {
        const vec2 seen = pinhole_plane(&model->sensor, pixels[i]);
        points.x[i] = points.seen_x[i] = seen.x;
        points.y[i] = points.seen_y[i] = seen.y;
        points.last_step[i] = INFINITY;
    }
    if (model->kind == LENS_FISHEYE) solve_fisheye(model, &points);
    for (int round = 0; model->kind != LENS_FISHEYE && round < NEWTON_STEPS; round++)
        step_radial_tangential(model, &points);
    for (int i = 0; i < LENS_GROUP; i++) {
        const bool is_settled = points.last_step[i] < SETTLED;
        rays[i] = lens_ray_of(lens, (vec2){is_settled ? points.x[i] : NAN, points.y[i]});
        if (isnan(rays[i].x) && !isnan(pixels[i].x)) rays[i] = lens_unproject(lens, pixels[i]);
    }
}
