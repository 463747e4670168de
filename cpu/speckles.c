/* The speckle filter: union-find on runs of joined pixels, which are numbered in reading order.
 * A root holds minus its region's size, counted no further than matters. */
#include "core/cancel.h"
#include "cpu/disparity.h"

static int32_t root_of(int32_t *parents, int32_t run)
{
    while (parents[run] >= 0) {
        if (parents[parents[run]] >= 0) parents[run] = parents[parents[run]];
        run = parents[run];
    }
    return run;
}

static void unite(int32_t *parents, int32_t a, int32_t b)
{
    a = root_of(parents, a);
    b = root_of(parents, b);
    if (a == b) return;
    parents[min_int(a, b)] = max_int(parents[a] + parents[b], -SPECKLE_PIXELS);
    parents[max_int(a, b)] = min_int(a, b);
}

static int end_of_run(const disparity_level *row, int start, int width)
{
    int end = start + 1;
    while (end < width && levels_join(row[end - 1], row[end]))
        end++;
    return end;
}

void remove_speckles(disparity_level *levels, int width, int height, int32_t *parents,
                     int32_t *labels)
{
    int32_t run = 0;
    for (ptrdiff_t y = 0; y < height && !cancelled(); y++) {
        const disparity_level *row = levels + y * width;
        for (int x = 0; x < width;) {
            const int end = end_of_run(row, x, width);
            if (!row[x]) {
                x = end;
                continue;
            }
            parents[run] = x - end;
            for (int32_t united = -1; x < end; x++) {
                if (y && labels[x] != united && levels_join(row[x], row[x - width])) {
                    united = labels[x];
                    unite(parents, run, united);
                }
                labels[x] = run;
            }
            run++;
        }
    }
    run = 0;
    for (ptrdiff_t y = 0; y < height && !cancelled(); y++) {
        disparity_level *row = levels + y * width;
        for (int x = 0, end; x < width; x = end) {
            end = end_of_run(row, x, width);
            if (row[x] && parents[root_of(parents, run++)] > -SPECKLE_PIXELS)
                memset(row + x, 0, (size_t)(end - x) * sizeof *row);
        }
    }
}
