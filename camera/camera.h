/* How a calibrated camera's lens bends rays onto its sensor, and the way back. */
#pragma once

#include "calibration/camera_model.h"

static inline vec2 pinhole_pixel(const pinhole *sensor, vec2 plane)
{
    return (vec2){sensor->fx * plane.x + sensor->skew * plane.y + sensor->cx,
                  sensor->fy * plane.y + sensor->cy};
}

static inline vec2 pinhole_plane(const pinhole *sensor, vec2 pixel)
{
    const double y = (pixel.y - sensor->cy) / sensor->fy;
    return (vec2){(pixel.x - sensor->cx - sensor->skew * y) / sensor->fx, y};
}

/* Rotates the ray through a point of the plane z = 1. NaN if it then points backwards. */
static inline vec2 rotate_on_plane(const mat3 *rotation, vec2 plane)
{
    const vec3 ray = mat3_apply(*rotation, (vec3){plane.x, plane.y, 1});
    return ray.z > 0 ? (vec2){ray.x / ray.z, ray.y / ray.z} : (vec2){NAN, NAN};
}

/* The raw pixel on which the ray through a point of the plane z = 1 falls. */
vec2 lens_project(const lens_model *lens, vec2 plane);

/* The radius on that plane at which the model folds back on itself, or rays near 90 degrees. */
double lens_valid_radius(const lens_model *lens);

/* The one point within `valid_radius` that falls on `pixel`, or NaN. */
vec2 lens_unproject(const lens_model *lens, double valid_radius, vec2 pixel);

/* OpenCV's default inverse of a radial-tangential lens, which stops early and may be far off. */
vec2 lens_unproject_roughly(const lens_model *lens, vec2 pixel);
