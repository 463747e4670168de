/* The arithmetic of lens models that projecting and its inverses share. Private to camera/. */
#pragma once

#include "calibration/camera_model.h"

/* What radial-tangential terms do near a point. */
typedef struct lens_slopes {
    double gain, radial; /* of the radial terms alone: across the radius, and along it */
    double scale;        /* the point lands at scale (x, y) + (p2, p1) (x^2 + y^2) */
    double xx, yy, xy;   /* the Jacobian */
} lens_slopes;

static inline lens_slopes radial_tangential_slopes(const double k[MAX_LENS_TERMS], double x,
                                                   double y)
{
    const double q = x * x + y * y;
    const double shrink = 1 / (1 + ((k[7] * q + k[6]) * q + k[5]) * q);
    const double gain = (1 + ((k[4] * q + k[1]) * q + k[0]) * q) * shrink;
    const double growth =
        2 * shrink *
        ((3 * k[4] * q + 2 * k[1]) * q + k[0] - gain * ((3 * k[7] * q + 2 * k[6]) * q + k[5]));
    const double scale = gain + 2 * k[2] * y + 2 * k[3] * x;
    return (lens_slopes){.gain = gain,
                         .radial = gain + growth * q,
                         .scale = scale,
                         .xx = scale + x * (growth * x + 4 * k[3]),
                         .yy = scale + y * (growth * y + 4 * k[2]),
                         .xy = growth * x * y + 2 * k[2] * x + 2 * k[3] * y};
}

/* The omni, extended unified and double sphere models are one, with some of xi, alpha and beta at
 * their neutral 0, 0 and 1. A ray is moved along the axis by xi times its length, and then divided
 * by a blend of its depth and its length on an ellipsoid. See Usenko, Demmel and Cremers, "The
 * Double Sphere Camera Model", 2018. */
static inline bool is_unified(const lens_model *lens)
{
    return lens->kind != LENS_RADIAL_TANGENTIAL && lens->kind != LENS_FISHEYE;
}

static inline double unified_beta(const lens_model *lens)
{
    return lens->kind == LENS_EXTENDED_UNIFIED ? lens->beta : 1;
}

/* The point to which the lens's terms and sensor then apply. The ray may point backwards. NaN where
 * either step folds back, as the first does with xi over 1, and the second with alpha over 0.5. */
static inline vec2 unified_point(const lens_model *lens, vec3 ray)
{
    const double across = ray.x * ray.x + ray.y * ray.y;
    const double length = sqrt(across + ray.z * ray.z);
    const double moved = ray.z + lens->xi * length;
    const double stretched = sqrt(unified_beta(lens) * across + moved * moved);
    const double depth = lens->alpha * stretched + (1 - lens->alpha) * moved;
    const bool is_valid = depth > 0 && length + lens->xi * ray.z > 0 &&
                          (1 - lens->alpha) * stretched + lens->alpha * moved > 0;
    return is_valid ? (vec2){ray.x / depth, ray.y / depth} : (vec2){NAN, NAN};
}

/* The inverse, in closed form. NaN for a point that no ray reaches. */
static inline vec3 unified_ray(const lens_model *lens, vec2 point)
{
    const double xi = lens->xi;
    const double alpha = lens->alpha;
    const double across = point.x * point.x + point.y * point.y;
    const double stretched = unified_beta(lens) * across;
    const double moved = (1 - alpha * alpha * stretched) /
                         (alpha * sqrt(1 - (2 * alpha - 1) * stretched) + 1 - alpha);
    const double scale =
        (xi * moved + sqrt(moved * moved + (1 - xi * xi) * across)) / (moved * moved + across);
    if (!(scale > 0)) return (vec3){NAN, NAN, NAN};
    return (vec3){scale * point.x, scale * point.y, scale * moved - xi};
}
