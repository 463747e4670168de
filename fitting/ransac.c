#include "fitting/ransac.h"

#include "core/cancel.h"

enum {
    MAX_SAMPLES = 10000,
    MAX_PATIENCE = 25, /* times the family's own */
    POOL_STEPS = 32,
    MAX_REFITS = 10,
    MAX_LOCAL_REFITS = 4,
    SAMPLES_PER_POLL = 16,
    /* Optimising stops being generous once it has gone over this many pairs to no avail. */
    MAX_WASTED_PAIRS = 2000,
    AMPLE_INLIERS = 100 /* with so many, optimising makes up for a noisy sample */
};

static const float BAR_SINKING = 0.5F;
static const double USEFUL_GAIN = 0.002;      /* in cost, for each inlier */
static const double MISS_PROBABILITY = 0.001; /* of never drawing a sample of inliers */

/* Knuth's 64-bit linear congruential generator, of which only the high bits are used. */
static int random_below(uint64_t *state, int bound)
{
    *state = *state * 6364136223846793005ULL + 1442695040888963407ULL;
    return (int)((*state >> 32) * (uint64_t)bound >> 32);
}

void shuffle_pairs(pair_list list)
{
    uint64_t state = 1;
    for (int i = list.count - 1; i > 0; i--) {
        const int other = random_below(&state, i + 1);
        const point_pair held = list.pairs[i];
        list.pairs[i] = list.pairs[other];
        list.pairs[other] = held;
    }
}

/* Indices of pairs, the likeliest first. */
typedef struct ranking {
    uint16_t order[MAX_SEARCH_PAIRS];
    int count;
} ranking;

typedef struct sampler {
    pair_list list;
    ranking all, inliers, outliers; /* the last two are of the best model so far */
    uint64_t state;
} sampler;

static void split_by_model(sampler *self, const model_family *family, const mat3 *model,
                           double threshold)
{
    self->inliers.count = self->outliers.count = 0;
    for (int i = 0; i < self->all.count; i++) {
        const uint16_t index = self->all.order[i];
        ranking *side = is_inlier(family, model, &self->list.pairs[index], threshold)
                            ? &self->inliers
                            : &self->outliers;
        side->order[side->count++] = index;
    }
}

/* Draws `count` different pairs from the likeliest of `from`. As `turn` rises, the pool grows from
 * a few to all of them, and then starts again. */
static void draw(sampler *self, const ranking *from, int turn, int count, point_pair *out)
{
    const int least = min_int(2 * count + 2, from->count), step = turn % POOL_STEPS + 1;
    const int pool = least + (from->count - least) * step / POOL_STEPS;
    int chosen[MAX_SAMPLE_SIZE];
    for (int drawn = 0; drawn < count;) {
        chosen[drawn] = random_below(&self->state, pool);
        int first = 0;
        while (chosen[first] != chosen[drawn])
            first++;
        if (first < drawn) continue;
        out[drawn] = self->list.pairs[from->order[chosen[drawn]]];
        drawn++;
    }
}

/* A wrong epipolar model can fit all of a scene's main plane. So every other sample joins its
 * inliers with one or two pairs that it misses, which may be those off the plane. */
static void draw_sample(sampler *self, const model_family *family, int turn, point_pair *out)
{
    const int size = family->sample_size, missed = turn % 8 ? 2 : 1;
    if (family->maps_to_lines && turn % 2 == 0 && self->inliers.count >= 2 * size &&
        self->outliers.count >= missed) {
        draw(self, &self->outliers, turn, missed, out);
        draw(self, &self->inliers, POOL_STEPS - 1, size - missed, out + missed);
    } else {
        draw(self, &self->all, POOL_STEPS / 2 + turn, size, out);
    }
}

consensus consensus_of(const model_family *family, pair_list list, mat3 model, double threshold)
{
    consensus found = {model, list.count, 0};
    const double limit = threshold * threshold;
    for (int i = 0; i < list.count; i++) {
        const double error = squared_error(family, &model, &list.pairs[i]);
        if (!(error <= limit)) continue;
        const double slack = 1 - error / limit;
        found.cost -= slack * slack * slack; /* the loss that robust_weight() minimises */
        found.inliers++;
    }
    return found;
}

static consensus refitted(const model_family *family, pair_list list, consensus best,
                          double threshold, int most_refits, double least_gain)
{
    for (int i = 0; i < most_refits && best.inliers > family->sample_size && !cancelled(); i++) {
        const mat3 model = family->refit(family, list, &best.model, threshold);
        const consensus next = consensus_of(family, list, model, threshold);
        const double gain = best.cost - next.cost;
        if (gain > 0) best = next;
        if (!(gain > least_gain * best.inliers)) break;
    }
    return best;
}

consensus consensus_refitted(const model_family *family, pair_list list, mat3 model,
                             double threshold)
{
    return refitted(family, list, consensus_of(family, list, model, threshold), threshold,
                    MAX_REFITS, 1e-4);
}

consensus consensus_regrown(const model_family *family, pair_list list, mat3 model,
                            double threshold)
{
    static const double widths[] = {6, 4, 3, 2, 1.5};
    const consensus near = consensus_refitted(family, list, model, threshold);
    for (size_t i = 0; i < ARRAY_LEN(widths); i++)
        model = family->refit(family, list, &model, widths[i] * threshold);
    const consensus wide = consensus_refitted(family, list, model, threshold);
    return wide.cost < near.cost ? wide : near;
}

/* A refit from twice the threshold gathers the inliers that a noisy sample's model just misses. */
static consensus optimised(const model_family *family, pair_list list, mat3 model, double threshold)
{
    const consensus near = consensus_of(family, list, model, threshold);
    if (near.inliers <= family->sample_size) return near;
    const consensus wide =
        consensus_of(family, list, family->refit(family, list, &model, 2 * threshold), threshold);
    return refitted(family, list, wide.cost < near.cost ? wide : near, threshold, MAX_LOCAL_REFITS,
                    2e-3);
}

/* Unrelated photos get few samples, and the most go to matches that clearly show one scene. */
static int samples_allowed(const model_family *family, double coherence)
{
    const double evidence = fmax(coherence - 1, 0);
    return (int)fmin(family->patience * fmin(1 + evidence * evidence, MAX_PATIENCE), MAX_SAMPLES);
}

static int samples_needed(const model_family *family, int inliers, int pairs, int allowed)
{
    const double inlier_share = (double)inliers / pairs;
    double all_inliers = 1;
    for (int i = 0; i < family->sample_size; i++)
        all_inliers *= inlier_share;
    int needed = 0;
    for (double miss = 1; miss > MISS_PROBABILITY && needed < allowed; needed++)
        miss *= 1 - all_inliers;
    return max_int(needed, family->least_samples / (inliers >= AMPLE_INLIERS ? 2 : 1));
}

consensus ransac(const model_family *family, const search_set *set, double threshold)
{
    sampler source = {.list = set->list, .all.count = set->list.count, .state = 2};
    const int allowed = samples_allowed(family, search_set_rank(set, source.all.order));
    point_pair drawn[MAX_SAMPLE_SIZE];
    const pair_list sample = {drawn, family->sample_size};

    rough_score best_sampled = {0};
    float bar = 0; /* the support that earns a sample's model its optimisation */
    int wasted = 0;
    consensus best = {.cost = set->list.count};
    for (int tried = 0, needed = allowed; tried < needed; tried++) {
        if (tried % SAMPLES_PER_POLL == 0 && cancelled()) return best;
        /* The best sample need not lie nearest the best model, so the bar sinks while none passes.
         * Among many clean matches, though, nearly every sample would pass, and lead to the same.
         */
        if (tried < family->least_samples && wasted < MAX_WASTED_PAIRS)
            bar *= 1 - BAR_SINKING / (float)family->least_samples;
        mat3 models[MAX_SAMPLE_MODELS];
        draw_sample(&source, family, tried, drawn);
        const int count = family->solve_sample(family, sample, models);
        for (int i = 0; i < count; i++) {
            const rough_score sampled =
                search_set_score(set, family, &models[i], threshold, best_sampled.inliers);
            if (!(sampled.support > bar)) continue;
            if (sampled.support > best_sampled.support) best_sampled = sampled;
            bar = best_sampled.support;
            const consensus improved = optimised(family, set->list, models[i], threshold);
            const bool is_useful = improved.cost < best.cost - USEFUL_GAIN * best.inliers;
            wasted = is_useful ? 0 : wasted + set->list.count;
            if (!(improved.cost < best.cost)) continue;
            best = improved;
            split_by_model(&source, family, &best.model, threshold);
            needed = samples_needed(family, best.inliers, set->list.count, allowed);
        }
    }
    return best.inliers ? consensus_regrown(family, set->list, best.model, threshold) : best;
}
