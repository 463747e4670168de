#include "core/score_math.h"
#include "tests/cpu/naive.h"

#include <stdlib.h>

typedef struct key_list {
    uint64_t *keys;
    int count;
} key_list;

static int descending(const void *a, const void *b)
{
    const uint64_t first = *(const uint64_t *)a;
    const uint64_t second = *(const uint64_t *)b;
    return (first < second) - (first > second);
}

static void sort_keys(key_list *list)
{
    qsort(list->keys, (size_t)list->count, sizeof(uint64_t), descending);
}

static float fast_score(const image *grey, int x, int y, int threshold)
{
    const rect inside = rect_inside_border(grey->width, grey->height, 3);
    if (!rect_holds(&inside, x, y)) return 0;
    int ring[FAST_RING];
    for (int i = 0; i < FAST_RING; i++)
        ring[i] = image_row(grey, y + fast_ring_y(i))[x + fast_ring_x(i)] - image_row(grey, y)[x];
    int best = 0;
    for (int sign = -1; sign <= 1; sign += 2)
        for (int start = 0; start < FAST_RING; start++) {
            int least = 255;
            for (int i = 0; i < 9 && least > best; i++)
                least = min_int(least, sign * ring[(start + i) % FAST_RING]);
            best = max_int(best, least);
        }
    return best > threshold ? (float)(best - 1) : 0;
}

static void score_by_tensor(const image *grey, const options *settings, float *scores)
{
    const int block = settings->block_size;
    const int padded = grey->width + block;
    tensor *tall = naive_allocate((size_t)padded, sizeof(tensor));
    for (int y = 0; y < grey->height; y++) {
        for (int i = 0; i < padded; i++) {
            tall[i] = (tensor){0, 0, 0};
            for (int row = 0; row < block; row++)
                tall[i] = tensor_sum(tall[i],
                                     gradient_products(grey, i - block / 2, y - block / 2 + row));
        }
        for (int x = 0; x < grey->width; x++) {
            tensor sums = {0, 0, 0};
            for (int i = 0; i < block; i++)
                sums = tensor_sum(sums, tall[x + i]);
            *scores++ = settings->detector == DETECTOR_HARRIS
                            ? harris_score(sums, settings->harris_k)
                            : shi_tomasi_score(sums);
        }
    }
    free(tall);
}

static bool is_peak(const float *score, int width, bool strictly)
{
    for (int i = 0; i < 9; i++) {
        const float neighbour = score[(i / 3 - 1) * width + i % 3 - 1];
        if (i != 4 && (neighbour > *score || (strictly && neighbour == *score))) return false;
    }
    return true;
}

static key_list list_candidates(const image *grey, const region *allowed, const options *settings)
{
    const bool by_ring = settings->detector == DETECTOR_FAST || settings->detector == DETECTOR_ORB;
    const int width = grey->width;
    const int area = (int)image_area(grey);
    float *scores = naive_allocate((size_t)area, sizeof(float));
    if (!by_ring) score_by_tensor(grey, settings, scores);
    float strongest = 0;
    for (int i = 0; i < area; i++) {
        if (by_ring) scores[i] = fast_score(grey, i % width, i / width, settings->fast_threshold);
        if (region_allows(allowed, i % width, i / width)) strongest = fmaxf(strongest, scores[i]);
    }
    const float threshold = by_ring ? 0 : quality_threshold(strongest, settings->quality);
    const rect inside = rect_inside_border(width, grey->height, 1);
    key_list list = {naive_allocate((size_t)area, sizeof(uint64_t)), 0};
    for (int i = 0; i < area; i++)
        if (rect_holds(&inside, i % width, i / width) &&
            region_allows(allowed, i % width, i / width) && scores[i] > threshold &&
            is_peak(&scores[i], width, by_ring))
            list.keys[list.count++] = rank_key(scores[i], (uint32_t)i);
    free(scores);
    sort_keys(&list);
    return list;
}

static void rank_for_orb(const image *grey, int quota, bool shortlists, key_list *list)
{
    if (shortlists && quota > 0 && list->count > 2 * quota) {
        const float least = rank_key_score(list->keys[2 * quota - 1]);
        while (rank_key_score(list->keys[list->count - 1]) < least)
            list->count--;
    }
    for (int i = 0; i < list->count; i++) {
        const int place = (int)(uint32_t)list->keys[i];
        const tensor sums =
            tensor_at(grey, place % grey->width, place / grey->width, ORB_HARRIS_BLOCK);
        list->keys[i] = rank_key(orb_harris_score(sums), (uint32_t)place);
    }
    sort_keys(list);
}

static void keep_apart(const image *grey, double distance, key_list *list)
{
    const int width = grey->width;
    const int radius = (int)distance;
    bool *crowded = naive_allocate(image_area(grey), sizeof(bool));
    int kept = 0;
    for (int i = 0; i < list->count; i++) {
        const int place = (int)(uint32_t)list->keys[i];
        if (crowded[place]) continue;
        list->keys[kept++] = list->keys[i];
        const int x = place % width;
        const int y = place / width;
        for (int v = max_int(y - radius, 0); v <= min_int(y + radius, grey->height - 1); v++)
            for (int u = max_int(x - radius, 0); u <= min_int(x + radius, width - 1); u++)
                if ((u - x) * (u - x) + (v - y) * (v - y) < distance * distance)
                    crowded[v * width + u] = true;
    }
    list->count = kept;
    free(crowded);
}

/* Sorts by round and then by rank, keeps the first `quota`, and restores the order. */
static void take_turns(const image *grey, const plan *layout, int quota, key_list *list)
{
    int *taken = naive_allocate((size_t)MAX_GRID_SIDE * MAX_GRID_SIDE, sizeof(int));
    key_list turns = {naive_allocate((size_t)list->count, sizeof(uint64_t)), list->count};
    for (int i = 0; i < list->count; i++) {
        const int place = (int)(uint32_t)list->keys[i];
        const int column =
            grid_cell(place % grey->width, grey->width, layout->grid_columns, layout->upsample);
        const int row =
            grid_cell(place / grey->width, grey->height, layout->grid_rows, layout->upsample);
        turns.keys[i] = ~((uint64_t)taken[row * MAX_GRID_SIDE + column]++ << 32 | (uint64_t)i);
    }
    sort_keys(&turns);
    turns.count = min_int(turns.count, quota);
    for (int i = 0; i < turns.count; i++)
        turns.keys[i] = list->keys[(uint32_t)~turns.keys[i]];
    sort_keys(&turns);
    free(list->keys);
    free(taken);
    *list = turns;
}

uint64_t *naive_choose(const image *grey, const level_plan *level, const plan *layout,
                       const options *settings, int *count)
{
    key_list list = list_candidates(grey, &level->allowed, settings);
    if (settings->detector == DETECTOR_ORB)
        rank_for_orb(grey, level->quota, layout->shortlists, &list);
    keep_apart(grey, settings->min_distance * settings->upsample, &list);
    if (settings->grid_columns) take_turns(grey, layout, level->quota, &list);
    *count = min_int(list.count, level->quota);
    return list.keys;
}
