#include "core/match_gate.h"
#include "tests/cpu/naive.h"

#include <stdlib.h>

/* Each of the three is -1 until there is one. */
typedef struct nearest_two {
    int index, nearest, second;
} nearest_two;

static int distance_between(const uint8_t *a, const uint8_t *b, int bytes, metric_kind metric)
{
    int distance = 0;
    for (int k = 0; k < bytes; k++)
        distance +=
            metric == METRIC_L2 ? (a[k] - b[k]) * (a[k] - b[k]) : __builtin_popcount(a[k] ^ b[k]);
    return distance;
}

static void offer(nearest_two *found, int index, int distance)
{
    if (found->index < 0 || distance < found->nearest)
        *found = (nearest_two){index, distance, found->nearest};
    else if (found->second < 0 || distance < found->second)
        found->second = distance;
}

static bool is_clear(nearest_two found, const matching *rule)
{
    if (rule->ratio >= 1 || found.second < 0) return true;
    if (rule->metric != METRIC_L2) return found.nearest < rule->ratio * found.second;
    const int64_t thousandths = llround(1000 * rule->ratio);
    return INT64_C(1000000) * found.nearest < thousandths * thousandths * found.second;
}

static bool is_match(int index, nearest_two found, const nearest_two *backs, const matching *rule)
{
    const bool is_l2 = rule->metric == METRIC_L2;
    if (found.index < 0 || !is_clear(found, rule) || (is_l2 && found.nearest > 123300))
        return false;
    const nearest_two back = backs[found.index];
    return !rule->cross_check || (back.index == index && (!is_l2 || is_clear(back, rule)));
}

void naive_match(const features *a, const features *b, int bytes, matching rule, match *out)
{
    const size_t total = (size_t)a->count + (size_t)b->count;
    nearest_two *forward = naive_allocate(total + 1, sizeof *forward);
    nearest_two *back = forward + a->count;
    memset(forward, -1, total * sizeof *forward);
    for (int i = 0; i < a->count; i++)
        for (int j = 0; j < b->count; j++) {
            const keypoint *from = &a->corners[i];
            const keypoint *to = &b->corners[j];
            if (from->undescribed || to->undescribed ||
                !gate_allows(gate_of(&rule), locus_of(&rule, from->x, from->y), to->x, to->y))
                continue;
            const int distance =
                distance_between(a->descriptors + (ptrdiff_t)i * bytes,
                                 b->descriptors + (ptrdiff_t)j * bytes, bytes, rule.metric);
            offer(&forward[i], j, distance);
            offer(&back[j], i, distance);
        }
    for (int i = 0; i < a->count; i++)
        out[i] = is_match(i, forward[i], back, &rule)
                     ? (match){forward[i].index, forward[i].nearest}
                     : (match){-1, 0};
    free(forward);
}
