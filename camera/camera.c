#include "camera/camera.h"

#include "camera/warp_inverse.h"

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
    if (lens->kind == LENS_RADIAL_TANGENTIAL) {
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

vec2 lens_project(const lens_model *lens, vec2 plane)
{
    return pinhole_pixel(&lens->sensor, distort(lens, plane));
}

double lens_valid_radius(const lens_model *lens)
{
    const int steps = 4096;
    double valid_radius = 0;
    double valid_on_sensor = 0;
    for (int i = 1; i < steps; i++) {
        const double radius = (double)i / (steps - i); /* nearly even steps of angle */
        const double on_sensor = radius * radial_gain(lens, radius * radius);
        if (!(on_sensor > valid_on_sensor)) break;
        valid_radius = radius;
        valid_on_sensor = on_sensor;
    }
    return valid_radius;
}

typedef struct bounded_lens {
    const lens_model *lens;
    double valid_radius;
} bounded_lens;

static vec2 project_within_radius(const void *context, vec2 plane)
{
    const bounded_lens *bounded = context;
    if (plane.x * plane.x + plane.y * plane.y > bounded->valid_radius * bounded->valid_radius)
        return (vec2){NAN, NAN};
    return lens_project(bounded->lens, plane);
}

vec2 lens_unproject(const lens_model *lens, double valid_radius, vec2 pixel)
{
    const bounded_lens bounded = {lens, valid_radius};
    return warp_invert(project_within_radius, &bounded, (vec2){0, 0}, pixel);
}

vec2 lens_unproject_roughly(const lens_model *lens, vec2 pixel)
{
    const vec2 seen = pinhole_plane(&lens->sensor, pixel);
    vec2 guess = seen;
    for (int round = 0; round < 5; round++) {
        const double gain = radial_gain(lens, guess.x * guess.x + guess.y * guess.y);
        if (!(gain > 0)) return seen;
        const vec2 landed = distort(lens, guess);
        guess.x += (seen.x - landed.x) / gain;
        guess.y += (seen.y - landed.y) / gain;
    }
    return guess;
}
