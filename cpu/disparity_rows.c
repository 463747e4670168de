/* The plain kernels of dense stereo. */
#include "core/cancel.h"
#include "cpu/disparity.h"

void census_row_c(const uint8_t *const rows[CENSUS_ROWS], int count, uint32_t *out)
{
    memset(out, 0, (size_t)count * sizeof *out);
    int bit = 0;
    for (int dy = -CENSUS_RADIUS; dy <= CENSUS_RADIUS; dy++)
        for (int dx = -CENSUS_RADIUS; dx <= CENSUS_RADIUS; dx++) {
            if (!census_samples(dx, dy)) continue;
            const uint8_t *samples = rows[CENSUS_RADIUS + dy] + dx;
            const uint8_t *centres = rows[CENSUS_RADIUS];
            for (int x = 0; x < count; x++)
                out[x] |= (uint32_t)(samples[x] < centres[x]) << bit;
            bit++;
        }
}

/* Returns the least of the new costs. */
static uint8_t extend_path(const uint8_t *last, uint8_t last_least, uint8_t jump,
                           const uint8_t *costs, int count, uint8_t *restrict out)
{
    uint8_t least = UINT8_MAX;
    for (int d = 0; d < count; d++) {
        const int reached = min_int(last[d], min_int(last[d - 1], last[d + 1]) + STEP_PENALTY);
        out[d] = (uint8_t)(costs[d] + min_int((uint8_t)(reached - last_least), jump));
        least = out[d] < least ? out[d] : least;
    }
    return least;
}

static stereo_winner winner_among(const uint8_t *partial_sums, const uint8_t *path, int count)
{
    uint16_t sums[MAX_DISPARITIES] = {0};
    int best = 0;
    for (int d = 0; d < count; d++) {
        sums[d] = partial_sums[d] + path[d];
        if (sums[d] < sums[best]) best = d;
    }
    int rival = UINT16_MAX;
    for (int d = 0; d < count; d++)
        if (d < best - 1 || d > best + 1) rival = min_int(rival, sums[d]);
    return (stereo_winner){(uint16_t)best, sums[best], sums[max_int(best - 1, 0)],
                           sums[min_int(best + 1, count - 1)], (uint16_t)rival};
}

void stereo_winners_c(const stereo_row *row, stereo_winner *out)
{
    const int count = row->count;
    const ptrdiff_t pitch = path_pitch(row);
    uint8_t *const paths[2] = {row->sideways, row->sideways + pitch};
    uint8_t least = 0;
    for (ptrdiff_t x = 0; x < row->width; x++) {
        if (x % POLLED_COLUMNS == 0 && cancelled()) return;
        uint8_t *costs = row->costs + x * row->padded_count;
        for (int d = 0; d < count; d++) {
            const uint32_t right = row->right[x - d];
            costs[d] = (uint8_t)(right & CENSUS_BLIND ? BLIND_COST
                                                      : __builtin_popcount(row->left[x] ^ right));
        }
        uint8_t *downward = row->downward + x * pitch;
        row->least_above[x] = extend_path(row->above + x * pitch, row->least_above[x],
                                          row->from_above[x], costs, count, downward);
        least =
            extend_path(paths[1 - x % 2], least, row->from_before[x], costs, count, paths[x % 2]);
        for (int d = 0; d < count; d++)
            row->partial_sums[x * row->padded_count + d] = downward[d] + paths[x % 2][d];
    }
    for (ptrdiff_t x = row->width - 1; x >= 0; x--) {
        if (x % POLLED_COLUMNS == 0 && cancelled()) return;
        least = extend_path(paths[1 - x % 2], least, row->from_before[x + 1],
                            row->costs + x * row->padded_count, count, paths[x % 2]);
        out[x] = winner_among(row->partial_sums + x * row->padded_count, paths[x % 2], count);
    }
}

static int middle_of(int a, int b, int c)
{
    return clamp_int(c, min_int(a, b), max_int(a, b));
}

void median_row_c(const disparity_level *const rows[3], int count, disparity_level *out)
{
    for (int x = 0; x < count; x++) {
        int highest_low = 0;
        int lowest_high = UINT16_MAX;
        int middles[3];
        for (int i = 0; i < 3; i++) {
            const disparity_level *three = rows[i] + x - 1;
            highest_low = max_int(highest_low, min_int(min_int(three[0], three[1]), three[2]));
            lowest_high = min_int(lowest_high, max_int(max_int(three[0], three[1]), three[2]));
            middles[i] = middle_of(three[0], three[1], three[2]);
        }
        out[x] = (disparity_level)middle_of(highest_low, lowest_high,
                                            middle_of(middles[0], middles[1], middles[2]));
    }
}
