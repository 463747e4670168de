/* Matches along one line leave a model free to fit a few wrong ones elsewhere, so the line is found
 * by consensus and not by least squares. */
#include "fitting/ransac.h"

enum {
    TRIED_LINES = 32,
    MAX_VOTERS = 64
};

/* How far from the line a point may lie: as a share of the frame's diagonal, and at least. */
static const double TOLERANCE_SHARE = 0.01, LEAST_TOLERANCE = 3;

typedef struct strip {
    point_pair from, to;
    double tolerance_a, tolerance_b;
} strip;

static double tolerance_in(const features *view)
{
    const bounds frame = corner_bounds(view);
    return fmax(TOLERANCE_SHARE * sqrt(squared_distance(frame.low, frame.high)), LEAST_TOLERANCE);
}

static bool near_line(vec2 from, vec2 to, vec2 point, double tolerance)
{
    const double area = signed_area(from, to, point);
    return area * area <= tolerance * tolerance * squared_distance(from, to);
}

static bool in_strip(const strip *line, const point_pair *pair)
{
    return near_line(line->from.a, line->to.a, pair->a, line->tolerance_a) &&
           near_line(line->from.b, line->to.b, pair->b, line->tolerance_b);
}

bool rests_on_a_line(const matched_views *views, const model_family *family, pair_list list,
                     const mat3 *model, double threshold, point_pair *scratch)
{
    int voters = 0;
    for (int i = 0; i < list.count && voters < MAX_VOTERS; i++)
        if (is_inlier(family, model, &list.pairs[i], threshold)) scratch[voters++] = list.pairs[i];

    strip tried = {.tolerance_a = tolerance_in(views->a), .tolerance_b = tolerance_in(views->b)},
          best = tried;
    int most_votes = 0;
    for (int first = 0; first < min_int(TRIED_LINES, voters - 1); first++) {
        tried.from = scratch[first];
        tried.to = scratch[first + 1];
        int votes = 0;
        for (int i = 0; i < voters; i++)
            votes += in_strip(&tried, &scratch[i]);
        if (votes > most_votes) best = tried;
        most_votes = max_int(most_votes, votes);
    }
    if (2 * most_votes <= voters) return false;

    /* Two points place the line only roughly, so the others must lie well clear of it. */
    best.tolerance_a *= 2;
    best.tolerance_b *= 2;
    pair_list others = {scratch, 0};
    for (int i = 0; i < list.count; i++)
        if (!in_strip(&best, &list.pairs[i])) others.pairs[others.count++] = list.pairs[i];
    return !model_is_meaningful(family, others, model, threshold);
}
