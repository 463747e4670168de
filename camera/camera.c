#include "camera/camera.h"

#include "camera/lens_math.h"
#include "camera/warp_inverse.h"

enum {
    RADIUS_STEPS = 4096,
    /* A fitted rational model often has a pole beside a zero, which spoils only a thin ring. The
     * ring is where the model falls, for at most this many steps, or rises this steeply. */
    MAX_RING_STEPS = 64,
    MAX_RATIONAL_STRETCH = 3
};

/* libm's atan differs between machines in the last bit, and so would the maps. Three halvings of
 * the angle bring the Taylor series within 1e-15. */
static double portable_atan(double tangent)
{
    static const double series[] = {1.0 / 21, -1.0 / 19, 1.0 / 17, -1.0 / 15, 1.0 / 13, -1.0 / 11,
                                    1.0 / 9,  -1.0 / 7,  1.0 / 5,  -1.0 / 3,  1.0};
    double w = tangent;
    for (int halving = 0; halving < 3; halving++)
        w = w / (1 + sqrt(1 + w * w));
    double sum = 0;
    for (size_t i = 0; i < ARRAY_LEN(series); i++)
        sum = sum * (w * w) + series[i];
    return sum * w * 8;
}

/* The factor by which the lens scales a point whose squared radius is `q`. */
static double radial_gain(const lens_model *lens, double q)
{
    const double *k = lens->terms;
    if (lens->kind != LENS_FISHEYE) {
        return (1 + ((k[4] * q + k[1]) * q + k[0]) * q) / (1 + ((k[7] * q + k[6]) * q + k[5]) * q);
    }
    if (q == 0) return 1;
    const double radius = sqrt(q);
    const double angle = portable_atan(radius);
    const double z = angle * angle;
    return angle * (1 + (((k[3] * z + k[2]) * z + k[1]) * z + k[0]) * z) / radius;
}

static vec2 distort(const lens_model *lens, vec2 plane)
{
    const double x = plane.x;
    const double y = plane.y;
    const double q = x * x + y * y;
    const double gain = radial_gain(lens, q);
    if (lens->kind == LENS_FISHEYE) return (vec2){x * gain, y * gain};
    const double p1 = lens->terms[2];
    const double p2 = lens->terms[3];
    const double m = 2 * x * y;
    return (vec2){x * gain + p1 * m + p2 * (q + 2 * x * x),
                  y * gain + p1 * (q + 2 * y * y) + p2 * m};
}

static bool is_rational(const lens_model *lens)
{
    return lens->terms[5] != 0 || lens->terms[6] != 0 || lens->terms[7] != 0;
}

static bool is_beside_pole(const lens_model *lens, double radial_slope, double gain)
{
    return radial_slope > MAX_RATIONAL_STRETCH * gain && is_rational(lens);
}

bounded_lens lens_with_bounds(const lens_model *model)
{
    const double *k = model->terms;
    /* The tangential terms change no slope by more than this times the radius. */
    const double tangential = model->kind == LENS_FISHEYE ? 0 : 6 * (fabs(k[2]) + fabs(k[3]));
    int falls_left = is_rational(model) ? MAX_RING_STEPS : 0;
    bounded_lens lens = {.model = *model};
    bool is_safe = true;
    double inner = 0;
    double inner_on_sensor = 0;
    for (int i = 1; i < RADIUS_STEPS; i++) {
        const double radius = (double)i / (RADIUS_STEPS - i); /* nearly even steps of angle */
        const double gain = radial_gain(model, radius * radius);
        const double slope = (radius * gain - inner_on_sensor) / (radius - inner);
        if (slope > 0 && gain > 0)
            lens.valid_radius = radius;
        else if (falls_left-- == 0)
            return lens;
        is_safe = is_safe && slope > tangential * radius && gain > tangential * radius &&
                  !is_beside_pole(model, slope, gain);
        if (is_safe) lens.safe_radius = inner;
        inner = radius;
        inner_on_sensor = radius * gain;
    }
    lens.valid_radius = INFINITY;
    return lens;
}

/* Radial-tangential terms have a symmetric Jacobian, and fold where it is not positive definite. */
static bool folds_at(const lens_model *lens, vec2 point)
{
    const lens_slopes at = radial_tangential_slopes(lens->terms, point.x, point.y);
    return !(at.xx > 0 && at.xx * at.yy > at.xy * at.xy) ||
           is_beside_pole(lens, at.radial, at.gain);
}

static inline bool holds_at(const bounded_lens *lens, vec2 point)
{
    const double q = point.x * point.x + point.y * point.y;
    if (q <= lens->safe_radius * lens->safe_radius) return true;
    return q <= lens->valid_radius * lens->valid_radius &&
           (lens->model.kind == LENS_FISHEYE || !folds_at(&lens->model, point));
}

static inline vec2 pixel_of(const lens_model *lens, vec2 point)
{
    return pinhole_pixel(&lens->sensor, distort(lens, point));
}

source_pixel lens_project(const bounded_lens *lens, vec3 ray)
{
    const lens_model *model = &lens->model;
    const vec2 point = is_unified(model) ? unified_point(model, ray) : ray_on_plane(ray);
    return (source_pixel){pixel_of(model, point), !holds_at(lens, point)};
}

/* Past the last step of the radius, a ray is as good as 90 degrees off the axis. */
static bool is_invertible_at(const bounded_lens *lens, vec2 point)
{
    const double farthest = RADIUS_STEPS - 1;
    return point.x * point.x + point.y * point.y <= farthest * farthest && holds_at(lens, point);
}

static vec2 pixel_if_invertible(const void *context, vec2 point)
{
    const bounded_lens *lens = context;
    return is_invertible_at(lens, point) ? pixel_of(&lens->model, point) : (vec2){NAN, NAN};
}

vec3 lens_ray_of(const bounded_lens *lens, vec2 point)
{
    if (!is_invertible_at(lens, point)) return (vec3){NAN, NAN, NAN};
    return is_unified(&lens->model) ? unified_ray(&lens->model, point) : ray_through(point);
}

vec3 lens_unproject(const bounded_lens *lens, vec2 pixel)
{
    const lens_kind kind = lens->model.kind;
    if (kind == LENS_EXTENDED_UNIFIED || kind == LENS_DOUBLE_SPHERE)
        return lens_ray_of(lens, pinhole_plane(&lens->model.sensor, pixel));
    return lens_ray_of(lens, warp_invert(pixel_if_invertible, lens, (vec2){0, 0}, pixel));
}

vec3 lens_unproject_roughly(const lens_model *lens, vec2 pixel)
{
    const vec2 seen = pinhole_plane(&lens->sensor, pixel);
    vec2 guess = seen;
    for (int round = 0; round < 5; round++) {
        const double gain = radial_gain(lens, guess.x * guess.x + guess.y * guess.y);
        if (!(gain > 0)) return ray_through(seen);
        const vec2 landed = distort(lens, guess);
        guess.x += (seen.x - landed.x) / gain;
        guess.y += (seen.y - landed.y) / gain;
    }
    return ray_through(guess);
}

pinhole lens_central_pinhole(const lens_model *lens)
{
    pinhole central = lens->sensor;
    central.fx /= 1 + lens->xi;
    central.fy /= 1 + lens->xi;
    central.skew /= 1 + lens->xi;
    return central;
}
