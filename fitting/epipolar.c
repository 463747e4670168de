#include "fitting/epipolar.h"

normal_equations epipolar_equations(pair_list list, const conditioning *frames, mat3 conditioned,
                                    double threshold)
{
    const mat3 model = epipolar_in_pixels(frames, conditioned), reverse = mat3_transpose(model);
    normal_equations system = {0};
    for (int i = 0; i < list.count; i++) {
        const vec2 a = list.pairs[i].a, b = list.pairs[i].b;
        const vec3 in_b = map_point(&model, a), in_a = map_point(&reverse, b);
        const double residual = in_b.x * b.x + in_b.y * b.y + in_b.z;
        const double normal = in_b.x * in_b.x + in_b.y * in_b.y;
        const double weight = robust_weight(residual * residual / normal, threshold);
        if (weight == 0) continue;

        /* Derivatives at the nearest pair that fits, not the measured one, leave no bias. */
        const double scale = 1 / (normal + in_a.x * in_a.x + in_a.y * in_a.y);
        const double shift = residual * scale;
        const point_pair nearest = {{a.x - shift * in_a.x, a.y - shift * in_a.y},
                                    {b.x - shift * in_b.x, b.y - shift * in_b.y}};
        double row[UNKNOWNS];
        write_epipolar_equation(conditioned_pair(frames, &nearest), row);
        const double length = sqrt(scale);
#pragma GCC unroll 9
        for (int j = 0; j < UNKNOWNS; j++)
            row[j] *= length;
        normal_equations_add(&system, row, residual * length, weight);
    }
    return system;
}
