/* The a-contrario test of Moisan and Stival: bound the number of models with this much support that
 * all samples of random matches are expected to give, and require it to be below 1. */
#include "fitting/chance.h"

enum {
    MAX_JUDGED_PAIRS = 2000,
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
    for (int i = 0; i < min_int(list.count, MAX_JUDGED_PAIRS); i++)
        if (!repeats_any(kept, &list.pairs[i])) kept.pairs[kept.count++] = list.pairs[i];
    return kept;
}

/* Inliers when each point of a is paired with the b that is `offset` places further on. */
static int inliers_at_offset(const model_family *family, pair_list list, const mat3 *model,
                             double reach, int offset)
{
    int count = 0;
    for (int i = 0; i < list.count; i++) {
        const point_pair pair = {list.pairs[i].a, list.pairs[(i + offset) % list.count].b};
        count += family->squared_error(model, &pair) <= reach * reach;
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
static double luck(const model_family *family, pair_list list, const mat3 *model, double reach)
{
    const int rounds = min_int(MISMATCH_ROUNDS, list.count - 1);
    int lucky = 0;
    for (int offset = 1; offset <= rounds; offset++)
        lucky += inliers_at_offset(family, list, model, reach, offset);
    const vec2 extent = extent_in_b(list);
    return fmax((double)lucky / rounds / list.count,
                family->covered_share(reach, extent.x, extent.y));
}

static double log_choices(int from, int taken)
{
    double sum = 0;
    for (int i = 1; i <= taken; i++)
        sum += log((double)(from - taken + i) / i);
    return sum;
}

bool beats_chance(const model_family *family, pair_list list, const mat3 *model, double reach)
{
    const pair_list judged = independent_pairs(list);
    const int inliers = inliers_at_offset(family, judged, model, reach, 0);
    const int size = family->sample_size;
    if (inliers <= size) return false;
    const double log_tests = log((double)MAX_SAMPLE_MODELS * (judged.count - size)) +
                             log_choices(judged.count, inliers) + log_choices(inliers, size);
    return log_tests + (inliers - size) * log(luck(family, judged, model, reach)) < 0;
}
