/* Rotations and rigid motions. */
#pragma once

#include "core/matrix.h"

/* Takes a point p of one frame to rotation p + shift in another. */
typedef struct pose {
    mat3 rotation;
    vec3 shift;
} pose;

/* Whether `m` is a rotation, allowing for numbers typed with a few digits. */
bool rotation_is_valid(mat3 m);

/* The quaternion (w, v) need not have unit length. */
mat3 rotation_from_quaternion(double w, vec3 v);

/* The turn about `axis` by its length in radians: OpenCV's Rodrigues vector. */
mat3 rotation_from_vector(vec3 axis);

/* The turn about the same axis by half the angle. Not finite for a half turn. */
mat3 rotation_halve(mat3 rotation);

/* The least turn that makes `from` point along `to`. They must not be opposed. */
mat3 rotation_between(vec3 from, vec3 to);

pose pose_inverse(pose motion);

/* `first`, then `second`. */
pose pose_then(pose first, pose second);
