#include "tests/cpu/naive_disparity.h"

#include "tests/cpu/naive.h"

#include <limits.h>
#include <stdlib.h>

enum {
    UNKNOWN = -1 /* in place of a disparity in 64ths, from min_disparity */
};

/* x runs along the search. */
typedef struct pair {
    const image *pictures;
    const disparity_search *search;
    int width, height, count;
} pair;

static int place_of(const pair *self, int x, int y)
{
    return self->search->is_vertical ? x * self->height + y : y * self->width + x;
}

static int clamped_place(const pair *self, int x, int y)
{
    return place_of(self, clamp_int(x, 0, self->width - 1), clamp_int(y, 0, self->height - 1));
}

static int grey_at(const pair *self, int side, int x, int y)
{
    const image *picture = &self->pictures[side];
    const int at = clamped_place(self, x, y);
    return image_row(picture, at / picture->width)[at % picture->width];
}

static bool is_inside(const pair *self, int x, int y)
{
    return x >= 0 && x < self->width && y >= 0 && y < self->height;
}

static int clearance_at(const pair *self, int side, int x, int y)
{
    const lens_map *map = self->search->maps[side];
    if (!is_inside(self, x, y)) return 0;
    return map && map->clearance ? map->clearance[place_of(self, x, y)] : INT_MAX;
}

static bool is_blind(const pair *self, int side, int x, int y)
{
    return clearance_at(self, side, x, y) <= 3;
}

static uint64_t census_at(const pair *self, int side, int x, int y)
{
    static const char window[] = ".x.x.x."
                                 "x.x.x.x"
                                 ".xxxxx."
                                 "xxx.xxx"
                                 ".xxxxx."
                                 "x.x.x.x"
                                 ".x.x.x.";
    uint64_t bits = is_blind(self, side, x, y);
    for (int i = 0; window[i]; i++)
        if (window[i] == 'x')
            bits = 2 * bits +
                   (grey_at(self, side, x + i % 7 - 3, y + i / 7 - 3) < grey_at(self, side, x, y));
    return bits;
}

static int *cell_of(const pair *self, int *volume, int x, int y)
{
    return volume + (ptrdiff_t)place_of(self, x, y) * self->count;
}

static void take_costs(const pair *self, int *costs)
{
    uint64_t *right = naive_allocate((size_t)self->width, sizeof *right);
    for (int y = 0; y < self->height; y++) {
        for (int x = 0; x < self->width; x++)
            right[x] = census_at(self, 1, x, y);
        for (int x = 0; x < self->width; x++) {
            const uint64_t left = census_at(self, 0, x, y);
            for (int d = 0; d < self->count; d++) {
                const int met = x - d - self->search->min_disparity;
                cell_of(self, costs, x, y)[d] =
                    is_blind(self, 1, met, y) ? 10 : __builtin_popcountll(left ^ right[met]);
            }
        }
    }
    free(right);
}

static void add_path(const pair *self, int x, int y, int dx, int dy, int *costs, int *sums)
{
    int last[MAX_DISPARITIES] = {0};
    int next[MAX_DISPARITIES] = {0};
    for (int least = 0; is_inside(self, x, y); x += dx, y += dy) {
        const int contrast = abs(grey_at(self, 0, x, y) - grey_at(self, 0, x - dx, y - dy));
        const int jump = max_int(10, 95 * 16 / (16 + contrast));
        for (int d = 0; d < self->count; d++) {
            int way_in = min_int(last[d], least + jump);
            if (d > 0) way_in = min_int(way_in, last[d - 1] + 10);
            if (d + 1 < self->count) way_in = min_int(way_in, last[d + 1] + 10);
            next[d] = cell_of(self, costs, x, y)[d] + way_in - least;
        }
        least = INT_MAX;
        for (int d = 0; d < self->count; d++) {
            cell_of(self, sums, x, y)[d] += last[d] = next[d];
            least = min_int(least, last[d]);
        }
    }
}

static int refined(const int *sums, int count, int best)
{
    for (int d = 0; d < count; d++)
        if (abs(d - best) > 1 && 16 * sums[d] <= 17 * sums[best]) return UNKNOWN;
    if (best == 0 || best == count - 1) return 64 * best;
    const int slope = max_int(sums[best - 1], sums[best + 1]) - sums[best];
    return 64 * best + 32 * (sums[best - 1] - sums[best + 1]) / slope;
}

static void choose_in_row(const pair *self, int y, int *sums, int *out)
{
    int *best = naive_allocate((size_t)self->width, sizeof *best);
    for (int x = 0; x < self->width; x++)
        for (int d = 0; d < self->count; d++)
            if (cell_of(self, sums, x, y)[d] < cell_of(self, sums, x, y)[best[x]]) best[x] = d;
    for (int x = 0; x < self->width; x++) {
        int holder = 0;
        int least = INT_MAX;
        for (int d = 0; d < self->count; d++) {
            const int other = x - best[x] + d;
            if (is_blind(self, 0, other, y) || best[other] != d) continue;
            if (cell_of(self, sums, other, y)[d] < least) holder = d;
            least = min_int(least, cell_of(self, sums, other, y)[d]);
        }
        const bool holds = !is_blind(self, 0, x, y) && abs(holder - best[x]) <= 1 &&
                           !is_blind(self, 1, x - best[x] - self->search->min_disparity, y);
        out[place_of(self, x, y)] =
            holds ? refined(cell_of(self, sums, x, y), self->count, best[x]) : UNKNOWN;
    }
    free(best);
}

static int compare_ints(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

static int median_at(const pair *self, const int *chosen, int x, int y)
{
    int nine[9];
    for (int i = 0; i < 9; i++)
        nine[i] = chosen[clamped_place(self, x + i % 3 - 1, y + i / 3 - 1)];
    qsort(nine, 9, sizeof *nine, compare_ints);
    return nine[4];
}

static void erase_speckles(int width, int area, int *values)
{
    bool *is_seen = naive_allocate((size_t)area, sizeof *is_seen);
    int *members = naive_allocate((size_t)area, sizeof *members);
    for (int seed = 0; seed < area; seed++) {
        if (is_seen[seed] || values[seed] == UNKNOWN) continue;
        int size = 0;
        members[size++] = seed;
        is_seen[seed] = true;
        for (int i = 0; i < size; i++) {
            const int at = members[i];
            const int around[] = {at % width ? at - 1 : -1, (at + 1) % width ? at + 1 : -1,
                                  at - width, at + width};
            for (const int *next = around; next < around + 4; next++)
                if (*next >= 0 && *next < area && !is_seen[*next] && values[*next] != UNKNOWN &&
                    abs(values[*next] - values[at]) <= 128) {
                    is_seen[*next] = true;
                    members[size++] = *next;
                }
        }
        for (int i = 0; size < 100 && i < size; i++)
            values[members[i]] = UNKNOWN;
    }
    free(is_seen);
    free(members);
}

static float nearest_known(const pair *self, const int *values, int x, int y, int way)
{
    for (; is_inside(self, x, y); x += way)
        if (values[place_of(self, x, y)] != UNKNOWN) return (float)values[place_of(self, x, y)];
    return NAN;
}

static float value_at(const pair *self, const int *values, int x, int y)
{
    const disparity_search *search = self->search;
    const bool may_fill = search->fills_holes && clearance_at(self, 0, x, y) > 0;
    if (values[place_of(self, x, y)] == UNKNOWN && !may_fill) return NAN;
    const float disparity =
        (float)search->min_disparity +
        fminf(nearest_known(self, values, x, y, -1), nearest_known(self, values, x, y, 1)) / 64;
    if (search->depth_factor == 0) return disparity;
    return disparity > search->disparity_at_infinity
               ? search->depth_factor / (disparity - search->disparity_at_infinity)
               : NAN;
}

float *naive_disparity(const image pictures[2], const disparity_search *search)
{
    const size_t area = image_area(pictures);
    const int width = search->is_vertical ? pictures->height : pictures->width;
    const pair self = {pictures, search, width, (int)area / width, search->count};
    int *costs = naive_allocate(area * (size_t)self.count, sizeof *costs);
    int *sums = naive_allocate(area * (size_t)self.count, sizeof *sums);
    int *chosen = naive_allocate(area, sizeof *chosen);
    int *values = naive_allocate(area, sizeof *values);
    float *out = naive_allocate(area, sizeof *out);
    take_costs(&self, costs);
    for (int x = 0; x < width; x++)
        add_path(&self, x, 0, 0, 1, costs, sums);
    for (int y = 0; y < self.height; y++) {
        add_path(&self, 0, y, 1, 0, costs, sums);
        add_path(&self, width - 1, y, -1, 0, costs, sums);
        choose_in_row(&self, y, sums, chosen);
    }
    for (int i = 0; i < (int)area; i++)
        values[place_of(&self, i % width, i / width)] =
            median_at(&self, chosen, i % width, i / width);
    erase_speckles(pictures->width, (int)area, values);
    for (int i = 0; i < (int)area; i++)
        out[place_of(&self, i % width, i / width)] = value_at(&self, values, i % width, i / width);
    free(costs);
    free(sums);
    free(chosen);
    free(values);
    return out;
}
