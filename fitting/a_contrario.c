/* The a-contrario test of Moisan and Stival: the number of false alarms bounds how many models with
 * this much support all samples of random matches are expected to give. It must be below 1. */
#include "fitting/ransac.h"

enum {
    MAX_TESTED_PAIRS = 2000,
    MISMATCH_ROUNDS = 16
};

/* A corner found on several pyramid levels repeats its match, right or wrong, about this near. */
static const double REPEAT_DISTANCE = 4;

static bool repeats_any(pair_list kept, const point_pair *pair)
{
    const double limit = REPEAT_DISTANCE * REPEAT_DISTANCE;
    for (int i = 0; i < kept.count; i++) {
        if (squared_distance(kept.pairs[i].a, pair->a) < limit ||
            squared_distance(kept.pairs[i].b, pair->b) < limit)
            return true;
    }
    return false;
}

static pair_list independent_pairs(pair_list list)
{
    pair_list kept = {list.pairs, 0};
    for (int i = 0; i < min_int(list.count, MAX_TESTED_PAIRS); i++)
        if (!repeats_any(kept, &list.pairs[i])) kept.pairs[kept.count++] = list.pairs[i];
    return kept;
}

/* Inliers when each point of a is paired with the b that is `offset` places further on. */
static int inliers_at_offset(const model_family *family, pair_list list, const mat3 *model,
                             double threshold, int offset)
{
    int count = 0;
    for (int i = 0; i < list.count; i++) {
        const point_pair pair = {list.pairs[i].a, list.pairs[(i + offset) % list.count].b};
        count += family->squared_error(model, &pair) <= threshold * threshold;
    }
    return count;
}

static vec2 extent_in_b(pair_list list)
{
    vec2 low = list.pairs[0].b, high = low;
    for (int i = 1; i < list.count; i++) {
        const vec2 point = list.pairs[i].b;
        low = (vec2){fmin(low.x, point.x), fmin(low.y, point.y)};
        high = (vec2){fmax(high.x, point.x), fmax(high.y, point.y)};
    }
    return (vec2){high.x - low.x + 1, high.y - low.y + 1};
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
    const vec2 extent = extent_in_b(list);
    return fmax((double)false_inliers / rounds / list.count,
                family->covered_share(threshold, extent.x, extent.y));
}

static double log_choices(int from, int taken)
{
    double sum = 0;
    for (int i = 1; i <= taken; i++)
        sum += log((double)(from - taken + i) / i);
    return sum;
}

bool model_is_meaningful(const model_family *family, pair_list list, const mat3 *model,
                         double threshold)
{
    const pair_list tested = independent_pairs(list);
    const int inliers = inliers_at_offset(family, tested, model, threshold, 0);
    const int size = family->sample_size;
    if (inliers <= size) return false;
    const double log_tests = log((double)MAX_SAMPLE_MODELS * (tested.count - size)) +
                             log_choices(tested.count, inliers) + log_choices(inliers, size);
    return log_tests +
               (inliers - size) * log(background_probability(family, tested, model, threshold)) <
           0;
}
