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

/* Where a ray meets the plane z = 1. NaN if it points backwards. */
static inline vec2 ray_on_plane(vec3 ray)
{
    return ray.z > 0 ? (vec2){ray.x / ray.z, ray.y / ray.z} : (vec2){NAN, NAN};
}

static inline vec3 ray_through(vec2 plane)
{
    return (vec3){plane.x, plane.y, 1};
}

/* A lens, and how far its terms hold. They apply to a point of the plane z = 1, or in a unified
 * model to what that makes of the ray, and the radii are that point's. */
typedef struct bounded_lens {
    lens_model model;
    double valid_radius; /* where the model folds back on itself for good; it may be infinite */
    double safe_radius;  /* within it nothing folds, and beyond it each point is tested */
} bounded_lens;

/* It takes some tens of microseconds. */
bounded_lens lens_with_bounds(const lens_model *model);

/* Past a fold, a model's formula gives a pixel that really shows another ray. */
typedef struct source_pixel {
    vec2 at;
    bool is_folded;
} source_pixel;

/* The raw pixel on which a ray of any length falls. NaN for a ray that points backwards or, in a
 * unified model, for one outside its field of view. */
source_pixel lens_project(const bounded_lens *lens, vec3 ray);

/* A ray that lens_project() takes to `pixel` without a fold, or NaN. */
vec3 lens_unproject(const bounded_lens *lens, vec2 pixel);

/* The ray of a point that the terms apply to, or NaN if lens_unproject() would never give it. */
vec3 lens_ray_of(const bounded_lens *lens, vec2 point);

/* OpenCV's default inverse of a radial-tangential lens, which stops early and may be far off. */
vec3 lens_unproject_roughly(const lens_model *lens, vec2 pixel);

/* The pinhole that shows the middle of the picture as the lens does. */
pinhole lens_central_pinhole(const lens_model *lens);
