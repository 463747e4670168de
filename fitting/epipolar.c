#include "fitting/epipolar.h"

enum {
    PRODUCTS = 6 /* of two of x, y and 1 */
};

static const int PRODUCT_INDEX[3][3] = {{0, 1, 3}, {1, 2, 4}, {3, 4, 5}};

/* A pair's row is b times a, entry by entry, so the sums of the rows' products repeat. */
typedef struct moments {
    double sums[PRODUCTS][PRODUCTS];
    double gradient[3][3];
} moments;

static inline void add_moments(moments *restrict total, point_pair pair, double weight,
                               double residual)
{
    const vec2 a = pair.a, b = pair.b;
    const double of_a[PRODUCTS] = {a.x * a.x, a.x * a.y, a.y * a.y, a.x, a.y, 1};
    const double x = weight * b.x, y = weight * b.y;
    const double of_b[PRODUCTS] = {x * b.x, x * b.y, y * b.y, x, y, weight};
#pragma GCC unroll 6
    for (int i = 0; i < PRODUCTS; i++)
#pragma GCC unroll 6
        for (int j = 0; j < PRODUCTS; j++)
            total->sums[i][j] += of_b[i] * of_a[j];
#pragma GCC unroll 3
    for (int i = 0; i < 3; i++)
#pragma GCC unroll 3
        for (int j = 0; j < 3; j++)
            total->gradient[i][j] += residual * of_b[3 + i] * of_a[3 + j];
}

static void spread_moments(const moments *total, normal_equations *system)
{
    for (int i = 0; i < UNKNOWNS; i++) {
        system->gradient[i] = total->gradient[i / 3][i % 3];
        for (int j = 0; j <= i; j++)
            system->sums[i][j] =
                total->sums[PRODUCT_INDEX[i / 3][j / 3]][PRODUCT_INDEX[i % 3][j % 3]];
    }
}

normal_equations epipolar_equations(pair_list list, const conditioning *frames, mat3 conditioned,
                                    double threshold)
{
    const mat3 model = epipolar_in_pixels(frames, conditioned), reverse = mat3_transpose(model);
    normal_equations system = {0};
    moments total = {0};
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
        add_moments(&total, conditioned_pair(frames, &nearest), weight * scale, residual);
        system.squares += weight * shift * residual;
        system.weight += weight;
    }
    spread_moments(&total, &system);
    return system;
}
