#include "calibration/rotation.h"

mat3 rotation_from_quaternion(double w, vec3 v)
{
    const double s = 2 / (w * w + vec3_dot(v, v));
    return (mat3){{
        {1 - s * (v.y * v.y + v.z * v.z), s * (v.x * v.y - w * v.z), s * (v.x * v.z + w * v.y)},
        {s * (v.x * v.y + w * v.z), 1 - s * (v.x * v.x + v.z * v.z), s * (v.y * v.z - w * v.x)},
        {s * (v.x * v.z - w * v.y), s * (v.y * v.z + w * v.x), 1 - s * (v.x * v.x + v.y * v.y)},
    }};
}

/* Averaging with the inverse transpose converges on the nearest true rotation (Higham, 1986). */
static mat3 nearest_rotation(mat3 m)
{
    for (int round = 0; round < 4; round++) {
        const mat3 inverse = mat3_inverse(m);
        for (int row = 0; row < 3; row++) {
            for (int column = 0; column < 3; column++)
                m.at[row][column] = (m.at[row][column] + inverse.at[column][row]) / 2;
        }
    }
    return m;
}

bool rotation_is_valid(mat3 m)
{
    const mat3 product = mat3_multiply(m, mat3_transpose(m));
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 3; column++) {
            if (!(fabs(product.at[row][column] - (row == column)) < 0.02)) return false;
        }
    }
    return mat3_determinant(m) > 0;
}

mat3 rotation_from_vector(vec3 axis)
{
    const double angle = vec3_length(axis);
    if (angle == 0) return mat3_identity();
    return rotation_from_quaternion(cos(angle / 2), vec3_scale(axis, sin(angle / 2) / angle));
}

/* Adding the identity to a unit quaternion bisects its angle. */
mat3 rotation_halve(mat3 rotation)
{
    const mat3 m = nearest_rotation(rotation);
    const double w = 1 + m.at[0][0] + m.at[1][1] + m.at[2][2];
    const vec3 v = {m.at[2][1] - m.at[1][2], m.at[0][2] - m.at[2][0], m.at[1][0] - m.at[0][1]};
    return rotation_from_quaternion(w + sqrt(w * w + vec3_dot(v, v)), v);
}

mat3 rotation_between(vec3 from, vec3 to)
{
    return rotation_from_quaternion(vec3_length(from) * vec3_length(to) + vec3_dot(from, to),
                                    vec3_cross(from, to));
}

pose pose_inverse(pose motion)
{
    const mat3 back = mat3_inverse(motion.rotation);
    return (pose){back, vec3_scale(mat3_apply(back, motion.shift), -1)};
}

pose pose_then(pose first, pose second)
{
    return (pose){mat3_multiply(second.rotation, first.rotation),
                  vec3_add(mat3_apply(second.rotation, first.shift), second.shift)};
}
