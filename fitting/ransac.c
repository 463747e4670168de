#include "fitting/ransac.h"

#include "core/cancel.h"

enum {
    MIN_SAMPLES = 200, /* a sample of inliers is still noisy, so the first is rarely the best */
    MAX_SAMPLES = 10000,
    MAX_SEARCH_PAIRS = 2000, /* only the last refits see more */
    MAX_REFITS = 10,
    PREVIEW_PAIRS = 100,
    SAMPLES_PER_POLL = 16
};

static const double MISS_PROBABILITY = 0.001; /* of never drawing a sample of inliers */

/* Knuth's 64-bit linear congruential generator, of which only the high bits are used. */
static int random_below(uint64_t *state, int bound)
{
    *state = *state * 6364136223846793005ULL + 1442695040888963407ULL;
    return (int)((*state >> 32) * (uint64_t)bound >> 32);
}

static void shuffle(pair_list list, uint64_t *state)
{
    for (int i = list.count - 1; i > 0; i--) {
        const int other = random_below(state, i + 1);
        const point_pair held = list.pairs[i];
        list.pairs[i] = list.pairs[other];
        list.pairs[other] = held;
    }
}

static void draw_sample(pair_list list, uint64_t *state, pair_list sample)
{
    int chosen[MAX_SAMPLE_SIZE];
    for (int count = 0; count < sample.count;) {
        chosen[count] = random_below(state, list.count);
        int first = 0;
        while (chosen[first] != chosen[count])
            first++;
        if (first < count) continue;
        sample.pairs[count] = list.pairs[chosen[count]];
        count++;
    }
}

consensus consensus_of(const model_family *family, pair_list list, mat3 model, double threshold)
{
    consensus found = {model, list.count, 0};
    const double limit = threshold * threshold;
    for (int i = 0; i < list.count; i++) {
        const double error = family->squared_error(&model, &list.pairs[i]);
        if (!(error <= limit)) continue;
        const double slack = 1 - error / limit;
        found.cost -= slack * slack * slack; /* the loss that robust_weight() minimises */
        found.inliers++;
    }
    return found;
}

consensus consensus_refitted(const model_family *family, pair_list list, mat3 model,
                             double threshold)
{
    consensus best = consensus_of(family, list, model, threshold);
    for (int i = 0; i < MAX_REFITS && best.inliers > family->sample_size && !cancelled(); i++) {
        const consensus next =
            consensus_of(family, list, family->refit(list, &best.model, threshold), threshold);
        const double gain = best.cost - next.cost;
        if (gain > 0) best = next;
        if (!(gain > 1e-4 * best.inliers)) break;
    }
    return best;
}

/* Whether the first few pairs make it plausible that `model` has the support of `rival`. */
static bool passes_preview(const model_family *family, pair_list list, mat3 model, double threshold,
                           const consensus *rival)
{
    if (list.count < 2 * PREVIEW_PAIRS) return true;
    const pair_list preview = {list.pairs, PREVIEW_PAIRS};
    const double expected = (double)rival->inliers * PREVIEW_PAIRS / list.count;
    return consensus_of(family, preview, model, threshold).inliers >= expected - 3 * sqrt(expected);
}

static int samples_needed(const model_family *family, double inlier_share)
{
    double all_inliers = 1;
    for (int i = 0; i < family->sample_size; i++)
        all_inliers *= inlier_share;
    int needed = 0;
    for (double miss = 1; miss > MISS_PROBABILITY && needed < MAX_SAMPLES; needed++)
        miss *= 1 - all_inliers;
    return max_int(needed, MIN_SAMPLES);
}

/* A refit from twice the threshold gathers the inliers that a noisy sample's model just misses. */
static consensus optimised(const model_family *family, pair_list list, mat3 model, double threshold)
{
    const consensus near = consensus_refitted(family, list, model, threshold);
    const mat3 widened = family->refit(list, &near.model, 2 * threshold);
    const consensus wide = consensus_refitted(family, list, widened, threshold);
    return wide.cost < near.cost ? wide : near;
}

consensus ransac(const model_family *family, pair_list list, double threshold)
{
    uint64_t state = 1;
    shuffle(list, &state);
    const pair_list searched = {list.pairs, min_int(list.count, MAX_SEARCH_PAIRS)};
    point_pair drawn[MAX_SAMPLE_SIZE];
    const pair_list sample = {drawn, family->sample_size};

    consensus best_sampled = {.cost = searched.count}, best = best_sampled;
    for (int tried = 0, needed = MAX_SAMPLES; tried < needed; tried++) {
        if (tried % SAMPLES_PER_POLL == 0 && cancelled()) return best;
        mat3 models[MAX_SAMPLE_MODELS];
        draw_sample(searched, &state, sample);
        const int count = family->solve_sample(sample, models);
        for (int i = 0; i < count; i++) {
            if (!passes_preview(family, searched, models[i], threshold, &best_sampled)) continue;
            const consensus sampled = consensus_of(family, searched, models[i], threshold);
            if (!(sampled.cost < best_sampled.cost)) continue;
            best_sampled = sampled;
            const consensus improved = optimised(family, searched, models[i], threshold);
            if (!(improved.cost < best.cost)) continue;
            best = improved;
            needed = samples_needed(family, (double)best.inliers / searched.count);
        }
    }
    return consensus_refitted(family, list, best.model, threshold);
}
