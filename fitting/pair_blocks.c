#include "fitting/pair_blocks.h"

#include <stdlib.h>

enum {
    BLOCKS_PER_LOOK = 16,
    MAX_WITNESSES = 512 /* the pairs among which neighbours are counted */
};

/* A comparison gives -1 in each lane where it holds. */
typedef int32_t lane_counts __attribute__((vector_size(sizeof(lanes))));

/* A corner found on several pyramid levels repeats its match, right or wrong, about this near. */
static const float REPEAT_DISTANCE = 4;

static int blocks_for(int pairs)
{
    return (pairs + BLOCK_PAIRS - 1) / BLOCK_PAIRS;
}

static int total(lane_counts counts)
{
    return counts[0] + counts[1] + counts[2] + counts[3];
}

static lane_counts near(lanes x, lanes y, vec2 point, float distance)
{
    const lanes across = x - (float)point.x, down = y - (float)point.y;
    return across * across + down * down < distance * distance;
}

static bool repeats_any(const search_set *set, point_pair pair)
{
    lane_counts repeats = {0};
    for (const pair_block *block = set->blocks; block < set->blocks + blocks_for(set->list.count);
         block++)
        repeats |= near(block->ax, block->ay, pair.a, REPEAT_DISTANCE) |
                   near(block->bx, block->by, pair.b, REPEAT_DISTANCE);
    return total(repeats) != 0;
}

void search_set_fill(search_set *set, pair_list shuffled, point_pair *room)
{
    const lanes unused = {NAN, NAN, NAN, NAN};
    set->list = (pair_list){room, 0};
    for (int i = 0; i < min_int(shuffled.count, MAX_SEARCH_PAIRS); i++) {
        const point_pair pair = shuffled.pairs[i];
        if (repeats_any(set, pair)) continue;
        pair_block *block = &set->blocks[set->list.count / BLOCK_PAIRS];
        const int lane = set->list.count % BLOCK_PAIRS;
        if (lane == 0) *block = (pair_block){unused, unused, unused, unused};
        block->ax[lane] = (float)pair.a.x;
        block->ay[lane] = (float)pair.a.y;
        block->bx[lane] = (float)pair.b.x;
        block->by[lane] = (float)pair.b.y;
        room[set->list.count++] = pair;
    }
}

static lanes squared_errors(bool maps_to_lines, const float m[UNKNOWNS], const pair_block *block)
{
    const lanes x = m[0] * block->ax + m[1] * block->ay + m[2];
    const lanes y = m[3] * block->ax + m[4] * block->ay + m[5];
    const lanes z = m[6] * block->ax + m[7] * block->ay + m[8];
    if (maps_to_lines) {
        const lanes residual = x * block->bx + y * block->by + z;
        return residual * residual / (x * x + y * y);
    }
    const lanes across = x - z * block->bx, down = y - z * block->by;
    return (across * across + down * down) / (z * z);
}

rough_score search_set_score(const search_set *set, const model_family *family, const mat3 *model,
                             double threshold, int rival_inliers)
{
    const mat3 unit = mat3_unit(*model);
    float entries[UNKNOWNS];
    for (int i = 0; i < UNKNOWNS; i++)
        entries[i] = (float)unit.at[i / 3][i % 3];
    const float scale = (float)(1 / (threshold * threshold));
    const int blocks = blocks_for(set->list.count);
    lanes support = {0};
    lane_counts inliers = {0};
    for (int i = 0; i < blocks;) {
        const double expected = (double)rival_inliers * i / blocks;
        if (total(inliers) < expected - 3 * sqrt(expected)) return (rough_score){0};
        for (const int end = min_int(i + BLOCKS_PER_LOOK, blocks); i < end; i++) {
            const lanes slack =
                1 - scale * squared_errors(family->maps_to_lines, entries, &set->blocks[i]);
            const lane_counts inside = slack > 0;
            support += (lanes)((lane_counts)(slack * slack * slack) & inside);
            inliers -= inside;
        }
    }
    return (rough_score){support[0] + support[1] + support[2] + support[3], total(inliers)};
}

static int compare_keys(const void *a, const void *b)
{
    return *(const int32_t *)a - *(const int32_t *)b;
}

double search_set_rank(const search_set *set, uint16_t order[MAX_SEARCH_PAIRS])
{
    const pair_list list = set->list;
    const int witnesses = min_int(list.count, MAX_WITNESSES);
    /* In conditioned units. It takes in about ten witnesses, but never much of the view. */
    const double radius = fmin(fmax(sqrt(30.0 / witnesses), 0.35), 0.9);
    const conditioning frames = conditioning_for(list);
    const float radius_a = (float)(radius / frames.a.at[0][0]),
                radius_b = (float)(radius / frames.b.at[0][0]);

    int32_t keys[MAX_SEARCH_PAIRS];
    double excess = 0, by_chance = 0;
    for (int i = 0; i < list.count; i++) {
        const int itself = i < witnesses;
        lane_counts in_a = {-itself}, in_b = in_a, in_both = in_a;
        for (const pair_block *block = set->blocks; block < set->blocks + blocks_for(witnesses);
             block++) {
            const lane_counts a = near(block->ax, block->ay, list.pairs[i].a, radius_a);
            const lane_counts b = near(block->bx, block->by, list.pairs[i].b, radius_b);
            in_a -= a;
            in_b -= b;
            in_both -= a & b;
        }
        const double expected = (double)total(in_a) * total(in_b) / max_int(witnesses - itself, 1);
        const double surplus = total(in_both) - expected;
        const double share = surplus / (max_int(min_int(total(in_a), total(in_b)), 0) + 3);
        keys[i] = (int32_t)(1000 * (1 - share)) * MAX_SEARCH_PAIRS + i;
        excess += surplus;
        by_chance += expected;
    }
    qsort(keys, (size_t)list.count, sizeof *keys, compare_keys);
    for (int i = 0; i < list.count; i++)
        order[i] = (uint16_t)(keys[i] % MAX_SEARCH_PAIRS);
    return excess / sqrt(2 * by_chance + 1); /* each two neighbours were counted twice */
}
