#include "core/sift_plan.h"

enum {
    /* 1.6 and 1.0. Without doubling, the usual 1.6 would blur away half of the true matches. */
    DOUBLED_BASE_SIGMA = 6554,
    PLAIN_BASE_SIGMA = 4096
};

static int side_at(int side, int octave)
{
    return octave < 0 ? 2 * side : side >> octave;
}

static int choose_first_octave(const options *settings, const image *prepared)
{
    if (settings->first_octave != FIRST_OCTAVE_AUTO) return settings->first_octave;
    const int longer = max_int(prepared->width, prepared->height);
    int octave = -1;
    while (octave < MAX_FIRST_OCTAVE && side_at(longer, octave) > SIFT_LONGEST_AUTO_SIDE)
        octave++;
    return octave;
}

sift_plan plan_sift(const options *settings, const image *prepared, const lens_map *map)
{
    const int first = choose_first_octave(settings, prepared);
    const float pixel = ldexpf(1, first);
    sift_plan out = {
        .first_octave = first,
        .first_width = side_at(prepared->width, first),
        .first_height = side_at(prepared->height, first),
        .base_sigma = first < 0 ? DOUBLED_BASE_SIGMA : PLAIN_BASE_SIGMA,
        .pixel = pixel,
        .origin = first < 0 ? 0 : (pixel - 1) / 2,
        .width = prepared->width,
        .height = prepared->height,
        .upsample = settings->upsample,
        .roi = plan_roi(settings, prepared),
        .clearance = map ? map->clearance : NULL,
        .grid_columns = settings->grid_columns,
        .grid_rows = settings->grid_rows,
        .quota = settings->max_corners,
        /* Second orientations push out the weakest points, which are the ones a grid is for. */
        .orientations = settings->grid_columns ? 1 : 2,
        .pooling = settings->pooling,
    };
    while (min_int(out.first_width, out.first_height) >> out.octave_count >= SIFT_LEAST_SIDE)
        out.octave_count++;
    return out;
}
