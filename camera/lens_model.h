/* How a lens bends rays onto the sensor, and the ideal camera that takes its place. */
#pragma once

#include "core/matrix.h"

enum {
    MAX_LENS_TERMS = 8
};

/* Takes (x, y) on the plane z = 1 to the pixel (fx x + skew y + cx, fy y + cy). */
typedef struct pinhole {
    double fx, fy, cx, cy, skew;
} pinhole;

typedef enum lens_kind {
    LENS_RADIAL_TANGENTIAL, /* terms: k1 k2 p1 p2 k3 k4 k5 k6, in OpenCV's order */
    LENS_FISHEYE            /* terms: k1 k2 k3 k4 */
} lens_kind;

typedef struct lens_model {
    lens_kind kind;
    pinhole sensor;
    double terms[MAX_LENS_TERMS]; /* 0 where the file has none */
} lens_model;

static inline vec2 pinhole_pixel(const pinhole *camera, vec2 plane)
{
    return (vec2){camera->fx * plane.x + camera->skew * plane.y + camera->cx,
                  camera->fy * plane.y + camera->cy};
}

static inline vec2 pinhole_plane(const pinhole *camera, vec2 pixel)
{
    const double y = (pixel.y - camera->cy) / camera->fy;
    return (vec2){(pixel.x - camera->cx - camera->skew * y) / camera->fx, y};
}

/* Turns the ray through a point of the plane z = 1. NaN if it then points backwards. */
static inline vec2 turn_on_plane(const mat3 *rotation, vec2 plane)
{
    const vec3 ray = mat3_apply(*rotation, (vec3){plane.x, plane.y, 1});
    return ray.z > 0 ? (vec2){ray.x / ray.z, ray.y / ray.z} : (vec2){NAN, NAN};
}

/* The raw pixel on which the ray through a point of the plane z = 1 falls. */
vec2 lens_project(const lens_model *lens, vec2 plane);

/* The radius on that plane at which the model folds back on itself, or rays near 90 degrees. */
double lens_reach(const lens_model *lens);

/* The one point within `reach` that falls on `pixel`, or NaN. */
vec2 lens_unproject(const lens_model *lens, double reach, vec2 pixel);

/* OpenCV's default inverse of a radial-tangential lens, which stops early and may be far off. */
vec2 lens_unproject_roughly(const lens_model *lens, vec2 pixel);
