/* The a-contrario test of Moisan and Stival: the number of false alarms bounds how many models with
 * this much support all samples of random matches are expected to give. It must be below 1. */
#include "fitting/ransac.h"

enum {
    MISMATCH_ROUNDS = 16
};

/* Inliers when each point of a is paired with the b that is `offset` places further on. */
static int inliers_at_offset(const model_family *family, pair_list list, const mat3 *model,
                             double threshold, int offset)
{
    int count = 0;
    for (int i = 0; i < list.count; i++) {
        const int other = i + offset < list.count ? i + offset : i + offset - list.count;
        const point_pair pair = {list.pairs[i].a, list.pairs[other].b};
        count += is_inlier(family, model, &pair, threshold);
    }
    return count;
}

/* The share of the rectangle around b's points that can lie within `threshold` of what one point
 * maps to. */
static double covered_share(const model_family *family, pair_list list, double threshold)
{
    bounds box = {list.pairs[0].b, list.pairs[0].b};
    for (int i = 1; i < list.count; i++)
        box = bounds_with(box, list.pairs[i].b);
    const double width = box.high.x - box.low.x + 1, height = box.high.y - box.low.y + 1;
    const double area = family->maps_to_lines
                            ? 2 * threshold * sqrt(width * width + height * height)
                            : M_PI * threshold * threshold;
    return area / (width * height);
}

/* How often a wrong match is an inlier. Corners cluster, so this is also measured by mismatching
 * them on purpose, and the worse figure counts. */
static double background_probability(const model_family *family, pair_list list, const mat3 *model,
                                     double threshold)
{
    const int rounds = min_int(MISMATCH_ROUNDS, list.count - 1);
    int false_inliers = 0;
    for (int offset = 1; offset <= rounds; offset++)
        false_inliers += inliers_at_offset(family, list, model, threshold, offset);
    return fmax((double)false_inliers / rounds / list.count,
                covered_share(family, list, threshold));
}

/* A product past the range of a double. Logarithms would round differently between machines. */
typedef struct wide_product {
    double fraction;
    int exponent;
} wide_product;

static void multiply(wide_product *product, double factor)
{
    int exponent;
    product->fraction = frexp(product->fraction * factor, &exponent);
    product->exponent += exponent;
}

static void multiply_by_choices(wide_product *product, int from, int taken)
{
    for (int i = 1; i <= taken; i++)
        multiply(product, (double)(from - taken + i) / i);
}

bool model_is_meaningful(const model_family *family, pair_list list, const mat3 *model,
                         double threshold)
{
    const int inliers = inliers_at_offset(family, list, model, threshold, 0);
    const int size = family->sample_size;
    if (inliers <= size) return false;
    const double chance = background_probability(family, list, model, threshold);
    if (!(chance < 1)) return false;
    wide_product false_alarms = {family->sample_models * (list.count - size), 0};
    multiply_by_choices(&false_alarms, list.count, inliers);
    multiply_by_choices(&false_alarms, inliers, size);
    for (int i = size; i < inliers; i++)
        multiply(&false_alarms, chance);
    return ldexp(false_alarms.fraction, false_alarms.exponent) < 1;
}
